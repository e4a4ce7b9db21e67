// Times CUB on the workloads named on the command line, and prints "id <tab> peer <tab> microseconds" for each.
// The method is quartet-bench's: device time between two events, from a cold cache, the median of seven.
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/tabulate.h>

#include <algorithm>
#include <cstdio>
#include <cub/cub.cuh>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace {

using indexed = cub::KeyValuePair<int, float>;

// CUB's calls take their scratch memory and its size, and report the size if the memory is null.
using cub_call = std::function<cudaError_t(void*, std::size_t&)>;

struct noise {
  __device__ float operator()(unsigned i) const {
    unsigned h = i * 0x85EBCA6BU;
    h = (h ^ h >> 15) * 0xC2B2AE35U;
    return 1 + ((h ^ h >> 16) >> 9) * 0x1p-23F;
  }
};

struct root {
  __device__ float operator()(float x) const { return sqrtf(x); }
};

struct with_index {
  const float* values;
  __device__ indexed operator()(int i) const { return {i, values[i]}; }
};

__global__ void read_all(const float4* data, int count, float* never) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) sum += data[i].x;
  if (sum < 0) *never = sum;
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "cub: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <class T>
T* raw(thrust::device_vector<T>& vector) {
  return vector.data().get();
}

void report(const std::string& id, const char* peer, const cub_call& call) {
  thrust::device_vector<float4> filler(1 << 24, float4{});
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  thrust::device_vector<char> scratch(bytes);
  check(call(raw(scratch), bytes));

  cudaEvent_t before, after;
  check(cudaEventCreate(&before));
  check(cudaEventCreate(&after));
  std::vector<float> milliseconds(7);
  for (float& sample : milliseconds) {
    for (int i = 0; i < 4; ++i) read_all<<<2048, 256>>>(raw(filler), filler.size(), &raw(filler)->x);
    check(cudaEventRecord(before));
    check(call(raw(scratch), bytes));
    check(cudaEventRecord(after));
    check(cudaEventSynchronize(after));
    check(cudaEventElapsedTime(&sample, before, after));
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  std::printf("%s\t%s\t%.1f\n", id.c_str(), peer, milliseconds[3] * 1e3);
}

struct uniform_label {
  int count;
  __device__ int operator()(unsigned i) const { return (noise{}(i)-1) * count; }
};

struct is_rare {
  const float* values;
  __device__ bool operator()(long i) const { return values[i] < 1.01F; }
};

template <class T>
void time_histogram(const std::string& id, int bin_count) {
  thrust::device_vector<T> labels(1 << 28);
  thrust::tabulate(labels.begin(), labels.end(), uniform_label{bin_count});
  thrust::device_vector<unsigned> counts(bin_count);
  report(id, "CUB", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, raw(labels), raw(counts), bin_count + 1, 0, bin_count,
                                               1 << 28);
  });
}

void time_running_sum(const std::string& id, const float* x) {
  thrust::device_vector<float> sums(1 << 28);
  report(id, "CUB", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, x, raw(sums), 1 << 28);
  });
}

void time_compaction(const std::string& id, const float* x) {
  thrust::device_vector<long> indices(1 << 23), count(1);
  report(id, "CUB", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, thrust::counting_iterator<long>(0), raw(indices), raw(count), 1 << 28,
                                 is_rare{x});
  });
}

struct segmentation {
  int values;
  std::function<long(std::mt19937&)> next_length;
};

void time_segments(const std::string& id, const float* x, const segmentation& options) {
  std::mt19937 random(1);
  std::vector<int> host_offsets{0};
  while (host_offsets.back() < options.values)
    host_offsets.push_back(std::min<long>(options.values, host_offsets.back() + options.next_length(random)));
  const int segments = host_offsets.size() - 1;
  thrust::device_vector<int> offsets(host_offsets);
  thrust::device_vector<indexed> results(segments);
  report(id, "CUB segmented", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::ArgMin(scratch, bytes, x, raw(results), segments, raw(offsets),
                                              raw(offsets) + 1);
  });
  if (id.find("ragged") == std::string::npos) return;

  // The load-balanced way needs a key for each value. Making them is not timed.
  std::vector<int> host_keys(options.values);
  for (int s = 0; s < segments; ++s) std::fill(&host_keys[host_offsets[s]], host_keys.data() + host_offsets[s + 1], s);
  thrust::device_vector<int> keys(host_keys), unique(segments), runs(1);
  const auto pairs = thrust::make_transform_iterator(thrust::counting_iterator(0), with_index{x});
  report(id, "CUB ReduceByKey", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, raw(keys), raw(unique), pairs, raw(results), raw(runs),
                                          cub::ArgMin{}, options.values);
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, segmentation> segmented{
      {"argmin/rows-2000", {2000 * 2000, [](auto&) { return 2000; }}},
      {"argmin/rows-16384", {1 << 28, [](auto&) { return 16384; }}},
      {"argmin/ragged-short", {1 << 27, [](auto& random) { return random() % 65; }}},
      {"argmin/ragged-long", {1 << 27, [](auto& random) { return random() % 2001; }}},
      {"argmin/ragged-skewed", {1 << 27, [](auto& random) { return std::min(0x1p24, 0x1p34 / (random() + 1.0)); }}},
  };
  thrust::device_vector<float> x(1 << 28), sum(1);
  thrust::tabulate(x.begin(), x.end(), noise{});

  for (const std::string& id : std::vector<std::string>(argv + 1, argv + argc)) {
    if (segmented.count(id) != 0) time_segments(id, raw(x), segmented.at(id));
    if (id == "job/hist") time_histogram<unsigned char>(id, 256);
    if (id == "scatter/bins-4096") time_histogram<unsigned short>(id, 4096);
    if (id == "scan/flat") time_running_sum(id, raw(x));
    if (id == "scan/argwhere") time_compaction(id, raw(x));
    if (id == "reduce/sqrt-256m")
      report(id, "CUB", [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceReduce::TransformReduce(scratch, bytes, raw(x), raw(sum), 1 << 28, cuda::std::plus{}, root{},
                                                  0.F);
      });
  }
}
