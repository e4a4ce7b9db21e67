// The host's side of order_key.cl.
#pragma once

#include "runtime/launch/kernel_launch.hpp"

namespace quartet::detail {

inline void define_order_key(kernel_launch& kernel, dtype element_type, dtype key_type, bool is_maximum) {
  kernel.define_type("element_t", element_type);
  kernel.define_type("order_key_t", key_type);
  kernel.define("ELEMENT_BYTES", get_size(element_type));
  kernel.define("IS_FLOATING", !is_integer(element_type));
  kernel.define("IS_MAXIMUM", is_maximum);
}

}  // namespace quartet::detail
