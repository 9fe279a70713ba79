#!/usr/bin/env bash
# Installs what is missing, builds Shoal, and inverts a sample batch on two ranks. Arguments go to CMake.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

show_and_run() {
  say "$*"
  "$@"
}

build shoal "$@"
mkdir -p "$shoal_build/quickstart"
cd "$shoal_build/quickstart"
PATH=$shoal_build/bin:$PATH
show_and_run shoal generate random -o batch.h5 --n 32 --batch 10000 --overwrite
show_and_run mpirun -np 2 --oversubscribe --bind-to none shoal inverse batch.h5 -o inverses.h5 --overwrite
say "The program is $shoal_build/bin/shoal, and the result $PWD/inverses.h5"
