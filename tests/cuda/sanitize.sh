#!/usr/bin/env bash
# Runs the quick GPU tests of one scalar type, or of all, under a tool of compute-sanitizer.
#
#   tests/cuda/sanitize.sh BUILD memcheck|racecheck [s|d|c|z]
set -euo pipefail
export SHOAL_REQUIRE_GPU=1
sanitize=(compute-sanitizer --tool "$2" --error-exitcode 1 --kernel-name kns=shoal)

# racecheck is slow, so it gets one order for each kind of kernel.
[[ $2 != racecheck ]] || export SHOAL_TEST_SIZES=${SHOAL_TEST_SIZES:-3 8 12 32 40 66 161}
for program in shoal-linalg-tests shoal-lra-tests; do
  "${sanitize[@]}" "$1/bin/$program" --gtest_filter="*Quick/gpu${3:+/$3}*"
done
