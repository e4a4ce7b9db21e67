#include "map/transpose_source.hpp"

#include <cmath>
#include <set>
#include <vector>

#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

namespace {

constexpr std::int64_t banks = 32;

// The runs lie one after another as they are read, with some padding. After every 2^`skew` elements, a vector is left
// free.
struct local_layout {
  dims strides;
  std::int64_t count = 1;
  std::int64_t skew;
  std::int64_t vector_width;

  local_layout(const transpose_plan& plan, std::int64_t padding, std::int64_t skew_bits)
      : strides(dims::filled(plan.tile.size(), 0)), skew(skew_bits), vector_width(plan.load_width) {
    for (const std::int64_t axis : plan.read.along) strides[axis] = std::exchange(count, count * plan.tile[axis]);
    // No vector may hold parts of two runs.
    const std::int64_t gap = plan.read_misaligned ? vector_width - 1 : 0;
    count += gap + (plan.read.across.empty() ? 0 : padding);
    for (std::size_t i = 0; i < plan.read.across.size(); ++i) {
      const std::int64_t axis = plan.read.across[i];
      strides[axis] = count + ((plan.read_phases[i] - count) & (vector_width - 1));
      count = strides[axis] * plan.tile[axis];
    }
    count = skew_index(round_up(count + gap, vector_width));
  }

  std::int64_t skew_index(std::int64_t local_index) const {
    return local_index + (skew > 0 ? (local_index >> skew) * vector_width : 0);
  }
};

// How many steps local memory takes to give a warp one value each, where they write vectors of `vector_width`.
double count_conflicts(const transpose_plan& plan, const local_layout& local_buffer, std::int64_t vector_width) {
  constexpr std::int64_t warps = 8;
  const std::int64_t word_bytes = std::max<std::int64_t>(plan.element_bytes, 4);
  const std::int64_t writers = banks * 4 / word_bytes;
  const std::int64_t vector_count = plan.get_own_run_length() / vector_width;
  std::int64_t steps = 0;
  for (std::int64_t warp = 0; warp < warps; ++warp) {
    std::vector<std::set<std::int64_t>> words(writers);
    for (std::int64_t item = warp * writers; item < (warp + 1) * writers; ++item) {
      // The kernel is not special to the runs' alignment, so this stands for any odd stride.
      const std::int64_t head =
          plan.write_misaligned ? item / vector_count * 11 % (plan.halo > 0 ? plan.boundary_alignment : vector_width)
                                : 0;
      std::int64_t local_index = 0;
      for (auto [axes, rest] : {std::pair(plan.write.along, head + item % vector_count * vector_width),
                                {plan.write.across, item / vector_count}})
        for (const std::int64_t axis : axes)
          local_index += std::exchange(rest, rest / plan.tile[axis]) % plan.tile[axis] * local_buffer.strides[axis];
      const std::int64_t word = local_buffer.skew_index(local_index) * plan.element_bytes / word_bytes;
      words[word % writers].insert(word);
    }
    steps += std::ssize(std::ranges::max(words, {}, &std::set<std::int64_t>::size));
  }
  return static_cast<double>(steps * banks) / static_cast<double>(warps * writers);
}

// A compute unit's cycles to write a warp's values. The counts of instructions are rough ones for NVIDIA's GPUs.
double estimate_cycles(const transpose_plan& plan, const local_layout& local_buffer, std::int64_t vector_width) {
  const double per_vector = plan.write.along.size() > 1 ? 20 : 12;
  const double instructions =
      per_vector / static_cast<double>(vector_width * plan.terms) + (local_buffer.skew > 0 ? 6 : 3);
  return std::hypot(instructions / 2.5, count_conflicts(plan, local_buffer, vector_width) + 1);
}

// Also gives the lanes of a store.
std::pair<local_layout, std::int64_t> choose_local_layout(const transpose_plan& plan, bool vectors) {
  const std::int64_t run = count_elements(select_entries(plan.tile, plan.read.along));
  // A CPU's cache holds few lines whose distance is a power of two.
  if (!vectors)
    return {{plan, run * plan.element_bytes % line_bytes == 0 ? line_bytes / 2 / plan.element_bytes : 0, 0}, 1};
  std::pair best(local_layout(plan, 0, 0), plan.max_store_width);
  double min_cycles = HUGE_VAL;
  for (const std::int64_t skew : {0, 12, 11, 10, 9, 8, 7, 6, 5})
    for (std::int64_t padding = 0; padding <= std::min(run / 4, line_bytes); padding += plan.load_width) {
      const local_layout local_buffer(plan, padding, skew);
      if ((skew > 0 && std::int64_t{1} << skew < 8 * plan.load_width) ||
          local_buffer.count > plan.local_buffer_capacity)
        break;
      for (std::int64_t vector_width = plan.max_store_width; vector_width >= plan.min_store_width; vector_width /= 2) {
        const double found = estimate_cycles(plan, local_buffer, vector_width);
        if (found > 0.97 * min_cycles) continue;
        min_cycles = found;
        best = {local_buffer, vector_width};
      }
    }
  return best;
}

std::string write_run_macros(const char* side, const tile_runs& runs, const dims& tile) {
  const auto list = [&](const char* name, const dims& axes) {
    std::string uses;
    for (const std::int64_t axis : axes) uses += fmt::format(" USE({})", axis);
    return fmt::format("#define {}{}_AXES(USE){}\n#define {}{} {}\n", side, name, uses, side, name,
                       count_elements(select_entries(tile, axes)));
  };
  return list("_INNER", remove_entry(runs.along, runs.along.size() - 1)) + list("_RUNS", runs.across) +
         fmt::format("#define {}_LAST {}\n#define {}_RUN {}\n", side, runs.along.back(), side,
                     count_elements(select_entries(tile, runs.along)));
}

}  // namespace

std::int64_t get_min_local_size(const transpose_plan& plan) { return local_layout(plan, 0, 0).count; }

std::string write_transpose_source(generator_context& /*context*/, const transpose_plan& plan, bool vectors) {
  const auto [local_buffer, vector_width] = choose_local_layout(plan, vectors);
  dims get_grid_axis = plan.grid_order;
  for (std::int64_t grid_axis = 0; grid_axis < std::ssize(get_grid_axis); ++grid_axis)
    get_grid_axis[plan.grid_order[grid_axis]] = grid_axis;
  return write_lookup_function("get_tile_extent", plan.tile) +
         write_lookup_function("get_local_stride", local_buffer.strides) +
         write_lookup_function("get_grid_axis", get_grid_axis) + write_run_macros("READ", plan.read, plan.tile) +
         write_run_macros("WRITE", plan.write, plan.tile) +
         fmt::format(
             "#define SKEW {}\n#define LOCAL_BUFFER_SIZE {}\n#define OUTPUT_WIDTH {}\n#define TERM_COUNT {}\n"
             "#define READ_MISALIGNED {}\n#define OUT_MISALIGNED {}\n#define BOUNDARY_ALIGNMENT {}\n#define HALO {}\n",
             local_buffer.skew, local_buffer.count, vector_width, plan.terms, plan.read_misaligned,
             plan.write_misaligned, plan.boundary_alignment, plan.halo);
}

}  // namespace quartet::detail
