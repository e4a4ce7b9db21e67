// Finds the size from which a device beats a plain loop.
#include "commands/commands.hpp"
#include "harness/plot.hpp"
#include "harness/report.hpp"
#include "harness/selection.hpp"
#include "workloads/data.hpp"

namespace bench {

namespace {

struct swept_job {
  workload (*make)(const std::string&, const q::dims&);
  q::dims (*shape_of)(i64 elements);
};

const std::map<std::string, swept_job> swept_jobs{
    {"roots", {make_custom_roots, [](i64 n) { return q::dims{n}; }}},
    {"argmin", {make_custom_argmin, [](i64 n) { return q::dims::filled(2, get_side(n, 2)); }}},
    {"fft",
     {make_custom_fft,
      [](i64 n) {
        return q::dims{n / 1000, 32, 32};
      }}},
    {"minimum", {make_custom_minimum, [](i64 n) { return q::dims::filled(3, get_side(n, 3)); }}}};

// The first size of those from which `device` is always the faster.
std::string find_break_even(const curve& loop, const curve& device) {
  std::size_t first = loop.points.size();
  while (first > 0 && device.points[first - 1].second < loop.points[first - 1].second) --first;
  if (loop.points.size() == 1) return first == 0 ? "beats the loop" : "loses to the loop";
  if (first == loop.points.size()) return "never beats the loop";
  return fmt::format("beats the loop from {:.0f} elements", loop.points[first].first);
}

}  // namespace

int run_sweep(const arguments& given) {
  const auto found = swept_jobs.find(given.job);
  if (found == swept_jobs.end())
    throw std::invalid_argument("the job \"" + given.job + "\" is not roots, argmin, fft or minimum");
  const auto make = found->second.make;
  const auto shape_of = found->second.shape_of;
  std::vector<q::dims> shapes;
  for (i64 elements = 1000; given.shape.empty() && elements <= 70'000'000; elements *= 4)
    shapes.push_back(shape_of(elements));
  if (!given.shape.empty()) shapes.push_back(parse_shape(given.shape));
  const std::string title = fmt::format("{}, {}", given.job, given.type);
  make(given.type, shapes.front());

  bench_device timer(select_device(given), {.tunings = {given.tunings.front()}, .baselines = true, .phases = true});
  const std::string device = timer.context().device().name();
  const auto timed = [&](const q::dims& shape) {
    workload work = make(given.type, shape);
    work.id += '/' + fmt::format("{}", fmt::join(shape, "x"));
    return timer.measure(work).front();
  };
  print_line(fmt::format("{} on {}\n{:<24}{:>12}{:>12}{:>16}", title, device, "shape", "plain loop", "device",
                         "with transfer"));
  std::vector<curve> curves{{"plain loop", {}}, {"device", {}}, {"with transfer", {}}};
  results rows;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    show_progress(i, shapes.size(), format_shape(shapes[i]));
    const result& row = rows.emplace_back(timed(shapes[i]));
    if (!row.is_measured()) {
      print_result(row);
      continue;
    }
    const std::array costs{row.baselines.at(plain_loop), row.wall_us, row.wall_us + row.phases.at("transfer")};
    for (std::size_t k = 0; k < costs.size(); ++k) curves[k].points.emplace_back(count_elements(shapes[i]), costs[k]);
    print_line(fmt::format("{:<24}{:>12}{:>12}{:>16}", format_shape(shapes[i]), format_duration(costs[0]),
                           format_duration(costs[1]), format_duration(costs[2])));
  }

  if (!curves[0].points.empty()) {
    print_line(fmt::format("\nThe device {}. With the transfer it {}.", find_break_even(curves[0], curves[1]),
                           find_break_even(curves[0], curves[2])));
    const double minimum = (given.shape.empty() ? rows.front() : timed(shape_of(1000))).wall_us;
    const auto [elements, loop] = curves[0].points[curves[0].points.size() / 4];
    print_line(fmt::format("However small, a call takes about {}: in that time the loop does {:.0f} elements.",
                           format_duration(minimum), minimum / loop * elements));
  }
  if (!given.json.empty()) write_file(given.json, to_json_text(rows));
  if (!given.plot.empty()) write_file(given.plot, plot_curves(title + " on " + device, curves));
  return std::ranges::all_of(rows, &std::string::empty, &result::error) ? 0 : 1;
}

}  // namespace bench
