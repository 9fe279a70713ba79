#!/usr/bin/env bash
# Deals the lines of a job file to the tasks of a job array, each with one GPU. No line may need another's result.
# Each task checkpoints and requeues by itself, and submitting again runs only what is unfinished.
#
#   array.sh [--SBATCH-OPTION=VALUE...] TASKS JOBFILE
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# == 2 && $1 =~ ^[1-9][0-9]*$ ]] || usage 2 >&2
SHOAL_RANKS_PER_NODE=1
SHOAL_GPUS_PER_NODE=$((SHOAL_GPUS_PER_NODE > 0 ? 1 : 0))
submit --job-name=shoal-array --nodes=1 --array="1-$1" -- run "$2" --parts "$1"
