# shellcheck shell=bash
# Moves to a scratch folder, far from the checkout, and defines the job that an installed program must run.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo

on_two_ranks() { mpirun --oversubscribe -np 2 "$@"; }

# run_main_job PROGRAM
run_main_job() {
  "$1" generate dominant -o in.h5 --n 20 --batch 100
  on_two_ranks "$1" inverse in.h5 -o out.h5
  "$1" inspect out.h5
}
