#include "comm/failure.hpp"

#include <new>

namespace shoal {

Outcome outcome_of(const std::exception_ptr& error) {
  try {
    if (error) std::rethrow_exception(error);
    return {};
  } catch (const Failure& failure) {
    return {failure.code(), failure.what()};
  } catch (const std::bad_alloc&) {
    return {Exit::failed, "out of host memory"};
  } catch (const std::exception& other) {
    return {Exit::failed, other.what()};
  }
}

}  // namespace shoal
