// Filters and labels on the host, as references.
#pragma once

#include "workloads/data.hpp"

namespace bench {

// The element at these offsets from `voxel`, with the boundary `reflect`.
inline i64 find_neighbour(const q::dims& shape, i64 voxel, const q::dims& offsets) {
  i64 result = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const i64 stride = std::accumulate(shape.begin() + axis + 1, shape.end(), i64{1}, std::multiplies{});
    const i64 i = voxel / stride % shape[axis] + offsets[axis];
    result += stride * (i < 0 ? -i - 1 : i >= shape[axis] ? 2 * shape[axis] - 1 - i : i);
  }
  return result;
}

inline i64 get_squared_norm(const q::dims& offsets) {
  return std::inner_product(offsets.begin(), offsets.end(), offsets.begin(), i64{0});
}

// Those of a cube, in row-major order.
inline std::vector<q::dims> list_offsets(std::size_t rank, i64 radius) {
  std::vector<q::dims> list(1);
  for (std::size_t axis = 0; axis < rank; ++axis)
    for (const q::dims& outer : std::exchange(list, {}))
      for (i64 offset = -radius; offset <= radius; ++offset) list.emplace_back(outer).push_back(offset);
  return list;
}

// Returns the footprint and its offsets.
inline auto make_ball(const q::context& ctx, std::size_t rank, i64 radius) {
  std::vector<q::dims> offsets = list_offsets(rank, radius);
  const auto is_outside = [&](const q::dims& each) { return get_squared_norm(each) > radius * radius; };
  std::vector<std::uint8_t> marks;
  std::ranges::transform(offsets, std::back_inserter(marks), std::not_fn(is_outside));
  std::erase_if(offsets, is_outside);
  return std::pair(q::upload(ctx, marks, q::dims::filled(rank, 2 * radius + 1)), offsets);
}

template <class GetValue>
std::vector<double> read_window(const q::dims& shape, i64 voxel, const std::vector<q::dims>& offsets,
                                const GetValue& get_value) {
  std::vector<double> values;
  values.reserve(offsets.size());
  for (const q::dims& each : offsets) values.push_back(get_value(find_neighbour(shape, voxel, each)));
  return values;
}

template <class GetValue>
double compute_gaussian(const q::dims& shape, i64 voxel, double sigma, const GetValue& get_value) {
  double sum = 0, total = 0;
  for (const q::dims& offsets : list_offsets(shape.size(), std::llround(4 * sigma))) {
    const double weight = std::exp(-static_cast<double>(get_squared_norm(offsets)) / (2 * sigma * sigma));
    sum += weight * get_value(find_neighbour(shape, voxel, offsets));
    total += weight;
  }
  return sum / total;
}

inline double get_first_uniform(i64 i) { return get_uniform(i, 1); }

// By a flood fill, for connectivity 1.
inline std::vector<int> label_on_host(const std::vector<std::uint8_t>& mask, const q::dims& shape) {
  std::vector<q::dims> neighbours = list_offsets(shape.size(), 1);
  std::erase_if(neighbours, [](const q::dims& each) { return get_squared_norm(each) != 1; });
  std::vector<int> labels(mask.size());
  for (int seed = 0, count = 0; seed < std::ssize(mask); ++seed) {
    if (mask[seed] == 0 || labels[seed] != 0) continue;
    labels[seed] = ++count;
    for (std::vector<i64> pending{seed}; !pending.empty();) {
      const i64 voxel = pending.back();
      pending.pop_back();
      for (const q::dims& offsets : neighbours)
        if (const i64 next = find_neighbour(shape, voxel, offsets);
            mask[next] != 0 && std::exchange(labels[next], count) == 0)
          pending.push_back(next);
    }
  }
  return labels;
}

}  // namespace bench
