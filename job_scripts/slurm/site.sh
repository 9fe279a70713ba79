# shellcheck shell=bash
# Your site's settings, for every Slurm script here. Edit them, or set the same variables in the environment.

# module load cuda openmpi hdf5    # whatever the build used

: "${SHOAL:=shoal}"      # a path, or a name to find in this checkout or installation, then in PATH
: "${SHOAL_ACCOUNT:=}"   # empty for Slurm's default
: "${SHOAL_PARTITION:=}" # empty for Slurm's default
: "${SHOAL_TIME:=04:00:00}"
: "${SHOAL_GPUS_PER_NODE:=4}" # 0 computes on the CPU
: "${SHOAL_RANKS_PER_NODE:=$((SHOAL_GPUS_PER_NODE > 0 ? SHOAL_GPUS_PER_NODE : 1))}"
: "${SHOAL_CPUS_PER_RANK:=8}"
: "${SHOAL_MEMORY_PER_CPU:=1G}"
: "${SHOAL_MPI:=pmix}"            # one of `srun --mpi=list`
: "${SHOAL_WARNING_SECONDS:=120}" # checkpoint at least this long before the time limit
: "${SHOAL_MAX_REQUEUES:=20}"
