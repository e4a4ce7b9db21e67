// The work of a fused kernel, as a chain of stages. Each is element-wise work over one index space, and may end in
// filters, reductions or a transform, whose results the next stage has.
#pragma once

#include <boost/container/static_vector.hpp>

#include "filter/validate.hpp"
#include "reduce/accumulator.hpp"

namespace quartet::detail {

class fft_resources;

struct fused_store {
  tensor array;
  node_ptr values;
};

struct fused_reduction {
  accumulation accumulator;
  node_ptr values;
  std::int16_t first_field;  ///< in the kernel's result
  std::int32_t pass;         ///< above that of any reduction whose result it uses
};

struct fused_stage {
  dims shape;  ///< of each store, and what each expression broadcasts to
  small_vector<fused_store, 2> stores{};

  small_vector<fused_reduction, 2> reductions{};
  dims axes{};  ///< of the reductions. The next stage has the extent 1 along them

  std::vector<filter_descriptor> filters{};

  const fft_resources* transform = nullptr;
  node_ptr transformed_values{};

  bool reads_next_stage = false;       ///< a reduction's result is broadcast back over its row
  bool shares_function_value = false;  ///< a function's value has several consumers, which separate passes would repeat
};

using stage_list = boost::container::static_vector<fused_stage, 4>;

}  // namespace quartet::detail
