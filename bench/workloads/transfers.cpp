// Copies between the host and the device, alone and in a loop of frames.
#include <span>

#include "workloads/data.hpp"

namespace bench {
namespace {

using floats = q::array<float>;

struct host_memory {
  host_memory(const q::context& ctx, i64 count) : pinned(q::pinned<float>(ctx, count)), ordinary(count) {
    for (i64 i = 0; i < count; ++i) pinned[i] = ordinary[i] = get_noise<float>(i);
  }

  std::span<float> get(bool is_pinned) { return is_pinned ? std::span<float>(pinned) : std::span(ordinary); }

  q::pinned_range<float> pinned;
  std::vector<float> ordinary;
};

void check_noise(std::span<const float> values) {
  for (i64 i = 0; i < std::ssize(values); ++i)
    if (values[i] != get_noise<float>(i)) throw std::runtime_error(fmt::format("wrong result: element {}", i));
}

enum class copy_call { upload, copy_from, copy_to, to_vector };

workload make_copy_workload(const std::string& name, copy_call call, i64 count) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto host = std::make_shared<host_memory>(ctx, count);
    const bool is_read = call == copy_call::copy_to || call == copy_call::to_vector;
    const floats x = is_read ? make_noise<float>(ctx, {count}) : q::full(ctx, {count}, 0.F);
    const auto run = [=](bool is_pinned, bool is_checked) {
      const std::span<float> memory = host->get(is_pinned);
      if (is_checked && is_read) std::ranges::fill(memory, 0);
      if (call == copy_call::copy_from) x.copy_from(memory);
      if (call == copy_call::copy_to || (is_read && is_pinned)) x.copy_to(memory);
      const floats result = call == copy_call::upload ? q::upload(ctx, memory) : x;
      const bool makes_vector = call == copy_call::to_vector ? !is_pinned : is_checked && !is_read;
      const std::vector<float> values = makes_vector ? result.to_vector() : std::vector<float>();
      if (is_checked) check_noise(makes_vector ? std::span<const float>(values) : memory);
      return get_bytes(x);
    };
    job result{[=] { run(false, false); }, [=] { return run(false, true); }};
    result.baselines = {{"pinned", [=] { return [=] { run(true, false); }; }}};
    if (call == copy_call::to_vector)
      result.baselines.push_back({"allocation", [=] { return [=] { host->ordinary = std::vector<float>(count); }; }});
    return {result};
  };
  return {"transfer/" + name, fmt::format("{} floats in ordinary memory", count), prepare, timing::wall};
}

// Each frame is uploaded, smoothed and downloaded. The baselines are the loop's copies alone, and its kernels alone.
workload make_frames_workload(const std::string& name, bool is_pinned) {
  constexpr i64 frame_count = 32, depth = 4, rows = 1080, columns = 1920, size = rows * columns;
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto inputs = std::make_shared<host_memory>(ctx, depth * size),
               outputs = std::make_shared<host_memory>(*inputs);
    outputs->pinned = q::pinned<float>(ctx, depth * size);
    std::vector<floats> arrays;
    for (i64 i = 0; i < 2 * depth; ++i) arrays.push_back(q::full(ctx, {rows, columns}, 0.F));
    const auto run = [=](bool copies, bool computes) {
      std::array<q::transfer, 2 * depth> transfers;
      for (i64 frame = 0; frame < frame_count; ++frame) {
        const i64 slot = frame % depth;
        transfers[depth + slot].wait();
        if (copies) transfers[slot] = arrays[slot].copy_from_async(inputs->get(is_pinned).subspan(slot * size, size));
        if (computes) q::uniform_filter(arrays[slot], 3, {.out = arrays[depth + slot]});
        if (copies)
          transfers[depth + slot] =
              arrays[depth + slot].copy_to_async(outputs->get(is_pinned).subspan(slot * size, size));
      }
      ctx.finish();
    };
    const auto check = [=] {
      run(true, true);
      const i64 centre = (depth - 1) * size + 5 * columns + 5;
      double expected = 0;
      for (i64 tap = 0; tap < 9; ++tap)
        expected += get_noise<float>(centre + (tap / 3 - 1) * columns + tap % 3 - 1) / 9;
      if (!(std::abs(outputs->get(is_pinned)[centre] - expected) < 1e-5)) throw std::runtime_error("wrong result");
      return frame_count * get_bytes(arrays[0]);
    };
    job result{[=] { run(true, true); }, check, frame_count * get_bytes(arrays[0])};
    result.baselines = {{"copies", [=] { return [=] { run(true, false); }; }},
                        {"kernels", [=] { return [=] { run(false, true); }; }}};
    return {result};
  };
  return {"transfer/" + name, fmt::format("{} frames of {} x {}, {} in flight", frame_count, rows, columns, depth),
          prepare, timing::wall};
}

}  // namespace

void add_transfer_workloads(workloads& all) {
  for (const auto& [suffix, count] : {std::pair("", 1 << 27), std::pair("-4m", 1 << 20), std::pair("-small", 3)})
    for (const auto& [name, call] :
         {std::pair("upload", copy_call::upload), std::pair("copy-from", copy_call::copy_from),
          std::pair("copy-to", copy_call::copy_to), std::pair("to-vector", copy_call::to_vector)})
      all.push_back(make_copy_workload(fmt::format("{}{}", name, suffix), call, count));
  all.push_back(make_frames_workload("frames", false));
  all.push_back(make_frames_workload("frames-pinned", true));
}

}  // namespace bench
