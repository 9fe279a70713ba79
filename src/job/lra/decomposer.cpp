#include "job/lra/decomposer.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <limits>

#include "core/scalar.hpp"

namespace shoal::lra_job {
namespace {

constexpr Index longest_line = std::numeric_limits<std::int32_t>::max() - 1;  // BLAS's limit

Index share_of_device(const Session& session, const Context& context) {
  Index bytes = 0;
  session.world().agree([&] {
    bytes = context.device() == Device::gpu ? free_gpu_memory(session.gpu()->ordinal) / session.ranks_per_gpu()
                                            : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / session.local_size();
  });
  return session.world().allreduce(bytes, Reduce::min);
}

std::string name_of(const Panel::Place& place) {
  const io::Dataset& dataset = *place.dataset;
  return dataset.batch().empty() ? dataset.name() : fmt::format("matrix {} of {}", place.matrix, dataset.name());
}

/// What the library refuses, it refuses on every rank, because of the input or the options.
void blame(const Panel::Place& place, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.status() != Status::invalid_value && error.status() != Status::too_large) throw;
    throw Refusal(fmt::format("{}: {}", name_of(place), error.what()));
  }
}

}  // namespace

Decomposer::Decomposer(Session& session, io::Output& output, const Options& options)
    : world_(session.world()),
      output_(output),
      options_(options),
      context_(session.context(options.device)),
      ranks_(session, context_),
      device_bytes_(share_of_device(session, context_)) {}

io::StageSeconds Decomposer::seconds() const {
  using enum io::Stage;
  io::StageSeconds seconds = clock_.seconds();
  seconds[communication] = ranks_.seconds();
  seconds[compute] = std::max(0.0, running_.seconds() - seconds[read] - seconds[write] - seconds[communication]);
  return seconds;
}

Decomposer::Task Decomposer::plan(const io::Dataset& dataset, io::Reader& reader, Index matrix,
                                  const std::string& group) const {
  const Select select = options_.lra.select;
  const Index lines = select == Select::columns ? dataset.rows() : dataset.cols();
  const Index choices = select == Select::columns ? dataset.cols() : dataset.rows();
  const Index tallest = ceil_div(lines, world_.size());
  const auto start = [&](int rank) {
    return lines / world_.size() * rank + std::min<Index>(rank, lines % world_.size());
  };
  const Index first = start(world_.rank());
  const io::Block block =
      lines_of({0, 0, dataset.rows(), dataset.cols()}, select, first, start(world_.rank() + 1) - first);
  Task task{{&dataset, &reader, matrix, block, select}, group, options_.lra, false};

  const double least_bytes = 8.0 * static_cast<double>(choices) * static_cast<double>(std::min<Index>(tallest + 4, 64));
  if (choices > longest_line || least_bytes > static_cast<double>(device_bytes_)) {
    throw AgreedFailure(
        fmt::format("{} of shape {} is too large: choosing among {} needs at least {} on each rank, "
                    "which has {}",
                    dataset.name(), io::to_string(dataset.shape), choices, io::format_bytes(least_bytes),
                    io::format_bytes(static_cast<double>(device_bytes_))),
        Exit::refused);
  }
  const Index usable = device_bytes_ / 4 * (context_.device() == Device::gpu ? 3 : 2);
  const Index memory = std::min(options_.lra.memory.value_or(usable), usable);
  const Index line_bytes = std::max<Index>(1, choices * io::size_of(dataset.type));
  task.resident = tallest <= std::min(memory / 2 / line_bytes, longest_line);
  task.lra.memory = memory - (task.resident ? tallest * line_bytes : 0);
  return task;
}

template <LraScalar T>
Finding Decomposer::decompose_as(const Task& task) {
  using Out = LraValue<T>;
  const io::Dataset& dataset = *task.place.dataset;
  Panel panel(context_, clock_, task.place, task.resident);
  const PanelStream<T> stream = panel.stream<T>();
  LraResult<Out> result;
  ranks_.together([&] {
    const auto range = profiler_range("compute");
    blame(task.place, [&] { result = lra(context_, stream, task.lra, ranks_); });
  });
  const Index rank = std::ssize(result.indices);
  Results results(output_, clock_, options_,
                  {task.group, io::element_type_of<Out>(), dataset.order, dataset.rows(), dataset.cols(), rank});
  ranks_.together([&] { write(task, stream, result, results); });
  return {task.group, rank, result.error, result.info, result.method, !task.resident};
}

template <LraScalar T>
void Decomposer::write(const Task& task, const PanelStream<T>& panel, const LraResult<LraValue<T>>& result,
                       Results& results) {
  using Out = LraValue<T>;
  const bool by_columns = task.lra.select == Select::columns;
  const auto sink = [&](const char* name) {
    return PieceSink<Out>([&, name](Index first, MatrixBatch<const Out> piece) {
      const io::Block corner = lines_of(task.place.block, task.lra.select, first, 0);
      results.write_block(context_, name, corner.row, corner.col, piece);
    });
  };
  if (options_.skeleton) lra_skeleton(context_, panel, result, sink("skeleton"), task.lra);
  LraSvd<Out> svd;
  if (options_.svd) svd = lra_svd(context_, panel, result, sink(by_columns ? "U" : "Vh"), task.lra, ranks_);
  if (!world_.is_root()) return;

  results.write<Index>("indices", result.indices);
  results.write_block<Out>(context_, "X", 0, 0, result.x);
  results.write_scalar<Index>("rank", std::ssize(result.indices));
  results.write_scalar("error", result.error);
  results.write<double>("decay", result.decay);
  results.write_scalar("info", result.info);
  if (!options_.svd) return;
  results.write<Real<Out>>("S", std::vector<Real<Out>>(svd.values.begin(), svd.values.end()));
  results.write_block<Out>(context_, by_columns ? "Vh" : "U", 0, 0, svd.shared);
}

Finding Decomposer::decompose(const io::Dataset& dataset, io::Reader& reader, Index matrix, const std::string& group) {
  const Task task = plan(dataset, reader, matrix, group);
  if (dataset.type == io::ElementType::float16) return decompose_as<Half>(task);
  if (dataset.type == io::ElementType::complex32) return decompose_as<ComplexHalf>(task);
  return io::with_scalar(dataset.type, [&]<class T>(T /*type*/) { return decompose_as<T>(task); });
}

}  // namespace shoal::lra_job
