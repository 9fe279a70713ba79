#include "cuda/vendor.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <string_view>

#include "shoal/error.hpp"

namespace shoal::cuda {
namespace {

/// A library that was loaded after a static Context was made is torn down before it, and must then be left alone.
std::atomic<bool> exiting = false;

void* require(void* found) {
  if (found != nullptr) return found;
  throw Error(Status::runtime_failure, fmt::format("cannot load one of CUDA's libraries: {}", dlerror()));
}

void* load(const char* name, int major_version) {
  void* const library = require(dlopen(fmt::format("lib{}.so.{}", name, major_version).c_str(), RTLD_LAZY));
  if (std::atexit([] { exiting = true; }) != 0) throw std::bad_alloc();
  return library;
}

}  // namespace

void* find_vendor_routine(const char* name) {
  if (std::string_view(name).starts_with("cublas")) {
    static void* const cublas = load("cublas", CUBLAS_VER_MAJOR);
    return require(dlsym(cublas, name));
  }
  static void* const cusolver = load("cusolver", CUSOLVER_VER_MAJOR);
  return require(dlsym(cusolver, name));
}

void destroy_blas(cublasHandle_t handle) {
  if (!exiting) SHOAL_VENDOR(cublasDestroy)(handle);
}

void destroy_solver(cusolverDnHandle_t handle) {
  if (!exiting) SHOAL_VENDOR(cusolverDnDestroy)(handle);
}

void destroy_solver_parameters(cusolverDnParams_t parameters) {
  if (!exiting) SHOAL_VENDOR(cusolverDnDestroyParams)(parameters);
}

}  // namespace shoal::cuda
