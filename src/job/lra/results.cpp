#include "job/lra/results.hpp"

#include <algorithm>

#include "core/instantiate.hpp"

namespace shoal::lra_job {
namespace {

std::vector<io::ResultDataset> datasets_for(const Options& options, const Results::Shape& shape) {
  const auto matrix = [&](const char* name, Index rows, Index cols) {
    return io::ResultDataset{name, shape.type,
                             shape.order == Order::row ? io::Shape{rows, cols} : io::Shape{cols, rows}, shape.order};
  };
  const auto tall = [&](const char* name) { return matrix(name, shape.rows, shape.rank); };
  const auto wide = [&](const char* name) { return matrix(name, shape.rank, shape.cols); };
  const bool by_columns = options.lra.select == Select::columns;
  std::vector<io::ResultDataset> datasets{
      {.path = "indices", .type = io::ElementType::int64, .shape = {shape.rank}, .index_base = 0},
      by_columns ? wide("X") : tall("X"),
      {"rank", io::ElementType::int64, {}},
      {"error", io::ElementType::float64, {}},
      {"decay", io::ElementType::float64, {shape.rank}},
      {"info", io::ElementType::int32, {}}};
  if (options.skeleton) datasets.push_back(by_columns ? tall("skeleton") : wide("skeleton"));
  if (options.svd) datasets.insert(datasets.end(), {tall("U"), {"S", real_type(shape.type), {shape.rank}}, wide("Vh")});
  return datasets;
}

}  // namespace

Results::Results(io::Output& output, batch::StageClock& clock, const Options& options, const Shape& shape)
    : output_(&output), clock_(&clock), order_(shape.order) {
  const std::vector<io::ResultDataset> datasets = datasets_for(options, shape);
  std::vector<io::ResultDataset> in_group = datasets;
  for (io::ResultDataset& dataset : in_group) dataset.path.insert(0, shape.group);
  const std::vector<Index> offsets = clock.time(io::Stage::write, [&] { return output.add(in_group); });
  for (std::size_t i = 0; i < datasets.size(); ++i) {
    places_[datasets[i].path] = {offsets[i], datasets[i].shape.empty() ? 1 : datasets[i].shape.back()};
  }
}

void Results::write_bytes(Index offset, std::span<const std::byte> bytes) {
  if (!bytes.empty()) clock_->time(io::Stage::write, [&] { output_->writer().write(offset, bytes); });
}

template <Scalar T>
void Results::write_block(Context& context, const std::string& name, Index row, Index col, MatrixBatch<const T> block) {
  constexpr Index step_elements = Index{1} << 19;
  if (block.rows == 0 || block.cols == 0) return;
  std::vector<T> on_host(context.device() == Device::gpu ? block.rows * block.cols : 0);
  context.copy(block.data, std::ssize(on_host), on_host.data());
  context.synchronize();
  if (!on_host.empty()) block.data = on_host.data();
  if (order_ == Order::column) {  // from here on, a row is a stored line
    block = block.transposed();
    std::swap(row, col);
  }

  const auto [offset, line_length] = places_.at(name);
  const Index step = block.cols == line_length ? std::max<Index>(1, step_elements / line_length) : 1;
  std::vector<T> lines;
  for (Index first = 0; first < block.rows; first += step) {
    lines.clear();
    for (Index i = first; i < std::min(first + step, block.rows); ++i) {
      for (Index j = 0; j < block.cols; ++j) lines.push_back(block.data[i * block.row_step() + j * block.col_step()]);
    }
    write_bytes(offset + ((row + first) * line_length + col) * Index{sizeof(T)}, std::as_bytes(std::span(lines)));
  }
}

#define SHOAL_DECLARE(T) void Results::write_block(Context&, const std::string&, Index, Index, MatrixBatch<const T>)
SHOAL_INSTANTIATE(SHOAL_DECLARE);

}  // namespace shoal::lra_job
