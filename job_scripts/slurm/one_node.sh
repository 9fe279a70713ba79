#!/usr/bin/env bash
# Submits a Shoal command to one node, a rank for each GPU. It checkpoints and requeues at the time limit.
#
#   one_node.sh [--SBATCH-OPTION=VALUE...] inverse in.h5 -o out.h5
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

submit --job-name="shoal-$1" --nodes=1 -- "$@"
