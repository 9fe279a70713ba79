#include "io/stored_type.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "io/dataset.hpp"

namespace shoal::io {
namespace {

std::string member_name(hid_t compound, unsigned member) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(compound, member), H5free_memory);
  if (!name) throw_hdf5_error("read a compound type");
  return name.get();
}

bool name_parts(std::string real, std::string imaginary) {
  for (std::string* name : {&real, &imaginary}) {
    std::ranges::transform(*name, name->begin(), [](unsigned char c) { return std::tolower(c); });
  }
  return (real == "r" && imaginary == "i") || (real == "re" && imaginary == "im") ||
         (real == "real" && imaginary == "imag");
}

StoredType interpret_real(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_STRING) throw NoArray("it holds text, not numbers");
  if (kind == H5T_REFERENCE) throw NoArray("it holds references, not numbers");
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) throw NoArray("its elements are not plain numbers");

  const std::size_t bits = 8 * H5Tget_size(type);
  StoredType stored{ElementType::float64, H5Tget_order(type) == H5T_ORDER_BE && bits > 8 ? "big-endian " : ""};
  if (kind != H5T_FLOAT) {
    stored.name += fmt::format("{}int{}", H5Tget_sign(type) == H5T_SGN_NONE ? "u" : "", bits);
  } else if (bits == 16 && H5Tget_ebias(type) != 15) {
    stored.type = ElementType::float32;
    stored.name += "bfloat16";
  } else {
    if (bits <= 32) stored.type = bits == 16 ? ElementType::float16 : ElementType::float32;
    stored.name += fmt::format("float{}", bits);
  }
  stored.memory = hdf5_type(stored.type);
  return stored;
}

StoredType interpret_compound(hid_t type) {
  std::vector<std::string> names;
  for (int i = 0; i < check(H5Tget_nmembers(type), "read a compound type"); ++i) names.push_back(member_name(type, i));
  const unsigned real = names.size() == 2 && name_parts(names[1], names[0]) ? 1 : 0;
  if (names.size() != 2 || !name_parts(names[real], names[1 - real])) {
    throw NoArray(fmt::format("it holds records of ({}); a complex number is (r, i), (re, im) or (real, imag)",
                              fmt::join(names, ", ")));
  }
  const StoredType first = interpret_real(Handle(H5Tget_member_type(type, 0), "read a compound type"));
  const StoredType second = interpret_real(Handle(H5Tget_member_type(type, 1), "read a compound type"));
  const ElementType part = promote(first.type, second.type);
  const bool plain = first.name == name_of(part) && second.name == first.name;
  return {complex_type(part), plain ? std::string(name_of(complex_type(part))) : "pairs of " + first.name,
          pair_type(part, names[real].c_str(), names[1 - real].c_str())};
}

}  // namespace

StoredType interpret_type(hid_t file_type) {
#if H5_VERSION_GE(2, 0, 0)
  if (H5Tget_class(file_type) == H5T_COMPLEX) {
    const StoredType part = interpret_real(Handle(H5Tget_super(file_type), "read a complex type"));
    return {complex_type(part.type), "pairs of " + part.name,
            Handle(H5Tcomplex_create(part.memory), "define a complex type")};
  }
#endif
  return H5Tget_class(file_type) == H5T_COMPOUND ? interpret_compound(file_type) : interpret_real(file_type);
}

}  // namespace shoal::io
