#include "generate/generate.hpp"

#include <fmt/format.h>

#include <future>

#include "comm/signals.hpp"
#include "cpu/engine.hpp"
#include "generate/source.hpp"

namespace shoal::generate {
namespace {

constexpr Index tile_bytes = Index{16} << 20;

const char* name_of(Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

void check(const Options& options) {
  constexpr Index largest_half = 65504;
  const Kind kind = options.kind;
  const auto refuse_if = [kind](bool wrong, const char* why) {
    if (wrong) throw Refusal(fmt::format("{} matrices {}", name_of(kind), why));
  };
  const bool waves = kind == Kind::sphere || kind == Kind::oscillatory;
  refuse_if(options.m.value_or(options.n) != options.n && !waves && kind != Kind::random, "are square; leave out --m");
  refuse_if(options.condition && kind != Kind::conditioned, "take no --condition");
  refuse_if(options.wavenumber && !waves, "take no --wavenumber");
  refuse_if(options.separation && kind != Kind::oscillatory, "take no --separation");
  refuse_if(options.separation > Index{1} << 40 || options.wavenumber > 1e100, "cannot be formed at that scale");
  refuse_if((kind == Kind::dominant || kind == Kind::frank) && options.n > largest_half &&
                io::real_type(options.type) == io::ElementType::float16,
            "of that size overflow half precision");
}

/// About the square root of 1 / epsilon: hard, yet far from singular.
double default_condition(io::ElementType type) {
  if (io::real_type(type) == io::ElementType::float16) return 30;
  return io::real_type(type) == io::ElementType::float32 ? 3e3 : 1e8;
}

struct Planned {
  io::ResultDataset dataset;
  Recipe recipe;
};

std::vector<Planned> plan(const Options& options) {
  std::vector<Planned> planned;
  const auto add = [&](const char* name, Kind kind, Index cols) {
    const Recipe recipe{kind,
                        options.m.value_or(options.n),
                        cols,
                        options.type,
                        RandomStream(options.seed).fork(std::ssize(planned)),
                        options.condition.value_or(default_condition(options.type)),
                        options.wavenumber.value_or(1),
                        options.separation.value_or(0)};
    io::Shape shape{recipe.rows, cols};
    if (options.batch) shape.insert(shape.begin(), *options.batch);
    planned.push_back({{name, options.type, shape, Order::row}, recipe});
  };
  add("A", options.kind, options.n);
  if (options.nrhs) add("B", Kind::random, *options.nrhs);
  return planned;
}

std::string mathematics(const Options& options, const std::vector<Planned>& planned) {
  const Recipe& a = planned.front().recipe;
  std::string text = fmt::format("generate {} {} seed={} condition={} wavenumber={} separation={}", name_of(a.kind),
                                 io::name_of(a.type), options.seed, a.condition, a.wavenumber, a.separation);
  for (const Planned& each : planned)
    text += fmt::format(" {}={}", each.dataset.path, io::to_string(each.dataset.shape));
  return text;
}

/// Ranks take a dataset's tiles in turn, and fill one while the one before is written.
class TileWriter {
 public:
  TileWriter(Session& session, io::ResultWriter& writer)
      : world_(session.world()),
        engine_(static_cast<cpu::Engine&>(session.context(DeviceChoice::cpu).engine())),
        writer_(writer) {}

  void write(const Planned& planned, Index offset) {
    const Source source = make_source(planned.recipe);
    const Index bytes = planned.dataset.bytes();
    for (Index round = 0; round < bytes; round += tile_bytes * world_.size()) {
      world_.agree([&] {
        if (stop_requested()) throw Stopped("stopped by a signal; run it again to start over");
        const Index first = round + tile_bytes * world_.rank();
        if (first >= bytes) return;
        const std::span<std::byte> tile = next_tile(offset + first, std::min(tile_bytes, bytes - first));
        fill(source, io::size_of(planned.recipe.type), first, tile);
        start_writing(offset + first, tile);
      });
    }
    world_.agree([&] { await_writing(); });
  }

  [[nodiscard]] const io::StageSeconds& seconds() const { return seconds_; }

 private:
  /// Memory that lies in its page as the offset does in the file's, so that it can be written directly.
  std::span<std::byte> next_tile(Index offset, Index bytes) {
    std::swap(buffer_, buffer_in_flight_);
    buffer_.resize(static_cast<std::size_t>(bytes + io::page_bytes));
    const auto skip =
        (static_cast<std::uintptr_t>(offset) - reinterpret_cast<std::uintptr_t>(buffer_.data())) % io::page_bytes;
    return std::span(buffer_).subspan(skip, static_cast<std::size_t>(bytes));
  }

  void fill(const Source& source, Index size, Index first_byte, std::span<std::byte> tile) {
    constexpr Index flops_per_element = 50;
    const Stopwatch filling;
    engine_.parallel_for(std::ssize(tile) / size, flops_per_element, [&](Index begin, Index end) {
      source(first_byte / size + begin, end - begin, &tile[begin * size]);
    });
    seconds_[io::Stage::compute] += filling.seconds();
  }

  void start_writing(Index offset, std::span<const std::byte> tile) {
    await_writing();
    writing_ = std::async(std::launch::async, [this, offset, tile] {
      const Stopwatch writing;
      writer_.write(offset, tile);
      return writing.seconds();
    });
  }

  void await_writing() {
    if (writing_.valid()) seconds_[io::Stage::write] += writing_.get();
  }

  const Ranks& world_;
  const cpu::Engine& engine_;
  io::ResultWriter& writer_;
  io::StageSeconds seconds_;
  std::vector<std::byte> buffer_;
  std::vector<std::byte> buffer_in_flight_;
  std::future<double> writing_;  // last, so that it ends before the buffers go
};

io::StageSeconds write_all(Session& session, io::Output& output, const std::vector<Planned>& planned) {
  std::vector<io::ResultDataset> datasets;
  for (const Planned& each : planned) datasets.push_back(each.dataset);
  const std::vector<Index> offsets = output.add(datasets);
  try {
    TileWriter tiles(session, output.writer());
    for (std::size_t i = 0; i < planned.size(); ++i) tiles.write(planned[i], offsets[i]);
    return tiles.seconds();
  } catch (const AgreedFailure&) {
    output.discard();  // there is nothing to resume from
    throw;
  }
}

}  // namespace

Exit run(Session& session, Options options, const Invocation& invocation) {
  const Ranks& world = session.world();
  world.agree([&] { check(options); });
  options.output.skip_existing |= invocation.skip_finished;
  const std::vector<Planned> planned = plan(options);
  io::Output output(world, options.output, io::JobIdentity(mathematics(options, planned)), invocation.line());
  if (output.skipped()) return *output.skipped();
  const Exit code = output.finish(Device::cpu, 0, write_all(session, output, planned));
  if (!world.is_root() || options.output.quiet) return code;
  for (const auto& [dataset, recipe] : planned) {
    fmt::print("{}:/{}  {} {} {}, {}\n", options.output.path, dataset.path, name_of(recipe.kind),
               io::name_of(dataset.type), io::to_string(dataset.shape),
               io::format_bytes(static_cast<double>(dataset.bytes())));
  }
  return code;
}

}  // namespace shoal::generate
