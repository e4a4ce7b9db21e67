// Every piece of code in the manual, with checks of what the manual says about it.
#include <boost/compute/functional.hpp>
#include <iostream>
#include <quartet/quartet.hpp>

namespace q = quartet;

namespace {

bool check_arrays(const q::context& ctx) {
  const auto x = q::upload(ctx, std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3});
  const auto last_column = x.slice(1, 2, {});     // a view, like x[:, 2:]
  const auto scaled = (x - last_column) / 2;      // lazy, and broadcast
  const q::array<float> y = q::evaluate(scaled);  // one kernel
  x.assign(q::where(y < 0, 0, x));                // in place

  const auto table = q::upload(ctx, std::vector{10, 20, 30});
  const q::formula<int> pick("i, lut", "i < 3 ? lut(i) : -1");
  const auto picked = q::map(pick, q::iota<int>(ctx, 4), q::whole(table));  // 10, 20, 30, -1

  const auto matlab = q::upload(ctx, std::vector<float>{1, 4, 2, 5, 3, 6}, {3, 2}).transpose();  // 2 x 3

  return x.to_vector() == std::vector<float>{0, 0, 3, 0, 0, 6} && picked.to_vector() == std::vector{10, 20, 30, -1} &&
         matlab.to_vector() == std::vector<float>{1, 2, 3, 4, 5, 6};
}

bool check_shapes(const q::context& ctx) {
  const auto signal = q::sample_uniform<float>(ctx, {4096}, 1);
  const auto frames = q::pad(signal - 0.5, 128, 128).sliding_window_view(256, 128);  // 33 x 256, with no copy
  const auto power = q::mean(q::abs2(q::rfft(frames)), {0});

  // White noise has its variance, a twelfth, times the frame's length in each bin.
  return frames.shape() == q::dims{33, 256} && std::abs(q::mean(power).item() - 256. / 12) < 2;
}

bool check_host(const q::context& ctx) {
  struct slot {
    q::pinned_range<float> frame, result;
    q::array<float> input, output;
    q::transfer upload{}, download{};
  };
  std::vector<slot> slots;
  for (int i = 0; i < 3; ++i)
    slots.push_back({q::pinned<float>(ctx, 64 * 64), q::pinned<float>(ctx, 64 * 64), q::empty<float>(ctx, {64, 64}),
                     q::empty<float>(ctx, {64, 64})});

  for (int i = 0; i < 10; ++i) {
    slot& next = slots[i % 3];
    next.download.wait();  // next.result now holds frame i - 3
    std::ranges::fill(next.frame, i);
    next.upload = next.input.copy_from_async(next.frame);
    q::maximum_filter(next.input, 3, {.out = next.output});
    next.download = next.output.copy_to_async(next.result);
  }
  ctx.finish();

  q::save_npy("ramp.npy", q::iota<std::int64_t>(ctx, {2, 3}, 1));
  const q::array<float> ramp = q::load_npy<float>(ctx, "ramp.npy");
  std::cout << ramp / 2 << '\n';  // [[0.  0.5 1. ]
                                  //  [0.  0.5 1. ]]

  return slots[0].result[0] == 9 && ramp.to_vector() == std::vector<float>{0, 1, 2, 0, 1, 2};
}

bool check_reductions(const q::context& ctx) {
  const auto image = q::full(ctx, {500, 500}, 1.F);
  const auto c1 = q::full(ctx, {101, 1, 1}, 3.F);
  const auto c2 = q::full(ctx, {101, 1, 1}, 2.F);
  const auto sums = q::sum((image + c1) / c2, {.axes = {0}});  // 500 x 500, with no temporary of 101 images

  namespace compute = boost::compute;
  const float roots = q::transform_reduce(image, compute::sqrt<float>(), compute::plus<float>()).item();
  const int bits = q::reduce(q::iota<int>(ctx, 5), q::reducer(q::formula<int>("a, b", "a | b"), 0)).item();  // 7

  return q::min(sums).item() == 202 && roots == 250'000 && bits == 7;
}

bool check_searches(const q::context& ctx) {
  const auto points = q::upload(ctx, std::vector<float>{0, 0, 0, 9, 9, 9}, {2, 1, 3});
  const auto centres = q::upload(ctx, std::vector<float>{8, 8, 8, 1, 0, 0}, {2, 3});
  const auto d = points - centres;
  const auto [distances, nearest] = q::argmin(q::lazy_sum(d * d, 2), {.axis = 1});  // stores no distances

  const auto values = q::upload(ctx, std::vector{5, 3, 3, 8, 1});
  const auto offsets = q::upload(ctx, std::vector{0, 3, 3, 5});
  const auto [minima, positions] = q::segmented_argmin(values, offsets);  // positions: 1, -1, 1

  return nearest.to_vector() == std::vector<std::int64_t>{1, 0} &&
         positions.to_vector() == std::vector<std::int64_t>{1, -1, 1};
}

bool check_labels_and_scans(const q::context& ctx) {
  const auto values = q::upload(ctx, std::vector<float>{5, 1, 4, 2});
  const auto labels = q::upload(ctx, std::vector{2, 0, 2, 0});
  const auto sums = q::sum_by_label(values, labels, 3);  // 3, 0, 9
  const auto counts = q::histogram(values, 2, 0, 10);    // 3, 1

  const auto totals = q::cumsum(values);              // 5, 6, 10, 12
  const auto large = q::extract(values > 3, values);  // 5, 4

  const auto [minima, indices] = q::select_min_k(values, 2);  // indices: 1, 3

  return sums.to_vector() == std::vector<float>{3, 0, 9} && counts.to_vector() == std::vector<std::int64_t>{3, 1} &&
         totals.to_vector() == std::vector<float>{5, 6, 10, 12} && large.to_vector() == std::vector<float>{5, 4} &&
         indices.to_vector() == std::vector<std::int64_t>{1, 3};
}

bool check_transforms(const q::context& ctx) {
  const auto images = q::full(ctx, {16, 128, 128}, 1.F);
  const auto spectra = q::rfft(images, {.axes = {1, 2}});  // 16 x 128 x 65
  const auto back = q::irfft(spectra, 128, {.axes = {1, 2}});

  const auto plan = q::plan_rfft<float>(ctx, images.shape(), {.axes = {1, 2}, .norm = q::norm::ortho});
  plan(images, spectra);

  return std::abs(q::mean(back).item() - 1) < 1e-5 && std::abs(spectra.to_vector()[0] - 128.F) < 1e-3;
}

bool check_filters(const q::context& ctx) {
  const auto volume = q::full(ctx, {25, 105, 105}, 2);
  const auto eroded = q::minimum_filter(volume, {6, 6, 6}, {.boundary = q::boundary::valid});  // 20 x 100 x 100
  const auto smooth = q::gaussian_filter(volume, {0, 1.5, 1.5});                               // each plane by itself

  const auto weights = q::full(ctx, {25, 3, 3}, 1);
  const auto responses = q::correlate(volume, weights, {.channel_axis = 0});  // a 3 x 3 filter for each plane

  const auto [labels, count] = q::label_components(volume > 1);  // int32, and 0 for the background
  const auto sizes = q::bincount(labels, count + 1);

  return sizes.to_vector()[1] == 25 * 105 * 105 && eroded.shape() == q::dims{20, 100, 100} &&
         std::abs(q::max(smooth).item() - 2) < 1e-5 && q::min(responses).item() == 18;
}

bool check_streams(const q::context& ctx) {
  const std::vector<float> images(100 * 64 * 64, 1);
  std::vector<std::complex<float>> spectra(100 * 64 * 33);
  q::stream(ctx, images, {100, 64, 64}, spectra, [](auto chunk) { return q::rfft(chunk, {.axes = {1, 2}}); });

  const auto volume = q::pinned<float>(ctx, 1000 * 64 * 64);
  const auto eroded = q::pinned<float>(ctx, volume.size());
  const auto erode = [](auto chunk) { return q::minimum_filter(chunk, 5); };
  q::stream(ctx, volume, {1000, 64, 64}, eroded, erode, {.halo = 2, .memory = 8 << 20});

  const auto energy = q::stream_sum(ctx, images, {100, 64, 64}, [](auto chunk) { return chunk * chunk; });

  return spectra[99 * 64 * 33] == 4096.F && eroded[0] == 0 && energy.item() == 409'600;
}

bool check_fusion(const q::context& ctx) {
  const auto x = q::full(ctx, {1000, 64}, 2.F);
  const auto [mean, variance, range] = ctx.fuse([&] {  // one pass over x
    return std::tuple(q::mean(x, {0}), q::var(x, {0}), q::evaluate(q::max(x, {0}) - q::min(x, {0})));
  });

  std::cout << ctx.profile(
      [&] { ctx.fuse([&] { return q::evaluate(x - q::maximum_filter(q::minimum_filter(x, 3), 3)); }); });

  return q::all(mean == 2 && variance == 0 && range == 0).item();
}

bool check_profiles(const q::context& ctx) {
  const auto report = ctx.profile([&] { q::sum(q::iota<int>(ctx, 1000)).item(); });
  std::cout << report;
  report.write_trace("trace.json");  // opens in Perfetto

  return report.commands.size() == 2;
}

}  // namespace

int main() {
  const q::context ctx;
  int status = 0;
  for (const auto page :
       {check_arrays, check_shapes, check_host, check_reductions, check_searches, check_labels_and_scans,
        check_transforms, check_filters, check_streams, check_fusion, check_profiles}) {
    ++status;
    if (!page(ctx)) return status;
  }
}
