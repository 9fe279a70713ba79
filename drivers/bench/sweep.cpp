// The cases that nobody tunes for.
#include <fmt/format.h>

#include <algorithm>

#include "case.hpp"
#include "core/random.hpp"

namespace shoal::bench {
namespace {

constexpr Index elements_in_a_huge_batch = Index{1} << 24;
constexpr int random_sizes = 4;
constexpr int variants_per_size = 2;

class Sweep {
 public:
  explicit Sweep(std::uint64_t seed) : stream_(seed) {}

  std::vector<Row> rows() && {
    std::vector<Index> sizes = {1, 2, 3, 5, 17, 33, 50, 65, 100, 129, 200, 300, 577, 1000};
    for (int i = 0; i < random_sizes; ++i) sizes.push_back(std::lround(4 * std::pow(256, stream_.uniform(drawn_++))));
    std::ranges::sort(sizes);
    for (const char* name : {"inverse", "getrf", "getrs", "solve", "gemm", "eigh", "eigvalsh", "eigcheck"}) {
      for (const Index n : sizes) add_size(name, n);
    }
    add_thin_products();
    add_approximations();
    return std::move(rows_);
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[stream_.bits(drawn_++) % choices.size()];
  }

  static Index huge_batch(Index elements) { return std::max<Index>(1, elements_in_a_huge_batch / elements); }
  std::string any_type() { return pick({"S", "D", "C", "Z"}); }

  /// The plain case in double, then variants.
  void add_size(const std::string& name, Index n) {
    const bool has_right_hand_sides = name == "getrs" || name == "solve";
    rows_.push_back({has_right_hand_sides ? name + "_1" : name, "D", n, huge_batch(n * n)});
    for (int i = 0; i < variants_per_size; ++i) {
      const std::string type = any_type();
      std::string op = name;
      Index width = n;
      if (has_right_hand_sides) {
        const auto count = pick<Index>({1, 3, 16, 100, n});
        op = fmt::format("{}_{}{}", name, count, pick({"", ":T", ":C"}));
        width = std::max(n, count);
      }
      if (name == "gemm") op += pick({"", ":NT", ":TN", ":CN", ":NC", ":TC"});
      if (name == "eigh") op += pick({"", ":clustered"});
      if (name == "inverse" && (type == "S" || type == "C")) op += pick({"", ":double"});
      op += pick({"", ":row"});
      op += pick({"", ":padded", ":pointers"});
      rows_.push_back({op, type, n, i == 0 ? huge_batch(n * width) : pick<Index>({1, 10, 100})});
    }
  }

  void add_thin_products() {
    for (const Index thin : {1, 3, 16}) {
      for (const Index wide : {50, 300}) {
        const auto add = [&](Index m, Index n, Index k) {
          const std::string op = fmt::format("gemm:m={}:k={}{}", m, k, pick({"", ":row", ":CN"}));
          rows_.push_back({op, any_type(), n, huge_batch(std::max({m * n, m * k, k * n}))});
        };
        add(wide, thin, wide);
        add(wide, wide, thin);
        add(wide, thin, thin);
        add(thin, thin, wide);
      }
    }
  }

  void add_approximations() {
    for (const std::string name : {"lra", "lra_exact"}) {
      for (const char* rank : {":rank=10", ":rank=100", ""}) {
        for (const auto& [rows, cols] : {std::pair{100000, 500}, std::pair{500, 5000}}) {
          rows_.push_back({name + rank + pick({"", ":row"}), pick({"S", "D", "C", "Z", "H", "J"}), cols, rows});
        }
      }
    }
  }

  RandomStream stream_;
  Index drawn_ = 0;
  std::vector<Row> rows_;
};

}  // namespace

std::vector<Row> sweep(std::uint64_t seed) { return Sweep(seed).rows(); }

}  // namespace shoal::bench
