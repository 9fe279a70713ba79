# shellcheck shell=bash
# Sourced by each script here. Moves the script's leading --name=value arguments, which are for sbatch, out of "$@".

slurm_folder=$(dirname "${BASH_SOURCE[0]}")
source "$slurm_folder/site.sh"

# Prints the comment at the head of the calling script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
  exit "$1"
}

[[ ${1:-} != --help ]] || usage 0
user_options=()
while [[ ${1:-} == --* ]]; do
  user_options+=("$1")
  shift
done
(($# > 0)) || usage 2 >&2

# submit SBATCH_OPTION... -- COMMAND...: later options win, so the order is site, script, user.
submit() {
  local program options=(
    --export=ALL --time="$SHOAL_TIME" --mem-per-cpu="$SHOAL_MEMORY_PER_CPU"
    --ntasks-per-node="$SHOAL_RANKS_PER_NODE" --cpus-per-task="$SHOAL_CPUS_PER_RANK"
    ${SHOAL_ACCOUNT:+--account="$SHOAL_ACCOUNT"} ${SHOAL_PARTITION:+--partition="$SHOAL_PARTITION"})
  # Not --gpus-per-task, which hides a node's other GPUs from each rank and so breaks NCCL's direct paths.
  ((SHOAL_GPUS_PER_NODE == 0)) || options+=(--gpus-per-node="$SHOAL_GPUS_PER_NODE")
  ((SHOAL_MAX_REQUEUES == 0)) || options+=(--signal="USR1@$SHOAL_WARNING_SECONDS")
  while [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  if ! program=$(PATH=$slurm_folder/../../build/bin:$slurm_folder/../../../../bin:$PATH command -v "$SHOAL"); then
    echo "There is no program $SHOAL. Build it, or set SHOAL in $slurm_folder/site.sh." >&2
    exit 2
  fi
  SHOAL=$(realpath "$program")
  export SHOAL SHOAL_MPI SHOAL_MAX_REQUEUES
  sbatch "${options[@]}" "${user_options[@]}" "$slurm_folder/shoal.sbatch" "${@:2}"
}
