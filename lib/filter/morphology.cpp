// Openings, closings and top-hats, as a minimum and a maximum under `fuse`.
#include <quartet/detail/operators.hpp>

#include "filter/enqueue.hpp"
#include "map/enqueue.hpp"
#include "quartet/morphology.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

tensor filter_morphology(const node_ptr& input, const window_argument& window, bool is_closing, bool is_tophat,
                         const filter_options& options) {
  const operation scope(is_tophat ? (is_closing ? "black_tophat" : "white_tophat")
                                  : (is_closing ? "grey_closing" : "grey_opening"));
  const footprint taps = read_footprint(input, window);
  const auto box = make_unweighted_window(input->shape, taps.extents, options);
  filter_options erosion = options;
  erosion.out = {};

  // A dilation's window is the erosion's, reversed about the output.
  footprint reversed = taps;
  std::ranges::reverse(reversed.marks);
  filter_options dilation = erosion;
  dilation.origin = box.centre;
  for (std::size_t axis = 0; axis < box.centre.size(); ++axis)
    dilation.origin[axis] = (box.extents[axis] - 1) / 2 - box.centre[axis];

  return run_composite(input->owner, input->type, options.out, [&](dtype type) {
    node_ptr values = input, original = input;
    for (const bool dilates : {is_closing, !is_closing})
      values = make_array_node(dilates ? run_rank_filter(values, -1, reversed, dilation)
                                       : run_rank_filter(values, 0, taps, erosion));
    if (!is_tophat) return make_cast_node(values, type);
    for (const std::int64_t axis : box.list_filtered_axes())
      if (box.boundaries[axis] == boundary::valid)
        original = slice(original, axis, box.extents[axis] - 1, 1 - box.extents[axis], 1);
    if (is_closing) std::swap(original, values);
    if (input->type == dtype::boolean) return make_cast_node(compare(comparison::not_equal, original, values), type);
    // Integers wrap in the result's type, as in SciPy.
    const dtype wide = promote(is_integer(input->type) ? input->type : type);
    const node_ptr difference =
        make_operator_node("subtract", wide, {make_cast_node(original, wide), make_cast_node(values, wide)});
    return make_cast_node(is_integer(input->type) ? make_cast_node(difference, input->type) : difference, type);
  });
}

}  // namespace quartet::detail
