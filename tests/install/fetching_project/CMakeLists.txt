# The examples, with Shoal fetched from a git URL in place of an installed one.
cmake_minimum_required(VERSION 3.25)
project(fetching_project LANGUAGES C CXX)
enable_testing()

include(FetchContent)
FetchContent_Declare(shoal GIT_REPOSITORY ${SHOAL_URL} GIT_TAG ${SHOAL_COMMIT} OVERRIDE_FIND_PACKAGE)
FetchContent_MakeAvailable(shoal)
add_subdirectory(${shoal_SOURCE_DIR}/drivers/examples examples)
