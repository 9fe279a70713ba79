#!/usr/bin/env bash
# The batch script behind the others: runs one Shoal command on the allocation's tasks, and requeues the job when the
# command stops at a checkpoint. To use it without them:
#
#   sbatch --ntasks-per-node=4 --gpus-per-node=4 --cpus-per-task=8 --signal=USR1@120 shoal.sbatch COMMAND...
#
#SBATCH --job-name=shoal
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

readonly checkpointed=75 signalled_while_starting=138
job=$SLURM_JOB_ID
if [[ ${SLURM_ARRAY_TASK_ID:-} ]]; then
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID # one task has the whole array's number as its own
  [[ $1 != run ]] || set -- "$@" --part "$SLURM_ARRAY_TASK_ID"
fi

# The time-limit signal goes to the ranks. If it is sent to this script (--signal=B:USR1), pass it on.
trap 'signalled=1; scancel --signal=USR1 "$job"' USR1

# Ranks all exit with one code, which killing the slower ones would hide; --wait ends them if one dies alone.
srun --mpi="${SHOAL_MPI:-pmix}" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --cpu-bind=cores \
  --kill-on-bad-exit=0 --wait=10 "${SHOAL:-shoal}" "$@" &
step=$!
signalled=1
while ((signalled)); do # a trap cuts `wait` short
  signalled=0
  wait "$step"
  code=$?
done

# The ranks also checkpoint when the job is cancelled, and then it must stay cancelled.
if ((code == checkpointed || code == signalled_while_starting)) &&
  [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]]; then
  if ((${SLURM_RESTART_COUNT:-0} < ${SHOAL_MAX_REQUEUES:-20})); then
    echo "Requeueing job $job to resume from its checkpoint."
    scontrol requeue "$job"
  else
    echo "Job $job has reached SHOAL_MAX_REQUEUES. Submit it again to resume." >&2
  fi
fi
exit "$code"
