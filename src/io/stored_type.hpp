// What the type of a dataset in a file means as numbers.
#pragma once

#include <string>

#include "io/hdf5.hpp"

namespace shoal::io {

struct StoredType {
  ElementType type = ElementType::float64;  ///< the type that it is read as
  std::string name;                         ///< in words
  Handle memory;                            ///< for H5Dread to deliver `type`
};

/// Refuses a type that is not a real or complex number, saying what it is.
StoredType interpret_type(hid_t file_type);

}  // namespace shoal::io
