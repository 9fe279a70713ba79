#include "io/hdf5.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "comm/failure.hpp"

namespace shoal::io {
namespace {

Handle half_type() {
  Handle type(H5Tcopy(H5T_NATIVE_FLOAT), "copy a type");
  check(H5Tset_fields(type, 15, 10, 5, 0, 10), "define float16");
  check(H5Tset_size(type, 2), "define float16");
  check(H5Tset_ebias(type, 15), "define float16");
  return type;
}

Handle part_type(ElementType type) {
  if (type == ElementType::float16) return half_type();
  if (type == ElementType::float32) return {H5Tcopy(H5T_NATIVE_FLOAT), "copy a type"};
  if (type == ElementType::float64) return {H5Tcopy(H5T_NATIVE_DOUBLE), "copy a type"};
  return {H5Tcopy(type == ElementType::int32 ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64), "copy a type"};
}

/// For H5Literate and H5Aiterate2, whose third arguments differ.
template <class Info>
herr_t append_name(hid_t /*parent*/, const char* name, const Info* /*info*/, void* names) {
  return attempt([&] { static_cast<std::vector<std::string>*>(names)->emplace_back(name); }) ? -1 : 0;
}

Handle open_attribute(hid_t object, const char* name) {
  if (check(H5Aexists(object, name), "look for an attribute") == 0) return {};
  return {H5Aopen(object, name, H5P_DEFAULT), "open an attribute"};
}

Index attribute_length(hid_t attribute) {
  const Handle space(H5Aget_space(attribute), "read an attribute's shape");
  return check(H5Sget_simple_extent_npoints(space), "read an attribute's shape");
}

/// HDF5 buries the reason for a failed system call among addresses and sizes.
std::string without_call_details(const std::string& description) {
  constexpr std::string_view marker = "error message = '";
  const std::size_t found = description.find(marker);
  if (found == std::string::npos) return description;
  const std::size_t start = found + marker.size();
  return description.substr(0, description.find_first_of(":,")) + ": " +
         description.substr(start, description.find('\'', start) - start);
}

}  // namespace

Index element_count(std::span<const Index> shape) {
  if (std::ranges::count(shape, 0) > 0) return 0;
  Index count = 1;
  for (const Index extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count)) {
      throw Refusal(fmt::format("the shape ({}) is too large", fmt::join(shape, ", ")));
    }
  }
  return count;
}

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::unique_lock<std::recursive_mutex> lock_hdf5() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  // After a failed close, HDF5's own clean-up at exit crashes. Thread-safe builds keep the printer per thread.
  [[maybe_unused]] static const herr_t no_clean_up = H5dont_atexit();
  [[maybe_unused]] thread_local const herr_t silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

std::string hdf5_error() {
  std::string cause;
  const auto take_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) attempt([&] { *static_cast<std::string*>(text) = error->desc; });
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, &cause);
  if (cause.find("version number") != std::string::npos) {
    return fmt::format("{}; it may need a newer HDF5 than Shoal's {}.{}, so save it without libver='latest'", cause,
                       H5_VERS_MAJOR, H5_VERS_MINOR);
  }
  return cause.empty() ? "unknown HDF5 error" : without_call_details(cause);
}

void throw_hdf5_error(const char* doing) { throw Failure(fmt::format("cannot {}: {}", doing, hdf5_error())); }

Handle::~Handle() {
  if (!valid()) return;
  const auto lock = lock_hdf5();
  H5Idec_ref(id_);
}

Handle pair_type(ElementType part, const char* real, const char* imaginary) {
  const Handle member = part_type(part);
  const auto size = static_cast<std::size_t>(size_of(part));
  Handle pair(H5Tcreate(H5T_COMPOUND, 2 * size), "define a complex type");
  check(H5Tinsert(pair, real, 0, member), "define a complex type");
  check(H5Tinsert(pair, imaginary, size, member), "define a complex type");
  return pair;
}

Handle hdf5_type(ElementType type) {
  if (!is_complex_type(type)) return part_type(type);
  if (type == ElementType::complex32) return pair_type(ElementType::float16, "real", "imag");
  return pair_type(real_type(type), "r", "i");
}

Handle make_dataspace(const Shape& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr), "define a shape"};
}

Shape shape_of(hid_t dataspace) {
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int axes = check(H5Sget_simple_extent_dims(dataspace, extents.data(), nullptr), "read a shape");
  return {extents.begin(), extents.begin() + axes};
}

std::string read_name(const std::function<ssize_t(char*, std::size_t)>& get) {
  std::string name(static_cast<std::size_t>(check(get(nullptr, 0), "read a name")), '\0');
  check(get(name.data(), name.size() + 1), "read a name");
  return name;
}

bool has_link(hid_t file, const std::string& path) { return H5Lexists(file, path.c_str(), H5P_DEFAULT) > 0; }

std::vector<std::string> member_names(hid_t group) {
  std::vector<std::string> names;
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, append_name<H5L_info_t>, &names), "list a group");
  return names;
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, append_name<H5A_info_t>, &names),
        "list attributes");
  return names;
}

std::optional<std::string> text_attribute(hid_t object, const char* name) {
  const Handle attribute = open_attribute(object, name);
  if (!attribute.valid()) return std::nullopt;
  const Handle type(H5Aget_type(attribute), "read an attribute's type");
  if (H5Tget_class(type) != H5T_STRING || attribute_length(attribute) != 1) return std::nullopt;
  std::string text(H5Tget_size(type), '\0');
  if (H5Tis_variable_str(type) > 0) {
    char* held = nullptr;
    check(H5Aread(attribute, type, &held), "read an attribute");
    text = held == nullptr ? "" : held;
    H5free_memory(held);
  } else {
    check(H5Aread(attribute, type, text.data()), "read an attribute");
    text.resize(std::min(text.size(), text.find('\0')));
  }
  return text.erase(text.find_last_not_of(' ') + 1);  // Fortran pads with spaces
}

template <class T>
std::vector<T> number_attribute(hid_t object, const char* name) {
  const Handle attribute = open_attribute(object, name);
  if (!attribute.valid()) return {};
  const H5T_class_t kind = H5Tget_class(Handle(H5Aget_type(attribute), "read an attribute's type"));
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) return {};
  std::vector<T> values(static_cast<std::size_t>(attribute_length(attribute)));
  if (!values.empty()) check(H5Aread(attribute, hdf5_type(element_type_of<T>()), values.data()), "read an attribute");
  return values;
}

template std::vector<double> number_attribute(hid_t, const char*);
template std::vector<Index> number_attribute(hid_t, const char*);

}  // namespace shoal::io
