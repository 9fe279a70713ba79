#!/usr/bin/env bash
# Submits a low-rank approximation, to one node unless --nodes says otherwise. It has no checkpoints, so it runs up
# to the time limit and is not requeued there.
#
#   lra.sh [--nodes=4] [--SBATCH-OPTION=VALUE...] in.h5 -o out.h5 [LRA-OPTION...]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

SHOAL_MAX_REQUEUES=0
submit --job-name=shoal-lra --nodes=1 -- lra "$@"
