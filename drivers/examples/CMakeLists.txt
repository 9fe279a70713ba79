# A project of its own, built against an installed Shoal: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(shoal_examples LANGUAGES C CXX)
enable_testing()

find_package(shoal 0.1 REQUIRED)

function(add_example name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_example(inverse_cpp shoal::linalg inverse.cpp)
add_example(solve_c shoal::linalg solve.c)

find_package(MPI COMPONENTS C)
if(TARGET shoal::cluster AND MPI_FOUND)
  add_example(lra_mpi_c "shoal::cluster;MPI::MPI_C" lra_mpi.c)
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_example(eigh_fortran shoal::linalg ${shoal_FORTRAN_MODULE} eigh.f90)
endif()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_example(replace_cublas "shoal::linalg;CUDA::cublas;CUDA::cudart" replace_cublas.cpp)
endif()
