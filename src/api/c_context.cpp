// shoal.h: errors, contexts, memory and views.
#include <fmt/format.h>

#include <array>
#include <cstdio>

#include "api/c_bridge.hpp"

namespace shoal::c {
namespace {

static_assert(SHOAL_RUNTIME_FAILURE == static_cast<int>(Status::runtime_failure), "the two lists must be the same");

thread_local std::array<char, 1024> last_error{};

shoal_status keep(Status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return static_cast<shoal_status>(status);
}

template <class Make>
shoal_status create(shoal_context** handle, Make make) {
  return guarded([&] {
    required(handle, "context") = nullptr;
    *handle = new shoal_context{make(), {}};
  });
}

}  // namespace

shoal_status failure_status() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return keep(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return keep(Status::out_of_memory, "out of host memory");
  } catch (const std::exception& error) {
    return keep(Status::runtime_failure, error.what());
  } catch (...) {
    return keep(Status::runtime_failure, "an exception of unknown type");
  }
}

Context& context_of(shoal_context* handle) {
  if (handle == nullptr) throw Error(Status::null_context, "the context is null");
  return handle->context;
}

const shoal_matrices& typed(const shoal_matrices* matrices, const char* name, std::int32_t type) {
  const shoal_matrices& m = required(matrices, name);
  if (m.type != type) {
    throw Error(Status::invalid_value,
                fmt::format("`{}` has type {}, but this call needs type {}", name, m.type, type));
  }
  if (m.order != SHOAL_ROW_ORDER && m.order != SHOAL_COLUMN_ORDER) {
    throw Error(Status::unknown_option,
                fmt::format("`{}` has order {}, which is neither row nor column", name, m.order));
  }
  return m;
}

// These have C linkage from their declarations, whatever the namespace.
extern "C" {

const char* shoal_last_error() { return last_error.data(); }
const char* shoal_version() { return SHOAL_VERSION; }
int32_t shoal_gpu_count() { return Context::gpu_count(); }

shoal_status shoal_create_cpu(int32_t threads, shoal_context** context) {
  return create(context, [=] { return Context::cpu(threads); });
}

shoal_status shoal_create_gpu(int32_t ordinal, void* stream, shoal_context** context) {
  return create(context, [=] { return Context::gpu(ordinal, static_cast<Stream>(stream)); });
}

void shoal_destroy(shoal_context* context) { delete context; }

shoal_status shoal_set_stream(shoal_context* context, void* stream) {
  return guarded([&] { context_of(context).set_stream(static_cast<Stream>(stream)); });
}

shoal_status shoal_set_workspace_limit(shoal_context* context, int64_t bytes) {
  return guarded([&] { context_of(context).set_workspace_limit(bytes); });
}

shoal_status shoal_synchronize(shoal_context* context) {
  return guarded([&] { context_of(context).synchronize(); });
}

shoal_status shoal_allocate(shoal_context* context, int64_t bytes, void** memory) {
  return guarded([&] {
    required(memory, "memory") = nullptr;
    Buffer<std::byte> buffer = context_of(context).allocate<std::byte>(bytes);
    void* const address = buffer.get();
    context->allocations.emplace(address, std::move(buffer));
    *memory = address;
  });
}

shoal_status shoal_free(shoal_context* context, void* memory) {
  return guarded([&] {
    context_of(context);
    if (memory != nullptr && context->allocations.erase(memory) == 0) {
      throw Error(Status::invalid_value, "this context has not allocated that memory, or has freed it already");
    }
  });
}

shoal_status shoal_copy(shoal_context* context, const void* from, int64_t bytes, void* to) {
  return guarded(
      [&] { context_of(context).copy(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to)); });
}

shoal_matrices shoal_packed(int32_t type, int32_t order, const void* data, int64_t rows, int64_t cols, int64_t count) {
  // Unsigned, since sizes are checked only when the view is used.
  const auto stride = static_cast<int64_t>(static_cast<uint64_t>(rows) * static_cast<uint64_t>(cols));
  return {type, order, data, nullptr, rows, cols, count, order == SHOAL_ROW_ORDER ? cols : rows, stride, 0};
}

shoal_matrices shoal_indirect(int32_t type, int32_t order, const void* pointers, int64_t rows, int64_t cols,
                              int64_t count, int64_t ld) {
  return {type, order, nullptr, pointers, rows, cols, count, ld, 0, 0};
}

}  // extern "C"
}  // namespace shoal::c
