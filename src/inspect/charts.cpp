#include "inspect/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shoal::inspect {
namespace {

constexpr double width = 460;
constexpr double height = 260;
constexpr double left = 62;
constexpr double right = width - 22;
constexpr double top = 16;
constexpr double bottom = height - 42;

/// A logarithmic axis runs over the exponents.
struct Axis {
  double low;
  double high;
  bool logarithmic;
  std::string title;

  [[nodiscard]] double share(double value) const { return (value - low) / (high - low); }

  /// Up to seven whole numbers, a round step apart.
  [[nodiscard]] std::vector<Index> ticks() const {
    Index step = 1;
    for (int i = 0; static_cast<double>(6 * step) < high - low; ++i) step = i % 3 == 1 ? step * 5 / 2 : step * 2;
    std::vector<Index> values;
    for (Index at = step * std::lround(std::ceil(low / static_cast<double>(step))); static_cast<double>(at) <= high;
         at += step)
      values.push_back(at);
    return values;
  }

  [[nodiscard]] std::string label(Index tick) const {
    if (!logarithmic) return std::to_string(tick);
    return tick >= 0 && tick <= 3 ? std::string("1000", tick + 1) : fmt::format("1e{}", tick);
  }
};

class Plot {
 public:
  Plot(Axis across, Axis up) : across_(std::move(across)), up_(std::move(up)) {
    for (const Index tick : up_.ticks()) {
      const double at = y(static_cast<double>(tick));
      add(fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left, at, right));
      text(left - 6, at + 4, "end", up_.label(tick));
    }
    for (const Index tick : across_.ticks()) {
      const double at = x(static_cast<double>(tick));
      add(fmt::format(R"(<path class="axis" d="M{:.1f} {}v4"/>)", at, bottom));
      text(at, bottom + 17, "middle", across_.label(tick));
    }
    add(fmt::format(R"(<path class="axis" d="M{} {}H{}"/>)", left, bottom, right));
    text((left + right) / 2, height - 6, "middle", across_.title);
    add(fmt::format(R"svg(<text transform="rotate(-90)" x="{}" y="12" text-anchor="middle">{}</text>)svg",
                    -(top + bottom) / 2, up_.title));
  }

  [[nodiscard]] double x(double value) const { return left + across_.share(value) * (right - left); }
  [[nodiscard]] double y(double value) const { return bottom - up_.share(value) * (bottom - top); }

  void add(const std::string& element) { body_ += element; }
  void text(double at_x, double at_y, const char* anchor, const std::string& words) {
    add(fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", at_x, at_y, anchor, words));
  }

  [[nodiscard]] std::string svg() const {
    return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{} by {}">{}</svg>)", width, height,
                       up_.title, across_.title, body_);
  }

 private:
  Axis across_;
  Axis up_;
  std::string body_;
};

double exponent_of(int bin) { return static_cast<double>(bin) / Measure::bins_per_decade; }

/// Whole decades that hold the values and the limit.
Axis value_axis(const Measure& measure) {
  double low = exponent_of(measure.bins.begin()->first);
  double high = exponent_of(measure.bins.rbegin()->first + 1);
  if (measure.largest_limit > 0) {
    low = std::min(low, std::log10(measure.largest_limit));
    high = std::max(high, std::log10(measure.largest_limit));
  }
  return {std::floor(low), std::ceil(high), true, measure.name == "condition" ? "condition number" : measure.name};
}

}  // namespace

std::string histogram(const Measure& measure) {
  constexpr double most_bars = 64;
  const Axis across = value_axis(measure);
  double bar_width = exponent_of(1);
  while (across.high - across.low > most_bars * bar_width) bar_width *= 2;
  std::map<Index, Index> bars;
  Index tallest = 10;
  for (const auto& [bin, count] : measure.bins) {
    tallest = std::max(tallest, bars[static_cast<Index>((exponent_of(bin) - across.low) / bar_width)] += count);
  }

  Plot plot(across, {-0.3, std::log10(static_cast<double>(tallest)) + 0.1, true, "matrices"});
  for (const auto& [bar, count] : bars) {
    const double from = across.low + static_cast<double>(bar) * bar_width;
    const double to = std::min(from + bar_width, across.high);
    const double peak = plot.y(std::log10(static_cast<double>(count)));
    plot.add(fmt::format(
        R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{} from {:.2g} to {:.2g}</title></rect>)",
        std::pow(10, from) > measure.largest_limit ? "over" : "within", plot.x(from), peak,
        plot.x(to) - plot.x(from) - 0.6, bottom - peak, count, std::pow(10, from), std::pow(10, to)));
  }
  if (measure.largest_limit > 0) {
    const double at = plot.x(std::log10(measure.largest_limit));
    plot.add(fmt::format(R"(<path class="limit" d="M{:.1f} {}V{}"/>)", at, top, bottom));
    plot.text(std::min(at, right - 16), top - 5, "middle",
              measure.largest_limit > measure.least_limit ? "largest limit" : "limit");
  }
  return plot.svg();
}

std::string decay_chart(const std::vector<Decay>& decays) {
  const auto drawable = [](double error) { return error > 0 && std::isfinite(error); };
  Axis across{0, 0, false, "pivots"};
  Axis up{-1, 0, true, "relative error"};
  for (const Decay& decay : decays) {
    for (const auto& [pivots, error] : decay.points) {
      if (!drawable(error)) continue;
      across.high = std::max(across.high, static_cast<double>(pivots));
      up.low = std::min(up.low, std::floor(std::log10(error)));
      up.high = std::max(up.high, std::ceil(std::log10(error)));
    }
  }
  if (across.high == 0) return "";

  Plot plot(across, up);
  for (std::size_t series = 0; series < decays.size(); ++series) {
    std::string points = fmt::format("{:.1f},{:.1f}", plot.x(0), plot.y(0));  // without a pivot the error is 1
    for (const auto& [pivots, error] : decays[series].points) {
      if (drawable(error))
        points += fmt::format(" {:.1f},{:.1f}", plot.x(static_cast<double>(pivots)), plot.y(std::log10(error)));
    }
    plot.add(fmt::format(R"(<polyline class="series{}" points="{}"/>)", series, points));
  }
  return plot.svg();
}

}  // namespace shoal::inspect
