#include "doctor/versions.hpp"

#include <cblas.h>
#include <fmt/format.h>

#include <array>
#include <cstring>

#include "comm/nccl.hpp"
#include "comm/ranks.hpp"
#include "io/hdf5.hpp"

#ifdef SHOAL_HAS_CUDA
#include "cuda/engine.hpp"
#endif

namespace shoal::doctor {
namespace {

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  return {text.data(), std::strcspn(text.data(), ",\n")};
}

std::string hdf5_version() {
  const auto lock = io::lock_hdf5();
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  io::check(H5get_libversion(&major, &minor, &release), "find HDF5's version");
  return fmt::format("HDF5 {}.{}.{}", major, minor, release);
}

#ifdef SHOAL_HAS_CUDA
template <class Status>
std::string library_version(Status (*get)(libraryPropertyType, int*)) {
  const auto part = [get](libraryPropertyType which) {
    int value = 0;
    cuda::check(get(which, &value), "a library's version");
    return value;
  };
  return fmt::format("{}.{}.{}", part(MAJOR_VERSION), part(MINOR_VERSION), part(PATCH_LEVEL));
}

std::string cuda_version() {
  const auto dotted = [](int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); };
  int driver = 0;
  const bool has_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
  return fmt::format("CUDA {}, {}, cuBLAS {}, cuSOLVER {}", dotted(CUDART_VERSION),
                     has_driver ? "driver for " + dotted(driver) : "no driver",
                     library_version(SHOAL_VENDOR(cublasGetProperty)),
                     library_version(SHOAL_VENDOR(cusolverGetProperty)));
}
#else
std::string cuda_version() { return "Built without CUDA"; }
#endif

}  // namespace

std::vector<std::string> versions() {
  return {fmt::format("Shoal {}", SHOAL_VERSION),
          mpi_version(),
          hdf5_version(),
          openblas_get_config(),
          cuda_version(),
          nccl_version()};
}

}  // namespace shoal::doctor
