# The tests, mirroring src/. A folder with a CMakeLists.txt of its own makes its own program.
find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(shoal_test_support OBJECT ${support})
target_include_directories(shoal_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(shoal_test_support PUBLIC shoal::linalg GTest::gtest PkgConfig::OpenBLAS shoal_lapacke)

# Tests spend their time in the library and in BLAS, so a quick build matters more than quick test code.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)

# Registers a GoogleTest program with CTest: its CPU tests in two shards, and its GPU tests, which skip without a GPU.
function(shoal_add_tests program)
  foreach(shard 0 1)
    add_test(NAME ${program}-cpu-${shard} COMMAND ${program} --gtest_brief=1 --gtest_filter=-*/gpu*)
    set_tests_properties(${program}-cpu-${shard} PROPERTIES
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${shard};OMP_WAIT_POLICY=passive")
  endforeach()
  add_test(NAME ${program}-gpu COMMAND ${program} --gtest_filter=*/gpu*)
  set_tests_properties(${program}-gpu PROPERTIES SKIP_REGULAR_EXPRESSION "this test needs a GPU")
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     api/*.cpp core/*.cpp cpu/*.cpp portable/*.cpp cuda/*.cpp cuda/*.cu)
if(NOT SHOAL_CUDA)
  list(FILTER sources EXCLUDE REGEX "^cuda/")
endif()
add_executable(shoal-linalg-tests ${sources})
target_link_libraries(shoal-linalg-tests PRIVATE shoal_test_support GTest::gtest_main Eigen3::Eigen)
if(SHOAL_CUDA)
  target_link_libraries(shoal-linalg-tests PRIVATE CUDA::cudart)
endif()
shoal_add_tests(shoal-linalg-tests)

if(SHOAL_INSTALL AND SHOAL_CLUSTER)
  add_test(NAME installed-package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/package.sh ${PROJECT_BINARY_DIR})
endif()

if(SHOAL_CLUSTER)
  file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(program ${programs})
    cmake_path(GET program PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endif()
