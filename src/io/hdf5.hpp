// HDF5's C interface with owned handles, exceptions and a lock.
#pragma once

#include <hdf5.h>

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/element.hpp"

namespace shoal::io {

using Shape = std::vector<Index>;

/// The product of the extents. Refuses one that overflows.
Index element_count(std::span<const Index> shape);

/// As Python prints it: "(7, 9, 9)".
std::string to_string(const Shape& shape);

/// HDF5 is not thread-safe: hold this around its calls. It also keeps HDF5 from printing its error stack.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_hdf5();

/// The cause of HDF5's latest error, in one line.
std::string hdf5_error();

[[noreturn]] void throw_hdf5_error(const char* doing);

/// Returns an HDF5 status, identifier or count, and throws a Failure if it is negative.
template <class T>
T check(T status, const char* doing) {
  if (status < 0) throw_hdf5_error(doing);
  return status;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;
  Handle(hid_t id, const char* doing) : id_(check(id, doing)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): it stands for the identifier
  [[nodiscard]] bool valid() const { return id_ >= 0; }

  /// Closes it and reports an error, which the destructor cannot.
  void close(const char* doing) { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)), doing); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The type in memory and in results. Complex is h5py's compound of `r` and `i`; complex half is `real` and `imag`.
Handle hdf5_type(ElementType type);

/// A compound of two `part`s with these names.
Handle pair_type(ElementType part, const char* real, const char* imaginary);

/// An empty shape gives a scalar.
Handle make_dataspace(const Shape& shape);
Shape shape_of(hid_t dataspace);

/// Calls an HDF5 function that fills a buffer with a name and returns the name's length.
std::string read_name(const std::function<ssize_t(char*, std::size_t)>& get);

/// Whether a link leads to `path`, which may lie in groups that do not exist.
bool has_link(hid_t file, const std::string& path);

/// The names in a group, in alphabetical order.
std::vector<std::string> member_names(hid_t group);

std::vector<std::string> attribute_names(hid_t object);

/// Nothing if the attribute is absent or is not one string.
std::optional<std::string> text_attribute(hid_t object, const char* name);

/// Empty if the attribute is absent or not numeric. T is double or Index.
template <class T = double>
std::vector<T> number_attribute(hid_t object, const char* name);

}  // namespace shoal::io
