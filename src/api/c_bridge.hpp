// From the arguments of shoal.h to those of the C++ interface, and from its exceptions back to statuses.
#pragma once

#include <map>
#include <string>
#include <type_traits>

#include "shoal/context.hpp"
#include "shoal/shoal.h"
#include "shoal/views.hpp"

struct shoal_context {  // NOLINT(readability-identifier-naming): a C name
  shoal::Context context;
  std::map<void*, shoal::Buffer<std::byte>> allocations;
};

namespace shoal::c {

/// The status of the exception in flight, whose message it keeps for shoal_last_error.
shoal_status failure_status() noexcept;

template <class Call>
shoal_status guarded(Call call) noexcept {
  try {
    call();
    return SHOAL_SUCCESS;
  } catch (...) {
    return failure_status();
  }
}

Context& context_of(shoal_context* handle);

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(Status::null_pointer, std::string("`") + name + "` is null");
  return *pointer;
}

/// The pointed-to options, or the defaults.
template <class Options>
Options or_default(const Options* options) {
  return options != nullptr ? *options : Options{};
}

/// Refuses matrices that are missing, or not of this type.
const shoal_matrices& typed(const shoal_matrices* matrices, const char* name, std::int32_t type);

template <class T>
MatrixBatch<T> view_of(const shoal_matrices* matrices, const char* name, std::int32_t type) {
  const shoal_matrices& m = typed(matrices, name, type);
  return {static_cast<T*>(const_cast<void*>(m.data)),
          m.rows,
          m.cols,
          m.count,
          static_cast<Order>(m.order - SHOAL_ROW_ORDER),
          m.ld,
          m.stride,
          m.offset,
          static_cast<T* const*>(m.pointers)};
}

/// Calls call(T()) for the scalar type of this code.
template <class Call>
void with_scalar(std::int32_t type, Call call) {
  switch (type) {
    case SHOAL_FLOAT:
      return call(float());
    case SHOAL_DOUBLE:
      return call(double());
    case SHOAL_COMPLEX_FLOAT:
      return call(std::complex<float>());
    case SHOAL_COMPLEX_DOUBLE:
      return call(std::complex<double>());
    default:
      throw Error(Status::unknown_option, std::to_string(type) + " is no type that this operation takes");
  }
}

}  // namespace shoal::c
