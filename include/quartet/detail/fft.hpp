// The untyped Fourier transforms. Not part of the interface.
#pragma once

#include <memory>
#include <quartet/detail/node.hpp>
#include <quartet/detail/options.hpp>

namespace quartet {

/// Which direction is divided by the number of points, as in NumPy; `ortho` divides both by its root.
enum class norm { backward, ortho, forward };

/// Every engine takes every length: what it can't do in one go is built from what it can.
enum class fft_engine {
  automatic,
  clfft,
  vkfft,
  on_chip,  ///< quartet's own kernels, which take a small image or a line through memory once
};

struct fft_options {
  dims axes{};  ///< none means the last, or the last few of `shape`. A real transform halves the last one listed.
  quartet::norm norm = norm::backward;
  fft_engine engine = fft_engine::automatic;
  detail::output out{};  ///< may overlap the input; a plan takes its output when it is called
  dims shape{};  ///< a length for each of the axes, to which the input is cropped or padded with zeros; -1 is its own
};

/// Whether this build of quartet has the engine.
QUARTET_API bool has_engine(fft_engine engine);

namespace detail {

enum class fft_kind { forward, inverse, real_forward, real_inverse };

class fft_resources;

class fourier_plan {
 public:
  /// `precision` is `float` or `double`, and `length` the real length of a `real_inverse`.
  QUARTET_API fourier_plan(const runtime_ptr& owner, fft_kind kind, dtype precision, const dims& input_shape,
                           std::int64_t length, const fft_options& options);

  QUARTET_API tensor operator()(const node_ptr& input, const output& out) const;

  QUARTET_API fft_engine engine() const;
  const dims& input_shape() const { return input_shape_; }
  const dims& output_shape() const { return output_shape_; }

 private:
  const fft_resources& get_resources() const;

  runtime_ptr owner_;
  fft_kind kind_;
  dims input_shape_;
  dims output_shape_;
  std::shared_ptr<const fft_resources> resources_;
};

QUARTET_API tensor fourier(fft_kind kind, const node_ptr& input, std::int64_t length, const fft_options& options);

}  // namespace detail
}  // namespace quartet
