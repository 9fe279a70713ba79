# shellcheck shell=bash
# Shared by quickstart.sh and run_tests.sh: finds or installs what Shoal needs, and builds it.

shoal_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
shoal_build=$shoal_root/build

# Each line: a Debian package, and a command that succeeds if that package or an equivalent is installed.
build_requirements='
g++                 c++ --version
cmake               cmake --version
ninja-build         ninja --version
pkg-config          pkg-config --version
openmpi-bin         mpirun --version
libopenmpi-dev      mpicxx --version
libhdf5-dev         pkg-config --exists hdf5
libopenblas-dev     pkg-config --exists openblas
liblapacke-dev      has_header lapacke.h
libfmt-dev          pkg-config --exists fmt
libcli11-dev        has_header CLI/Version.hpp
nlohmann-json3-dev  has_header nlohmann/json_fwd.hpp
libgtest-dev        pkg-config --exists gtest
libeigen3-dev       pkg-config --exists eigen3'

if ((EUID == 0)); then export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; fi

say() { printf '== %s\n' "$*" >&2; }

has_header() { c++ -E -x c++ -include "$1" /dev/null; }

install_packages() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=120)
  command -v apt-get >/dev/null || return
  if ((EUID != 0)); then
    command -v sudo >/dev/null || return
    apt=(sudo "${apt[@]}")
  fi
  say "Installing $*"
  "${apt[@]}" update </dev/null || say "Could not refresh the package lists; using those at hand"
  "${apt[@]}" install -y --no-install-recommends "$@" </dev/null >/dev/null
}

# Installs the missing ones of a table of requirements. Where that is not possible it names them and goes on, since
# CMake may find what these probes do not.
require() {
  local words missing=()
  while read -ra words; do
    ((${#words[@]} == 0)) || "${words[@]:1}" </dev/null &>/dev/null || missing+=("${words[0]}")
  done <<<"$1"
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}" ||
    say "Missing, by their Debian names: ${missing[*]}. Install them or load their modules."
}

# One job for each core, as far as the memory allows 3 GiB for each.
parallel_jobs() {
  local kibibytes limit cores jobs
  kibibytes=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
  limit=$(cat "/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/memory.max" 2>/dev/null) || limit=max
  if [[ $limit != max ]] && ((limit / 1024 < kibibytes)); then kibibytes=$((limit / 1024)); fi
  cores=$(env -u OMP_NUM_THREADS nproc)
  jobs=$((kibibytes / (3 << 20)))
  echo $((jobs < 1 ? 1 : jobs < cores ? jobs : cores))
}

# The architectures of this machine's GPUs that the kernels support, as CMake spells them.
gpu_architectures() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    awk '$1 + 0 >= 8 { print $1 * 10 }' | sort -u | paste -sd ';'
}

# build TARGET [CMAKE_OPTION...]
build() {
  local architectures
  require "$build_requirements"
  if architectures=$(gpu_architectures) && [[ $architectures ]]; then export CUDAARCHS=${CUDAARCHS:-$architectures}; fi
  say "Building in $shoal_build"
  cmake -S "$shoal_root" --preset default "${@:2}"
  cmake --build "$shoal_build" --target "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(parallel_jobs)}"
}
