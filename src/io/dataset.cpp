#include "io/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "comm/failure.hpp"
#include "io/storage.hpp"
#include "io/stored_type.hpp"

namespace shoal::io {
namespace {

/// Far more than any file holds, and few enough that sizes in bytes stay within 64 bits.
constexpr Index most_elements = Index{1} << 50;

/// The attributes of one object. Listing them once is quicker than asking for each.
class Attributes {
 public:
  explicit Attributes(hid_t object) : object_(object), names_(attribute_names(object)) {}

  [[nodiscard]] bool has(std::string_view name) const { return std::ranges::count(names_, name) > 0; }
  [[nodiscard]] std::optional<std::string> text(const char* name) const {
    return has(name) ? text_attribute(object_, name) : std::nullopt;
  }
  [[nodiscard]] std::vector<double> numbers(const char* name) const {
    return has(name) ? number_attribute(object_, name) : std::vector<double>{};
  }
  [[nodiscard]] bool is_set(const char* name) const {
    return has(name) && text(name) != "0" && numbers(name) != std::vector<double>{0};
  }

 private:
  hid_t object_;
  std::vector<std::string> names_;
};

Handle open_object(const InputFile& file, const std::string& path) {
  const hid_t id = H5Oopen(file.id(), path.c_str(), H5P_DEFAULT);
  if (id >= 0) return {id, "open a dataset"};
  const std::string cause = hdf5_error();
  H5L_info_t link{};
  if (H5Lget_info(file.id(), path.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD) {
    throw Refusal("cannot open it: " + cause);
  }
  std::string value(link.u.val_size, '\0');
  check(H5Lget_val(file.id(), path.c_str(), value.data(), value.size(), H5P_DEFAULT), "read a link");
  const char* other_file = "";
  const char* target = value.c_str();
  if (link.type == H5L_TYPE_EXTERNAL) {
    check(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &other_file, &target), "read a link");
  }
  throw Refusal(fmt::format("it is a link to {}{}{}, which is missing or unreadable", other_file,
                            link.type == H5L_TYPE_EXTERNAL ? ":" : "", target));
}

void refuse_matlab_non_matrix(const Attributes& attributes) {
  const std::optional<std::string> kind = attributes.text("MATLAB_class");
  if (!kind) return;
  if (attributes.has("MATLAB_sparse")) throw Refusal("it is a MATLAB sparse array; save full(...) of it");
  if (kind == "char" || kind == "string") throw NoArray(fmt::format("it is MATLAB text ({}), not a matrix", *kind));
  constexpr std::array numeric{"double", "single", "logical", "int8",   "int16", "int32",
                               "int64",  "uint8",  "uint16",  "uint32", "uint64"};
  if (std::ranges::count(numeric, *kind) == 0) throw NoArray(fmt::format("it is a MATLAB {}, not a matrix", *kind));
}

/// MATLAB stores an empty array as the list of its extents.
void describe_matlab_empty(hid_t handle, const Attributes& attributes, Dataset& dataset) {
  if (dataset.shape.size() != 1 || dataset.shape[0] > H5S_MAX_RANK) throw Refusal("its MATLAB_empty mark is damaged");
  dataset.shape.resize(static_cast<std::size_t>(dataset.shape[0]));
  check(H5Dread(handle, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, dataset.shape.data()), "read its extents");
  std::ranges::reverse(dataset.shape);
  if (element_count(dataset.shape) != 0) throw Refusal("its MATLAB_empty mark is damaged");
  dataset.type = attributes.text("MATLAB_class") == "single" ? ElementType::float32 : ElementType::float64;
  dataset.stored_type = name_of(dataset.type);
}

void choose_order(const Attributes& attributes, const ReadOptions& options, Dataset& dataset) {
  dataset.order = options.order;
  if (std::optional<std::string> stated = attributes.text("order")) {
    std::ranges::transform(*stated, stated->begin(), [](unsigned char c) { return std::tolower(c); });
    if (stated != "row" && stated != "column") {
      throw Refusal(fmt::format("its attribute order is '{}', but must be row or column", *stated));
    }
    dataset.order = stated == "row" ? Order::row : Order::column;
    dataset.order_reason = "its attribute";
  } else if (attributes.has("MATLAB_class") || dataset.file->is_jld2()) {
    dataset.order = Order::column;
    dataset.order_reason = dataset.file->is_jld2() ? "Julia" : "MATLAB";
  }
}

void choose_decoding(const Attributes& attributes, Dataset& dataset) {
  if (is_complex_type(dataset.type)) return;
  Decoding& decoding = dataset.decoding;
  decoding.missing = attributes.numbers("_FillValue");
  const bool is_netcdf = attributes.has("DIMENSION_LIST") || attributes.has("_Netcdf4Coordinates");
  // Outside netCDF, an attribute named scale_factor may mean anything.
  if (is_netcdf || attributes.has("_FillValue")) {
    constexpr double default_fill = 9.9692099683868690e+36;
    if (decoding.missing.empty()) decoding.missing = {default_fill};
    for (const double value : attributes.numbers("missing_value")) decoding.missing.push_back(value);
    for (const double value : attributes.numbers("scale_factor")) decoding.scale = value;
    for (const double value : attributes.numbers("add_offset")) decoding.offset = value;
  }
  if (decoding.needed()) dataset.type = promote(dataset.type, ElementType::float32);
}

void choose_pairs(const Attributes& attributes, const ReadOptions& options, Dataset& dataset) {
  if (is_complex_type(dataset.type)) return;
  const bool marked = attributes.is_set("__complex__");
  if (!marked && options.pairs != Pairs::complex) return;
  if (dataset.shape.size() < 2 || dataset.shape.back() != 2) {
    if (!marked) return;
    throw Refusal("it is marked __complex__, but is no array of pairs: its shape is " + to_string(dataset.shape));
  }
  dataset.shape.pop_back();
  dataset.pair_axis = true;
  dataset.type = complex_type(dataset.type);
}

void examine(const ReadOptions& options, Dataset& dataset) {
  const Handle handle = open_object(*dataset.file, dataset.path);
  const Attributes attributes(handle);
  refuse_matlab_non_matrix(attributes);
  if (H5Iget_type(handle) != H5I_DATASET) throw NoArray("it is a group, not a dataset");

  const Handle file_type(H5Dget_type(handle), "read its type");
  const StoredType stored = interpret_type(file_type);
  dataset.type = stored.type;
  dataset.stored_type = stored.name;
  dataset.shape = shape_of(Handle(H5Dget_space(handle), "read its shape"));
  if (dataset.shape.empty()) throw NoArray("it is a scalar, not a matrix");
  Shape nonzero = dataset.shape;
  std::erase(nonzero, 0);
  if (element_count(nonzero) > most_elements) throw Refusal("its shape " + to_string(dataset.shape) + " is too large");

  examine_storage(handle, dataset);
  choose_decoding(attributes, dataset);
  if (dataset.type != stored.type || H5Tequal(file_type, stored.memory) <= 0) dataset.raw_offset.reset();
  if (attributes.is_set("MATLAB_empty")) {
    describe_matlab_empty(handle, attributes, dataset);
  } else {
    choose_pairs(attributes, options, dataset);
  }
  choose_order(attributes, options, dataset);
  dataset.item_axes = dataset.shape.size() == 1 ? 1 : 2;
}

}  // namespace

std::pair<Index, Index> Dataset::band(Index matrix) const {
  Index stride = count();
  for (std::size_t axis = 0; axis + item_axes < shape.size() && !chunk.empty() && stride > 0; ++axis) {
    const Index whole = stride;
    stride /= shape[axis];
    if (std::min(chunk[axis], shape[axis]) == 1) continue;
    const Index start = matrix / whole * whole;
    const Index length = std::min(chunk[axis], shape[axis]) * stride;
    const Index begin = start + (matrix - start) / length * length;
    return {begin, std::min(begin + length, start + whole)};
  }
  return {matrix, matrix + 1};
}

bool Dataset::reads_both_ways() const {
  return !is_complex_type(type) && shape.size() >= 3 && std::count(shape.end() - 3, shape.end(), 2) == 3;
}

std::string Dataset::summary() const {
  const bool one = count() == 1;
  std::string text = item_axes == 1
                         ? fmt::format("{} {} of {}", count(), one ? "vector" : "vectors", rows())
                         : fmt::format("{} {} of {}x{}", count(), one ? "matrix" : "matrices", rows(), cols());
  text += fmt::format(", {}", name_of(type));
  if (stored_type != name_of(type)) text += fmt::format(" from {}{}", pair_axis ? "pairs of " : "", stored_type);
  if (item_axes == 2) text += order == Order::row ? ", row order" : ", column order";
  if (item_axes == 2 && !order_reason.empty()) text += fmt::format(" ({})", order_reason);
  text += fmt::format(", {}", storage);
  if (decoding.scale != 1 || decoding.offset != 0) {
    text += fmt::format(", unpacked as {:g} x {:+g}", decoding.scale, decoding.offset);
  }
  if (!decoding.missing.empty()) text += fmt::format(", {:g} is missing", decoding.missing.front());
  return text;
}

Dataset describe(const std::shared_ptr<const InputFile>& file, const std::string& path, const ReadOptions& options) {
  const auto lock = lock_hdf5();
  Dataset dataset{file, path};
  blame_input(dataset.name(), [&] { examine(options, dataset); });
  return dataset;
}

}  // namespace shoal::io
