#!/usr/bin/env bash
# Submits a Shoal command to several nodes, two unless --nodes says otherwise. It checkpoints and requeues at the
# time limit. Every node must see the input and output folders.
#
#   many_nodes.sh --nodes=16 [--SBATCH-OPTION=VALUE...] eigh in.h5 -o out.h5
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

submit --job-name="shoal-$1" --nodes=2 -- "$@"
