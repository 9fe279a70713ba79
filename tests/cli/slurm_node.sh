#!/usr/bin/env bash
# Runs a one-node Slurm, with four CPUs and two pretend GPUs, out of the current folder. Its daemons listen on every
# address, so start it only inside a network namespace.
set -euo pipefail

ip address add 127.0.0.2/8 dev lo # getaddrinfo wants an address besides 127.0.0.1
mkdir state spool
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket,cred_expire=5
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
TmpFS=$PWD
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MailProg=/bin/true
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=8192 Gres=gpu:2
PartitionName=test Nodes=ALL Default=YES State=UP
END
printf 'Name=gpu File=%s\n' /dev/null /dev/zero >gres.conf
export SLURM_CONF=$PWD/slurm.conf

mungekey --create --keyfile=munge.key
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" --pid-file="$PWD/munge.pid" \
  --log-file="$PWD/munge.log" --seed-file="$PWD/munge.seed"
slurmctld -c
slurmd -N localhost
