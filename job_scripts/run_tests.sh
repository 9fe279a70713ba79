#!/usr/bin/env bash
# Installs what is missing, builds Shoal, and runs every test. Arguments go to CMake.
# Tests that need a GPU skip without one, or fail if SHOAL_REQUIRE_GPU=1.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# The user's Python if it has the modules, otherwise the system's, which Debian's packages serve.
python=python3
"$python" -c 'import h5py, pytest, scipy, xdist' 2>/dev/null || python=/usr/bin/python3
has_module() { "$python" -c "import $1"; }
require '
python3-h5py          has_module h5py
python3-scipy         has_module scipy
python3-pytest        has_module pytest
python3-pytest-xdist  has_module xdist'

build all "$@"
say "Running the library's tests"
ctest --test-dir "$shoal_build" --output-on-failure --no-tests=error --parallel "$(parallel_jobs)"
say "Running the program's tests"
cd "$shoal_root"
SHOAL=$shoal_build/bin/shoal "$python" -B -m pytest -q --numprocesses "$(parallel_jobs)"
