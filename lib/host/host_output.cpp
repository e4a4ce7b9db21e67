#include "host/host_output.hpp"

#include <fstream>

namespace quartet::detail {

namespace {

struct file_position {
  std::string device;
  std::uint64_t inode;
  std::int64_t offset;
};

// Where Linux has mapped each address from, if that is a file.
std::array<std::optional<file_position>, 2> find_file_positions(const std::array<const void*, 2>& addresses) {
  std::array<std::optional<file_position>, 2> positions;
  std::ifstream mappings("/proc/self/maps");
  mappings.imbue(std::locale::classic());
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  char dash = 0;
  std::string permissions;
  for (file_position start{}; mappings >> std::hex >> begin >> dash >> end >> permissions >> start.offset >>
                              start.device >> std::dec >> start.inode;
       mappings.ignore(std::numeric_limits<std::streamsize>::max(), '\n'))
    for (std::size_t i = 0; i < addresses.size(); ++i)
      if (const auto address = reinterpret_cast<std::uintptr_t>(addresses[i]);
          start.inode != 0 && begin <= address && address < end)
        positions[i] = {start.device, start.inode, start.offset + static_cast<std::int64_t>(address - begin)};
  return positions;
}

}  // namespace

host_output::host_output(const extent& memory) : memory_(memory) {
  classify_overlap(reinterpret_cast<std::intptr_t>(memory.output) - reinterpret_cast<std::intptr_t>(memory.input));
}

void host_output::classify_overlap(std::int64_t output_offset) {
  const std::int64_t input_bytes = memory_.item_count * memory_.input_item_bytes;
  const std::int64_t output_end = output_offset + memory_.item_count * memory_.output_item_bytes;
  if (std::max<std::int64_t>(output_offset, 0) >= std::min(output_end, input_bytes)) return;
  overlap_ = output_offset <= 0 && output_end <= input_bytes ? overlap::trailing : overlap::leading;
  if (overlap_ == overlap::trailing) return;
  try {
    held_back_.reserve(static_cast<std::size_t>(output_end - output_offset));
  } catch (const std::bad_alloc&) {
    fail<out_of_memory>(
        "the output overlaps later items of the input, and the host has no room to hold its {} bytes until the end",
        output_end - output_offset);
  }
}

void host_output::detect_shared_file() {
  if (overlaps_input() || std::exchange(has_checked_files_, true)) return;
#ifdef __linux__
  const auto [input, output] = find_file_positions({memory_.input, memory_.output});
  if (input && output && input->device == output->device && input->inode == output->inode)
    classify_overlap(output->offset - input->offset);
#else
  overlap_ = overlap::trailing;
#endif
}

host_copy host_output::accept(const item_range& items, const void* staged) {
  std::int64_t end = items.end();
  if (overlaps_input() && end < memory_.item_count)
    end = overlap_ == overlap::trailing ? std::max(end - std::min(memory_.halo, end), written_count_) : written_count_;
  const std::int64_t item_bytes = memory_.output_item_bytes;
  const auto released_end = held_back_.begin() + (std::min(end, items.first) - written_count_) * item_bytes;
  std::copy(held_back_.begin(), released_end, get_address(written_count_));
  held_back_.erase(held_back_.begin(), released_end);
  written_count_ = end;
  if (staged == nullptr) return {};

  const auto* results = static_cast<const std::byte*>(staged);
  const std::int64_t direct_bytes = std::max<std::int64_t>(end - items.first, 0) * item_bytes;
  held_back_.insert(held_back_.end(), results + direct_bytes, results + items.count * item_bytes);
  return {get_address(items.first), results, direct_bytes};
}

}  // namespace quartet::detail
