#!/usr/bin/env bash
# Packs a finished build with CPack, unpacks it elsewhere, and uses it as a user would: the program, find_package and
# pkg-config.
#
#   tests/install/package.sh BUILD
set -euo pipefail
build=$(realpath "$1")
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

cpack --config "$build/CPackConfig.cmake" -B packages
prefix="$scratch/some prefix"
mkdir "$prefix"
tar --extract --file packages/*.tar.gz --strip-components=1 --directory "$prefix"
if grep --recursive --files-with-matches --fixed-strings --include='*.cmake' --include='*.pc' "$build" "$prefix" ||
  ldd "$prefix/bin/shoal" | grep --fixed-strings "$build"; then
  echo "The package refers to the build folder" >&2
  exit 1
fi

run_main_job "$prefix/bin/shoal"

examples=$prefix/share/doc/shoal/examples
cmake -S "$examples" -B examples -G Ninja -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
  -DCMAKE_C_FLAGS='-std=c99 -Wall -Wextra -Wpedantic' -DCMAKE_Fortran_FLAGS='-std=f2018 -Wall'
cmake --build examples --parallel 1
ctest --test-dir examples --output-on-failure
on_two_ranks examples/lra_mpi_c

mv "$prefix" moved # some versions of pkg-config split their own folder's name at spaces
PKG_CONFIG_PATH=$(dirname "$(find "$PWD/moved" -name shoal-cluster.pc)") pkg-config --cflags --libs shoal-cluster >flags
xargs --arg-file=flags cc moved/share/doc/shoal/examples/solve.c -o solve
./solve
