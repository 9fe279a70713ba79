// shoal-bench: times the library beside the vendor's routines, and verifies what it timed.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <fstream>
#include <limits>

#include "measure.hpp"

namespace shoal::bench {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr int exit_failed = 1;
constexpr int exit_refused = 2;

struct Settings {
  std::string shapes;
  bool sweep = false;
  std::uint64_t seed = 1;
  std::tuple<std::string, std::string, Index, Index> one_case;
  std::vector<std::string> ops;
  std::vector<std::string> types;
  Index min_n = 1;
  Index max_n = std::numeric_limits<Index>::max();
  std::string device = "gpu";
  int repeats = 7;
  bool quick = false;
  bool list = false;
};

void declare_options(CLI::App& app, Settings& s) {
  CLI::App* source = app.add_option_group("What to time");
  source->add_option("--shapes", s.shapes, "The first four columns of a table")->check(CLI::ExistingPath);
  source->add_flag("--sweep", s.sweep, "Awkward sizes in mixed types, batch sizes and layouts");
  source->add_option("--case", s.one_case, "One row in detail, on the CPU too")->type_name("OP TYPE N BATCH");
  source->require_option(1);
  app.add_option("--seed", s.seed, "Picks the sweep's cases")->capture_default_str();
  app.add_option("--op", s.ops, "Only these ops; getrs includes getrs_1 and getrs_n:row")->delimiter(',');
  app.add_option("--type", s.types, "Only these types")->delimiter(',');
  app.add_option("--min-n", s.min_n, "Only from this size");
  app.add_option("--max-n", s.max_n, "Only up to this size");
  app.add_option("--device", s.device, "Where to compute")->check(CLI::IsMember({"gpu", "cpu"}))->capture_default_str();
  CLI::Option* repeats = app.add_option("--repeats", s.repeats, "The most timed calls for each median");
  repeats->check(CLI::Range(1, 1000000))->capture_default_str();
  app.add_flag("--quick", s.quick, "No vendor routines, and 3 repeats unless told otherwise");
  app.add_flag("--list", s.list, "Print the rows and their floors without timing them");
  app.callback([&s, repeats] {
    if (s.quick && repeats->empty()) s.repeats = 3;
  });
  app.footer(row_syntax);
}

bool is_selected(const Row& row, const Settings& s) {
  const auto names_op = [&](const std::string& op) {
    return row.op == op || row.op.starts_with(op + '_') || row.op.starts_with(op + ':');
  };
  return (s.ops.empty() || std::ranges::any_of(s.ops, names_op)) &&
         (s.types.empty() || std::ranges::count(s.types, row.type) > 0) && row.n >= s.min_n && row.n <= s.max_n;
}

std::vector<Row> selected_rows(const Settings& s) {
  std::vector<Row> rows;
  if (s.sweep) {
    rows = sweep(s.seed);
  } else if (s.shapes.empty()) {
    rows = {std::make_from_tuple<Row>(s.one_case)};
  } else {
    std::ifstream table(s.shapes);
    rows = read_rows(table);
  }
  std::erase_if(rows, [&](const Row& row) { return !is_selected(row, s); });
  if (rows.empty()) throw std::invalid_argument("there are no rows to time");
  return rows;
}

std::vector<Timing> vendor_timings([[maybe_unused]] const Timer& timer, [[maybe_unused]] const Case& c,
                                   [[maybe_unused]] const Settings& s) {
#ifdef SHOAL_HAS_CUDA
  if (!s.quick && timer.context.device() == Device::gpu) return measure_vendors(timer, c);
#endif
  return {};
}

Context open_device(const Settings& s) { return s.device == "gpu" && !s.list ? Context::gpu() : Context::cpu(); }

/// A row that fails has NaN for the times that it lacks, and does not stop the others.
bool print_table(const std::vector<Row>& rows, const Settings& s) {
  Context context = open_device(s);
  const Timer timer{context, s.repeats};
  bool all_good = true;
  fmt::print("op\ttype\tn\tbatch\tshoal_ms\tvendor_ms\tfloor_ms\n");
  for (const Row& row : rows) {
    double ours = missing;
    double theirs = missing;
    double floor = missing;
    try {
      const Case c = parse(row);
      floor = floor_ms(c);
      if (!s.list) {
        ours = measure(timer, c).ms;
        for (const Timing& timing : vendor_timings(timer, c, s)) theirs = std::fmin(theirs, timing.ms);
      }
    } catch (const std::exception& error) {
      fmt::print(stderr, "shoal-bench: {} {} {} {} failed: {}\n", row.op, row.type, row.n, row.batch, error.what());
      all_good = false;
    }
    fmt::print("{}\t{}\t{}\t{}\t{:.4g}\t{:.4g}\t{:.4g}\n", row.op, row.type, row.n, row.batch, ours, theirs, floor);
    if (std::fflush(stdout) != 0) throw std::runtime_error("the table could not be written");
  }
  return all_good;
}

void print_case(const Case& c, const Settings& s) {
  const auto print_ours = [&](const char* name, const Timer& timer) {
    const Measurement result = measure(timer, c);
    fmt::print("{:<34}{:>10.4g} ms   error {:.2e}   {}\n", name, result.ms, result.error, result.note);
  };
  Context context = open_device(s);
  if (context.device() == Device::gpu) {
    const Timer timer{context, s.repeats};
    print_ours("Shoal, GPU", timer);
    for (const Timing& timing : vendor_timings(timer, c, s))
      fmt::print("{:<34}{:>10.4g} ms\n", timing.routine, timing.ms);
  }
  Context cpu = Context::cpu();
  print_ours("Shoal, CPU", {cpu, s.repeats});
  fmt::print("{:<34}{:>10.4g} ms\n", "Floor of an H100", floor_ms(c));
}

int run(int argc, char** argv) {
  Settings settings;
  CLI::App app("Times Shoal beside cuBLAS and cuSOLVER, and verifies each timed result.", "shoal-bench");
  declare_options(app, settings);
  try {
    app.parse(argc, argv);
    const std::vector<Row> rows = selected_rows(settings);
    if (settings.sweep || !settings.shapes.empty() || settings.list)
      return print_table(rows, settings) ? 0 : exit_failed;
    print_case(parse(rows.front()), settings);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_refused;
  } catch (const std::exception& error) {
    fmt::print(stderr, "shoal-bench: {}\n", error.what());
    return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? exit_refused : exit_failed;
  }
}

}  // namespace
}  // namespace shoal::bench

int main(int argc, char** argv) { return shoal::bench::run(argc, argv); }
