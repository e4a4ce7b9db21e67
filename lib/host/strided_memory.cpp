#include "host/strided_memory.hpp"

#include <cstring>

namespace quartet::detail {

strided_memory::strided_memory(const void* first, const tensor& layout)
    : first_(static_cast<std::byte*>(const_cast<void*>(first))), run_bytes_(get_size(layout.type)) {
  for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
    const std::int64_t stride = layout.strides[axis] * get_size(layout.type);
    if (extents_.empty() && stride == run_bytes_) {
      run_bytes_ *= layout.shape[axis];
    } else if (layout.shape[axis] != 1) {
      extents_.push_back(layout.shape[axis]);
      byte_strides_.push_back(stride);
    }
  }
}

template <class Copy>
void strided_memory::for_each_run(std::int64_t position, std::int64_t bytes, const Copy& copy) const {
  dims index = extents_;
  std::int64_t offset = 0;
  std::int64_t run = position / run_bytes_;
  for (std::size_t axis = 0; axis < index.size(); run /= extents_[axis++]) {
    index[axis] = run % extents_[axis];
    offset += index[axis] * byte_strides_[axis];
  }
  for (std::int64_t done = 0, skipped = position % run_bytes_; done < bytes; skipped = 0) {
    const std::int64_t count = std::min(run_bytes_ - skipped, bytes - done);
    copy(first_ + offset + skipped, done, static_cast<std::size_t>(count));
    done += count;
    for (std::size_t axis = 0; axis < index.size(); index[axis++] = 0) {
      offset += byte_strides_[axis];
      if (++index[axis] < extents_[axis]) break;
      offset -= extents_[axis] * byte_strides_[axis];
    }
  }
}

void strided_memory::read(std::int64_t position, std::span<std::byte> part) const {
  for_each_run(position, std::ssize(part), [&](const std::byte* run, std::int64_t done, std::size_t bytes) {
    std::memcpy(part.data() + done, run, bytes);
  });
}

void strided_memory::write(std::int64_t position, std::span<const std::byte> part) const {
  for_each_run(position, std::ssize(part), [&](std::byte* run, std::int64_t done, std::size_t bytes) {
    std::memcpy(run, part.data() + done, bytes);
  });
}

}  // namespace quartet::detail
