#!/usr/bin/env bash
# Builds this checkout's latest commit inside another project, through FetchContent, then runs the examples and the
# program. That is a whole build, so CTest leaves it out. Arguments go to CMake.
set -euo pipefail
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
source "$here/common.sh"

cmake -S "$here/fetching_project" -B build -G Ninja -DSHOAL_URL="file://$(git -C "$here" rev-parse --show-toplevel)" \
  -DSHOAL_COMMIT="$(git -C "$here" rev-parse HEAD)" "$@"
cmake --build build
ctest --test-dir build --output-on-failure
run_main_job build/_deps/shoal-build/bin/shoal
