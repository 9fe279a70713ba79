#!/usr/bin/env bash
# Submits the resident service, to one node unless --nodes says otherwise. At the time limit it checkpoints the job
# in hand and requeues. `shoal stop SPOOL` or --idle-exit gives the nodes back.
#
#   service.sh [--SBATCH-OPTION=VALUE...] SPOOL [--idle-exit SECONDS]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

submit --job-name=shoal-serve --nodes=1 -- serve "$@"
