// A stream's output in host memory, which may overlap its input. No result is written over input that is still needed.
#pragma once

#include <vector>

#include "host/slab.hpp"
#include "host/transfers.hpp"

namespace quartet::detail {

class host_output {
 public:
  struct extent {
    const std::byte* input;
    std::int64_t input_item_bytes;
    std::byte* output;
    std::int64_t output_item_bytes;
    std::int64_t item_count;
    std::int64_t halo;
  };

  explicit host_output(const extent& memory);

  /// Also looks for two mappings of one file, which takes as long as a small stream. Call it before a write that may
  /// precede a read.
  void detect_shared_file();
  bool overlaps_input() const { return overlap_ != overlap::none; }

  std::byte* get_address(std::int64_t item) const { return memory_.output + item * memory_.output_item_bytes; }

  /// Takes the next items' results, from `staged` unless that is null and they are in place already. Some may be held
  /// back. The caller must run the copy that is returned.
  host_copy accept(const item_range& items, const void* staged);

  std::int64_t get_written_count() const { return written_count_; }

 private:
  enum class overlap {
    none,
    trailing,  ///< an item's result covers no later item's input
    leading,   ///< all results are held back until the end
  };

  void classify_overlap(std::int64_t output_offset);

  extent memory_;
  overlap overlap_ = overlap::none;
  bool has_checked_files_ = false;
  std::int64_t written_count_ = 0;
  std::vector<std::byte> held_back_;
};

}  // namespace quartet::detail
