// `fftconvolve` and `fftcorrelate`: overlap-save, as a few other operations under `fuse`.
#include <quartet/detail/shapes.hpp>

#include "filter/fft_blocks.hpp"
#include "graph/access_scope.hpp"
#include "graph/destination.hpp"
#include "graph/views.hpp"
#include "map/enqueue.hpp"
#include "quartet/spectral.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {
namespace {

// Blocks overlap, and each takes about three temporaries. So larger inputs are filtered in this many slabs.
constexpr std::int64_t min_slab_element_count = 1 << 22;
constexpr std::int64_t max_slab_count = 4;

class block_filter {
 public:
  /// `input` and `kernel` have one floating type. The kernel is convolved with.
  block_filter(node_ptr input, const node_ptr& kernel, window box, const dims& shape)
      : input_(std::move(input)),
        box_(std::move(box)),
        axes_(box_.list_filtered_axes()),
        lengths_(choose_block_lengths(get_device_info(*input_->owner), box_, shape)),
        hops_(dims::filled(shape.size(), 1)) {
    for (std::size_t i = 0; i < axes_.size(); ++i) hops_[axes_[i]] = lengths_[i] - box_.extents[axes_[i]] + 1;
    response_ = make_array_node(fourier(get_forward_kind(), kernel, 0, {.axes = axes_, .shape = lengths_}));
  }

  void write(const tensor& result) const {
    dims after = result.shape;
    dims counts = result.shape;
    for (std::size_t axis = 0; axis < after.size(); ++axis) {
      counts[axis] = ceil_div(result.shape[axis], hops_[axis]);
      after[axis] = counts[axis] * hops_[axis] + box_.extents[axis] - 1 - box_.left[axis] - input_->shape[axis];
    }
    node_ptr padded = input_;
    for (const std::int64_t axis : axes_) {
      pad_options options{box_.boundaries[axis] == boundary::valid ? boundary::constant : box_.boundaries[axis]};
      if (options.boundary == boundary::constant) options.value.untyped = box_.get_outside_value(input_->type);
      // Axes with one boundary are padded together, by one gather.
      dims leading = dims::filled(after.size(), 0), trailing = leading;
      for (const std::int64_t other : axes_) {
        if (box_.boundaries[other] != box_.boundaries[axis] || padded->shape[other] != input_->shape[other]) continue;
        leading[other] = box_.left[other];
        trailing[other] = after[other];
      }
      padded = pad(padded, leading, trailing, options);
    }

    const std::int64_t axis = std::ranges::max_element(counts) - counts.begin();
    const std::int64_t slab_count =
        std::clamp<std::int64_t>(count_elements(result.shape) / min_slab_element_count, 1, max_slab_count);
    const std::int64_t step = ceil_div(counts[axis], slab_count) * hops_[axis];
    const bool has_channels = !axes_.contains(axis) && response_->shape[axis] > 1;
    for (std::int64_t first = 0; first < result.shape[axis]; first += step)
      write_slab(slice(padded, axis, first, first + step + box_.extents[axis] - 1, 1),
                 has_channels ? slice(response_, axis, first, first + step, 1) : response_,
                 slice(result, axis, first, first + step, 1));
  }

 private:
  fft_kind get_forward_kind() const { return is_complex(input_->type) ? fft_kind::forward : fft_kind::real_forward; }

  // The axes that count blocks come first.
  void write_slab(const node_ptr& padded, const node_ptr& response, const tensor& result) const {
    dims split_axes;
    dims whole_shape = result.shape;
    for (const std::int64_t axis : axes_) {
      whole_shape[axis] = round_up(result.shape[axis], hops_[axis]);
      if (whole_shape[axis] > hops_[axis]) split_axes.push_back(axis);
    }
    const node_ptr blocks = apply_view(padded, padded->shape, [&](const tensor& operand) {
      tensor view{operand.data, operand.type, {}, {}, operand.offset};
      for (const std::int64_t axis : split_axes) {
        view.shape.push_back(whole_shape[axis] / hops_[axis]);
        view.strides.push_back(operand.strides[axis] * hops_[axis]);
      }
      for (std::size_t axis = 0; axis < operand.shape.size(); ++axis) {
        view.shape.push_back(box_.extents[axis] > 1 ? hops_[axis] + box_.extents[axis] - 1 : operand.shape[axis]);
        view.strides.push_back(operand.strides[axis]);
      }
      return view;
    });

    fft_options options{axes_};
    for (std::int64_t& axis : options.axes) axis += std::ssize(split_axes);
    const node_ptr spectra = make_array_node(fourier(get_forward_kind(), blocks, 0, options));
    tensor values =
        fourier(is_complex(input_->type) ? fft_kind::inverse : fft_kind::real_inverse,
                make_operator_node("multiply", spectra->type, {spectra, response}), lengths_.back(), options);
    // The first results of each block have wrapped around.
    for (std::size_t i = 0; i < axes_.size(); ++i)
      values = slice(values, options.axes[i], box_.extents[axes_[i]] - 1, {}, 1);

    dims order;
    for (const std::int64_t axis : list_axes(result.shape.size())) {
      if (split_axes.contains(axis)) order.push_back(std::ranges::find(split_axes, axis) - split_axes.begin());
      order.push_back(axis + std::ssize(split_axes));
    }
    node_ptr joined = reshape(make_array_node(transpose(values, order)), whole_shape);
    for (const std::int64_t axis : axes_) joined = slice(joined, axis, 0, result.shape[axis], 1);
    assign(result, joined);
  }

  node_ptr input_;
  window box_;
  dims axes_, lengths_;
  dims hops_;  ///< the results of a block, along every axis
  node_ptr response_;
};

}  // namespace

tensor filter_by_fft(const node_ptr& input, const node_ptr& weights, bool is_flipped, const filter_options& options) {
  const operation scope(is_flipped ? "fftconvolve" : "fftcorrelate");
  const auto [box, channel_axis, weight_access] = make_weighted_window(input, weights, is_flipped, options);
  const runtime_ptr& owner = input->owner;
  const dims shape = box.get_output_shape(input->shape);
  const dtype result_type = get_floating_type(get_common_type(input->type, weights->type));
  const dtype type = get_working_type(result_type, options.out.get_type());
  check_output(owner, result_type, shape, options.out);
  box.get_outside_value(type);

  // A stream sees one filter, not the blocks.
  access_scope access(*owner);
  access.record_read(input, box.get_access());
  access.record_read(weights, weight_access);
  if (count_elements(shape) == 0)
    return access.record_write(deliver(allocate(owner, type, shape), result_type, options.out), options.out);

  const node_ptr values = make_cast_node(input, type);
  node_ptr kernel = make_cast_node(weights, type);
  // As in SciPy, a correlation conjugates its weights.
  if (!is_flipped) kernel = make_operator_node("conj", type, {kernel});
  for (const std::int64_t axis : is_flipped ? dims{} : box.list_filtered_axes())
    kernel = slice(kernel, axis, {}, {}, -1);
  const tensor returned = context(owner).fuse([&, &box = box] {
    const tensor result = declare_array(owner, type, shape);
    if (box.list_filtered_axes().empty())
      assign(result, make_operator_node("multiply", type, {values, kernel}));
    else
      block_filter(values, kernel, box, shape).write(result);
    return deliver(result, result_type, options.out);
  });
  return access.record_write(returned, options.out);
}

}  // namespace quartet::detail
