#include "filter/rank.hpp"

#include <map>

#include "runtime/format.hpp"

namespace quartet::detail {
namespace {

using tap_list = small_vector<std::int64_t, 32>;

// Writes a whole sort, and leaves it to the compiler to drop what the rank doesn't need. Each column of the window
// is sorted first, since the compiler then shares that between neighbouring outputs.
class network_writer {
 public:
  std::string write(const zyx& extents, const tap_list& taps, std::int64_t rank) {
    std::map<std::int64_t, std::vector<keys>> columns;
    for (const std::int64_t tap : taps)
      columns[tap % extents[2]].push_back(
          {define(fmt::format("read_tap(around, {}, {}, {})", tap / extents[2] / extents[1],
                              tap / extents[2] % extents[1], tap % extents[2]))});
    std::vector<keys> runs;
    runs.reserve(columns.size());
    for (const auto& column : columns) runs.push_back(merge_all(column.second));
    const keys sorted = merge_all(runs);
    return fmt::format(
        "INLINE void select_keys(const neighbours_t* around, tile_value_t* minimum, tile_value_t* selected) {{\n{}  "
        "*minimum "
        "= k{};\n  "
        "*selected = k{};\n}}\n",
        body_, sorted.front(), sorted[rank]);
  }

 private:
  using keys = std::vector<int>;

  int define(const std::string& value) {
    append(body_, "  const tile_value_t k{} = {};\n", count_, value);
    return count_++;
  }

  // Intel's CPU compiler crashes on a long network that uses `max`. Others turn this back into it.
  keys sort_pair(int a, int b) {
    return {define(fmt::format("min(k{}, k{})", a, b)),
            define(fmt::format("~min((tile_value_t)~k{}, (tile_value_t)~k{})", a, b))};
  }

  static keys take_alternate(const keys& run, std::size_t first) {
    keys result;
    for (std::size_t i = first; i < run.size(); i += 2) result.push_back(run[i]);
    return result;
  }

  // Batcher's odd-even merge, for runs of any lengths.
  keys merge(const keys& a, const keys& b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    if (a.size() + b.size() == 2) return sort_pair(a[0], b[0]);
    const keys evens = merge(take_alternate(a, 0), take_alternate(b, 0));
    const keys odds = merge(take_alternate(a, 1), take_alternate(b, 1));
    keys result{evens[0]};
    for (std::size_t i = 0; i < odds.size(); ++i)
      for (const int key : i + 1 < evens.size() ? sort_pair(odds[i], evens[i + 1]) : keys{odds[i]})
        result.push_back(key);
    if (evens.size() == odds.size() + 2) result.push_back(evens.back());
    return result;
  }

  keys merge_all(std::span<const keys> runs) {
    if (runs.size() == 1) return runs[0];
    const keys first = merge_all(runs.first(runs.size() / 2));
    return merge(first, merge_all(runs.subspan(runs.size() / 2)));
  }

  std::string body_;
  int count_ = 0;
};

std::string write_rank(generator_context& /*context*/, const zyx& extents, const tap_list& taps, std::int64_t rank) {
  return (taps.empty() ? "" : network_writer().write(extents, taps, rank)) + "#include \"filter/rank.cl\"";
}

}  // namespace

void add_rank_selection(operation_plan& plan, kernel_launch& kernel, const filter_descriptor& descriptor,
                        const arranged_footprint& taps, const zyx& extents) {
  const bool uses_network = descriptor.tap_count <= max_network_size;
  const bool reads_footprint = !descriptor.footprint.empty() && !uses_network;
  const std::int64_t window_size = count_elements(extents);
  tap_list network_taps;
  std::vector<std::byte> marks;
  for (std::int64_t i = 0; (uses_network || reads_footprint) && i < window_size; ++i) {
    const bool is_tap = taps.contains({i / extents[2] / extents[1], i / extents[2] % extents[1], i % extents[2]});
    if (uses_network && is_tap) network_taps.push_back(i);
    if (reads_footprint) marks.push_back(static_cast<std::byte>(is_tap));
  }
  kernel.define("NETWORK", uses_network);
  kernel.define("READS_FOOTPRINT", reads_footprint);
  kernel.require_index(window_size);
  kernel.generate<write_rank>("rank", extents, network_taps, descriptor.rank);
  if (reads_footprint) kernel.add_input("footprint", plan.add_upload(dtype::u8, {window_size}, std::move(marks)));
}

}  // namespace quartet::detail
