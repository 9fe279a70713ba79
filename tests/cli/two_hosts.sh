#!/usr/bin/env bash
# Inside a sandbox. Without arguments, joins the hosts 192.0.2.1 and 192.0.2.2 by a cable. With `HOST COMMAND`, stands
# in for ssh.
set -euo pipefail

if (($# > 0)); then
  exec ip netns exec "$1" unshare --uts sh -c "echo host${1##*.} >/proc/sys/kernel/hostname && ${*:2}"
fi
mount -t tmpfs none /run
ip netns add 192.0.2.1
ip netns add 192.0.2.2
ip link add cable netns 192.0.2.1 type veth peer name cable netns 192.0.2.2
for host in 192.0.2.1 192.0.2.2; do
  ip -n $host address add $host/24 dev cable
  ip -n $host link set cable up
  ip -n $host link set lo up
done
