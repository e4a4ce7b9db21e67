// Chooses which of an array's axes a filter's kernel takes as z, y and x.
#pragma once

#include "codegen/epilogue.hpp"
#include "filter/pass.hpp"

namespace quartet::detail {

/// The array's axes behind a kernel's z, y and x, where those are filtered.
using zyx_axes = std::array<std::optional<std::size_t>, 3>;

class filter_layout {
 public:
  filter_layout(const program& input, const filter& pass, const epilogue& stored);

  const dims& get_weight_strides() const { return space.rows[space.output_row + 1].strides; }

  /// The array's axis behind one of the layout's, if it is filtered or the channel axis.
  std::optional<std::size_t> find_source_axis(std::size_t axis) const {
    const std::int64_t mark = space.rows.back().strides[axis];
    return mark == 0 ? std::nullopt : std::optional<std::size_t>(mark - 1);
  }
  bool is_channel(std::size_t axis) const { return pass_.channel_axis && find_source_axis(axis) == pass_.channel_axis; }
  std::int64_t get_window_extent(std::size_t axis) const {
    return find_source_axis(axis) ? pass_.box.extents[*find_source_axis(axis)] : 1;
  }

  /// The input's, as batch axes and then z, y and x. It has two extra rows: the weights, and one that
  /// tells the filtered axes and the channel axis apart, so that they merge with no others.
  layout space;
  layout outputs;  ///< the same with the output's extents
  std::size_t z_axis = 0;

 private:
  void choose_zyx(const dims& out_shape, std::int64_t shortest_row, std::int64_t kept_count);

  const filter& pass_;
};

}  // namespace quartet::detail
