// Chooses how a reduction is laid over work-items. Pure: sizes and the device's numbers in, parameters out.
#pragma once

#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

struct reduction_size {
  std::int64_t outputs;
  std::int64_t length;  ///< elements for each output
  std::int64_t extent;  ///< of the axis that the lanes lie along
  std::int64_t vector_width;
  std::int64_t accumulator_bytes;
  std::int64_t max_keyed_split_length = 0;  ///< elements for one group, above which it would need a slower accumulator
};

/// The parameters of rows.cl.
struct rows_plan {
  std::int64_t group_size, threads_per_output, split_count, split_length, group_count;
};

/// The parameters of columns.cl.
struct columns_plan {
  std::int64_t group_size, vector_width, vectors_per_item, vector_count, group_size_x, group_size_y, tile_count,
      split_count, split_length;
  bool may_regroup;
};

/// The parameters of narrow.cl.
struct narrow_plan {
  std::int64_t group_size, vector_width, threads_per_output, split_count, split_length;
};

/// The parameters of short_rows.cl.
struct short_rows_plan {
  std::int64_t group_size, tile_rows;
};

/// The parameters of combine_partials.cl.
struct combination_plan {
  std::int64_t group_size, threads_per_output;
};

/// How many groups should share each output, where `group_count` would run without splitting.
std::int64_t choose_split_count(const device_info& device, const reduction_size& size, std::int64_t group_count,
                                std::int64_t groups_per_compute_unit, std::int64_t max_count);

combination_plan plan_combination(const device_info& device, std::int64_t output_count, std::int64_t accumulator_bytes,
                                  std::int64_t split_count);

rows_plan plan_rows(const device_info& device, const reduction_size& size, std::int64_t unroll_factor);

/// Whether the whole reduction takes about as long as a few launches, so that waits count for more than bandwidth.
bool is_latency_bound(const device_info& device, std::int64_t elements);

/// `max_vectors_per_item` is above one where a work-item's outputs share their loads. Work over pairs is bound by
/// arithmetic, so there a work-item keeps them even where the outputs are too few to fill the device.
columns_plan plan_columns(const device_info& device, const reduction_size& size, std::int64_t unroll_factor,
                          std::int64_t max_vectors_per_item, bool is_over_pairs = false);

/// For dense rows of `value_bytes` an element. None if they are better read where they lie.
std::optional<short_rows_plan> plan_short_rows(const device_info& device, const reduction_size& size,
                                               std::int64_t columns, std::int64_t value_bytes);

/// For dense blocks of this many columns. None if columns.cl does as well.
std::optional<narrow_plan> plan_narrow(const device_info& device, const reduction_size& size, std::int64_t columns,
                                       std::int64_t unroll_factor);

}  // namespace quartet::detail
