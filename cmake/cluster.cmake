# shoal::cluster: communication, the low-rank approximation across ranks, HDF5 files and jobs.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
# Shoal makes no collective HDF5 call, so either build serves; -DHDF5_PREFER_PARALLEL=ON takes the parallel one.
find_package(HDF5 1.10 REQUIRED COMPONENTS C)

add_library(shoal_cluster SHARED)
add_library(shoal::cluster ALIAS shoal_cluster)
shoal_add_sources(shoal_cluster comm lra io job service generate inspect doctor)
target_link_libraries(shoal_cluster PUBLIC shoal::linalg $<BUILD_INTERFACE:MPI::MPI_CXX> $<BUILD_INTERFACE:HDF5::HDF5>
                      PRIVATE fmt::fmt Threads::Threads nlohmann_json::nlohmann_json
                              PkgConfig::OpenBLAS shoal_lapacke)
if(SHOAL_CUDA)
  target_link_libraries(shoal_cluster PRIVATE CUDA::cudart ${CMAKE_DL_LIBS})
  set(nccl_hints ENV NCCL_HOME ENV NCCL_ROOT ${CUDAToolkit_LIBRARY_DIR}/..)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} PATH_SUFFIXES include)
  find_library(NCCL_LIBRARY nccl HINTS ${nccl_hints} PATH_SUFFIXES lib lib64)
  if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
    target_include_directories(shoal_cluster SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
    target_link_libraries(shoal_cluster PRIVATE ${NCCL_LIBRARY})
    target_compile_definitions(shoal_cluster PRIVATE SHOAL_HAS_NCCL)
  else()
    message(WARNING "NCCL was not found (set NCCL_HOME), so GPUs will reduce through MPI, which is slower")
  endif()
endif()
target_compile_definitions(shoal_cluster PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
