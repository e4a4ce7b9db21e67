#include "fft/tile_source.hpp"

#include <map>

#include "fft/mixed_source.hpp"
#include "runtime/format.hpp"

namespace quartet::detail {
namespace {

constexpr std::int64_t bank_bytes = 128;

// The image of each bit under a map that is linear over exclusive or.
using bit_map = std::vector<std::uint32_t>;

// For each bit of a slot, the bit of the index that it holds. The registers' bits come first.
using slot_bits = std::vector<std::int64_t>;

bit_map compose(const slot_bits& slots, const bit_map& of_index) {
  bit_map result;
  for (const std::int64_t bit : slots) result.push_back(of_index[bit]);
  return result;
}

// Bits that move the same distance share one mask and shift.
std::string write_bit_expression(const bit_map& map) {
  std::map<int, std::uint32_t> masks;
  for (int from = 0; from < std::ssize(map); ++from)
    for (int to = 0; to < 32; ++to)
      if ((map[from] >> to & 1) != 0) masks[to - from] |= 1U << from;
  std::string terms = "0";
  for (const auto& [distance, mask] : masks)
    terms += fmt::format(" ^ (v & {}{}{}", mask, distance < 0 ? "u) >> " : "u) << ", std::abs(distance));
  return terms;
}

using phase_maps = std::vector<bit_map>;

std::string write_phase_function(const char* name, const std::vector<phase_maps>& transforms) {
  std::string choices;
  for (std::size_t transform = 0; transform < transforms.size(); ++transform)
    for (std::size_t phase = 0; phase < transforms[transform].size(); ++phase)
      append(choices, "transform == {} && phase == {} ? {}\n    : ", transform, phase,
             write_bit_expression(transforms[transform][phase]));
  return fmt::format("INLINE uint {}(int transform, int phase, uint v) {{\n  return {}0;\n}}\n", name, choices);
}

/// As the functions of tile.cl.
struct schedule_maps {
  std::vector<phase_maps> held, from, to;
  bit_map frequency_indices;
};

class tile_schedule {
 public:
  explicit tile_schedule(const fft_tile_plan& plan) : plan_(plan) {
    for (std::int64_t top = plan.x_bits + plan.y_bits; top > 0; top -= plan.point_bits) {
      slot_bits transformed;
      for (std::int64_t bit = std::max<std::int64_t>(top - plan.point_bits, 0); bit < top; ++bit)
        transformed.push_back(bit);
      phases_.push_back(assign_slots(transformed, plan.size.in));
    }
    if (plan.in_order && phases_.size() > 1) spread_over_banks(phases_.back());
    // The top bit of x tells a frequency from its mirror image.
    phases_.push_back(assign_slots(plan.size.untangles ? slot_bits{plan.x_bits - 1} : slot_bits{}, plan.size.out));
  }

  void append_maps(schedule_maps& maps) const {
    bit_map identity;
    for (std::int64_t bit = 0; bit < plan_.get_bit_count(); ++bit) identity.push_back(1U << bit);
    phase_maps& held = maps.held.emplace_back();
    phase_maps& from = maps.from.emplace_back();
    phase_maps& to = maps.to.emplace_back();
    bit_map local_indices;
    for (std::size_t phase = 0; phase < phases_.size(); ++phase) {
      held.push_back(compose(phases_[phase], identity));
      if (phase == 0) continue;
      const bool last = phase + 1 == phases_.size();
      const slot_bits writer = last ? to_frequency_bits(phases_[phase - 1]) : phases_[phase - 1];
      local_indices = last && plan_.in_order ? identity : map_local_indices(writer, phases_[phase]);
      from.push_back(compose(writer, local_indices));
      to.push_back(compose(phases_[phase], local_indices));
    }
    if (plan_.size.untangles) maps.frequency_indices = local_indices;
  }

 private:
  std::pair<std::int64_t, std::int64_t> get_bit_range(tile_axis axis) const {
    const std::array<std::int64_t, 4> starts{0, plan_.x_bits, plan_.x_bits + plan_.y_bits, plan_.get_bit_count()};
    return {starts[static_cast<std::size_t>(axis)], starts[static_cast<std::size_t>(axis) + 1]};
  }

  // Neighbouring work-items take neighbours in memory, and the registers that are left take the farthest bits.
  slot_bits assign_slots(slot_bits slots, const memory_order& order) const {
    slot_bits others;
    for (const tile_axis axis : order)
      for (auto [bit, end] = get_bit_range(axis); bit < end; ++bit)
        if (std::ranges::find(slots, bit) == slots.end()) others.push_back(bit);
    std::rotate(others.begin(), others.end() - (plan_.point_bits - std::ssize(slots)), others.end());
    slots.insert(slots.end(), others.begin(), others.end());
    return slots;
  }

  // The butterflies leave each axis in bit-reversed order.
  slot_bits to_frequency_bits(slot_bits slots) const {
    for (std::int64_t& bit : slots) {
      const auto [first, end] = get_bit_range(bit < plan_.x_bits ? tile_axis::x : tile_axis::y);
      if (bit < end) bit = first + end - 1 - bit;
    }
    return slots;
  }

  // Rows of odd length lie in all banks in turn, as a row's points do. So the lowest bits of either serve neighbours.
  void spread_over_banks(slot_bits& slots) const {
    auto next = slots.begin() + plan_.point_bits;
    for (std::int64_t low = 0; next != slots.end() && std::int64_t{1} << low < count_banks(); ++low) {
      const auto found = std::find_if(next, slots.end(), [&](std::int64_t bit) {
        const std::int64_t frequency = to_frequency_bits({bit})[0];
        return frequency - (frequency < plan_.x_bits ? 0 : plan_.x_bits) == low;
      });
      if (found != slots.end()) std::iter_swap(next++, found);
    }
  }

  std::int64_t count_banks() const {
    return bank_bytes * plan_.rounds / get_size(get_complex_type(plan_.size.precision));
  }

  // Neighbouring readers get neighbouring elements. Where neighbouring writers would then share a bank, each of their
  // bits also flips a bank's bit that none of them uses.
  bit_map map_local_indices(const slot_bits& writer, const slot_bits& reader) const {
    const std::int64_t item_bits = plan_.get_bit_count() - plan_.point_bits;
    bit_map local_indices(reader.size());
    for (std::int64_t slot = 0; slot < plan_.get_bit_count(); ++slot)
      local_indices[reader[slot]] = 1U << (slot < plan_.point_bits ? item_bits + slot : slot - plan_.point_bits);

    const auto first = writer.begin() + plan_.point_bits;
    const slot_bits neighbours(first, first + std::min(item_bits, get_log2(count_banks())));
    std::uint32_t used = 0;
    for (const std::int64_t bit : neighbours) used |= local_indices[bit];
    for (const std::int64_t bit : neighbours) {
      if (local_indices[bit] < count_banks()) continue;
      const std::uint32_t unused = 1U << std::countr_one(used);
      local_indices[bit] |= unused;
      used |= unused;
    }
    return local_indices;
  }

  const fft_tile_plan& plan_;
  std::vector<slot_bits> phases_;  ///< and last, the slots from which results are written
};

std::string write_schedule(generator_context& /*context*/, const fft_tile_list& tiles) {
  const fft_tile_plan& plan = tiles.back();
  schedule_maps maps;
  for (const fft_tile_plan& tile : tiles) tile_schedule(tile).append_maps(maps);
  const std::string functions = write_phase_function("get_point_index", maps.held) +
                                write_phase_function("get_write_index", maps.from) +
                                write_phase_function("get_read_index", maps.to) +
                                fmt::format("INLINE uint get_local_index(uint v) {{ return {}; }}\n",
                                            write_bit_expression(maps.frequency_indices));
  std::string roots;
  const std::int64_t count = std::int64_t{2} << plan.point_bits;
  for (std::int64_t k = 0; k < count / 2; ++k) roots += write_root(k, count, plan.size.precision);
  return fmt::format(
      "#define X_BITS {}\n#define Y_BITS {}\n#define BATCH_BITS {}\n#define POINT_BITS {}\n#define ROUNDS {}\n"
      "#define SPLIT {}\n#define IN_ORDER {}\nconstant complex_t ROOTS[] = {{{}}};\n{}",
      plan.x_bits, plan.y_bits, plan.batch_bits, plan.point_bits, plan.rounds, plan.split, plan.in_order, roots,
      functions);
}

}  // namespace

void add_tile_schedule(kernel_launch& kernel, const fft_tile_list& tiles) {
  kernel.generate<write_schedule>("schedule", tiles);
}

}  // namespace quartet::detail
