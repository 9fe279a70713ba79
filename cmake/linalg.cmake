# shoal::linalg: the batch operations on both back ends, without MPI or HDF5.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
# LAPACKE is a library of its own on Debian and in conda, and elsewhere usually a part of OpenBLAS.
find_path(LAPACKE_INCLUDE_DIR lapacke.h HINTS ${OpenBLAS_INCLUDE_DIRS} REQUIRED)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas HINTS ${OpenBLAS_LIBRARY_DIRS} REQUIRED)
add_library(shoal_lapacke INTERFACE IMPORTED)
target_include_directories(shoal_lapacke INTERFACE ${LAPACKE_INCLUDE_DIR})
target_link_libraries(shoal_lapacke INTERFACE ${LAPACKE_LIBRARY})

add_library(shoal_linalg SHARED)
add_library(shoal::linalg ALIAS shoal_linalg)
shoal_add_sources(shoal_linalg core cpu cuda portable api)
target_compile_features(shoal_linalg PUBLIC cxx_std_20)
target_link_libraries(shoal_linalg PRIVATE OpenMP::OpenMP_CXX fmt::fmt PkgConfig::OpenBLAS shoal_lapacke)
set_property(SOURCE src/api/c_context.cpp PROPERTY COMPILE_DEFINITIONS SHOAL_VERSION="${PROJECT_VERSION}")
# Without errno, a square root is one instruction and its loops vectorise.
target_compile_options(shoal_linalg PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>
                                            $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-math-errno>)
if(SHOAL_CUDA)
  # cuBLAS and cuSOLVER are loaded on first use. The linker drops them, and their folder stays in the run path.
  target_link_libraries(shoal_linalg PRIVATE CUDA::cudart CUDA::cublas CUDA::cusolver ${CMAKE_DL_LIBS})
  target_link_options(shoal_linalg PRIVATE LINKER:--as-needed)
endif()
set(shoal_FORTRAN_MODULE ${PROJECT_SOURCE_DIR}/include/shoal/shoal.f90 CACHE INTERNAL "As find_package(shoal) sets it")
