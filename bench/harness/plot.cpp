#include "harness/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <cmath>

#include "harness/report.hpp"

namespace bench {

namespace {

constexpr double picture_width = 820;
constexpr std::array colours{"#777777", "#1f6fb5", "#d1701c"};

// Maps a range of positive values onto pixels.
struct log_axis {
  double low, high, from, to;

  double operator()(double value) const { return from + (to - from) * std::log(value / low) / std::log(high / low); }
};

// A time of zero has no position on a logarithmic axis.
bool is_plottable(double value) { return value > 1e-100 && value < 1e100; }

std::string draw_label(double x, double y, const char* anchor, const std::string& words,
                       const char* colour = "#222222") {
  return fmt::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}' fill='{}'>{}</text>\n", x, y, anchor, colour,
                     boost::property_tree::xml_parser::encode_char_entities(words));
}

std::string draw_rule(double x1, double y1, double x2, double y2, const char* colour = "#dddddd") {
  return fmt::format("<path d='M{:.0f} {:.0f}L{:.0f} {:.0f}' stroke='{}'/>\n", x1, y1, x2, y2, colour);
}

std::string write_svg(double height, const std::string& title, const std::string& body) {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' font-family='sans-serif' "
      "font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{2}{3}</svg>\n",
      picture_width, height, draw_label(picture_width / 2, 20, "middle", title), body);
}

}  // namespace

std::string plot_ratios(const results& rows) {
  struct bar {
    std::string id, peer;
    double ratio;
  };
  std::vector<bar> bars;
  log_axis x{0.5, 4, 190, picture_width - 190};
  for (const result& row : rows) {
    if (!row.is_measured() || row.baselines.empty()) continue;
    const auto& [peer, time] = *std::ranges::min_element(row.baselines, {}, &times::value_type::second);
    const double ratio = bars.emplace_back(bar{row.id, peer, time / row.get_time()}).ratio;
    if (!is_plottable(ratio)) continue;
    x.low = std::min(x.low, std::exp2(std::floor(std::log2(ratio))));
    x.high = std::max(x.high, std::exp2(std::ceil(std::log2(ratio))));
  }
  if (bars.empty()) throw std::runtime_error("there is nothing to plot: no workload has a baseline");

  const double bottom = 40 + 17 * static_cast<double>(bars.size());
  std::string body;
  for (int power = std::ilogb(x.low); power <= std::ilogb(x.high); ++power) {
    const double tick = x(std::exp2(power));
    body += draw_rule(tick, 34, tick, bottom, power == 0 ? "#222222" : "#dddddd") +
            draw_label(tick, bottom + 16, "middle", fmt::format("{:g}x", std::exp2(power)));
  }
  double y = 40;
  for (const auto& [id, peer, ratio] : bars) {
    body += draw_label(x.from - 8, y + 10, "end", id) +
            draw_label(x.to + 8, y + 10, "start",
                       is_plottable(ratio) ? fmt::format("{:.2f}x {}", ratio, peer) : "no ratio to " + peer);
    if (is_plottable(ratio))
      body += fmt::format("<rect x='{:.1f}' y='{}' width='{:.1f}' height='12' fill='{}'/>\n", std::min(x(1), x(ratio)),
                          y, std::abs(x(ratio) - x(1)), colours[ratio >= 1 ? 1 : 2]);
    y += 17;
  }
  return write_svg(bottom + 26, "quartet's speed over the fastest other, on " + rows.front().device, body);
}

std::string plot_curves(const std::string& title, const std::vector<curve>& curves) {
  log_axis x{HUGE_VAL, 0, 80, picture_width - 170};
  log_axis y{HUGE_VAL, 0, 400, 40};
  const auto widen = [](log_axis& axis, double value) {
    axis.low = std::min(axis.low, std::pow(10, std::floor(std::log10(value))));
    axis.high = std::max(axis.high, std::pow(10, std::floor(std::log10(value)) + 1));
  };
  for (const curve& each : curves) {
    for (const auto& [elements, time] : each.points) {
      if (!is_plottable(elements) || !is_plottable(time)) continue;
      widen(x, elements);
      widen(y, time);
    }
  }
  if (x.high == 0) throw std::runtime_error("there is nothing to plot: no size was measured");

  std::string body = draw_label((x.from + x.to) / 2, y.from + 38, "middle", "elements");
  for (auto power = std::lround(std::log10(x.low)); power <= std::lround(std::log10(x.high)); ++power) {
    const double tick = x(std::pow(10, power));
    body += draw_rule(tick, y.to, tick, y.from) + draw_label(tick, y.from + 18, "middle", fmt::format("1e{}", power));
  }
  for (auto power = std::lround(std::log10(y.low)); power <= std::lround(std::log10(y.high)); ++power) {
    const double tick = y(std::pow(10, power));
    body += draw_rule(x.from, tick, x.to, tick) +
            draw_label(x.from - 8, tick + 4, "end", format_duration(std::pow(10, power)));
  }
  for (std::size_t i = 0; i < curves.size(); ++i) {
    const char* colour = colours[i % colours.size()];
    std::string points;
    for (const auto& [elements, time] : curves[i].points) {
      if (!is_plottable(elements) || !is_plottable(time)) continue;
      points += fmt::format("{:.1f},{:.1f} ", x(elements), y(time));
      body += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'/>\n", x(elements), y(time), colour);
    }
    body += fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='2'/>\n", points, colour) +
            draw_label(x.to + 12, y.to + 12 + 18 * static_cast<double>(i), "start", curves[i].name, colour);
  }
  return write_svg(450, title, body);
}

}  // namespace bench
