// Seeded random calls of every public operation, for finding slow corners.
#include <charconv>
#include <regex>

#include "harness/selection.hpp"
#include "workloads/data.hpp"

namespace bench {

namespace {

class random_generator {
 public:
  explicit random_generator(std::uint32_t seed) : engine_(seed) {}

  i64 below(i64 count) { return static_cast<i64>(engine_() % count); }

  /// Each order of magnitude is as likely as any other.
  i64 spread(i64 low, i64 high) {
    const double share = static_cast<double>(engine_()) * 0x1p-32;
    return std::llround(static_cast<double>(low) *
                        std::pow(static_cast<double>(high) / static_cast<double>(low), share));
  }

 private:
  std::mt19937 engine_;
};

constexpr std::array operations{"map",
                                "where",
                                "sum",
                                "min",
                                "mean",
                                "prod",
                                "argmin",
                                "argmax",
                                "segmented_argmin",
                                "segmented_sum",
                                "rfft",
                                "irfft",
                                "fft",
                                "ifft",
                                "minimum_filter",
                                "uniform_filter",
                                "gaussian_filter",
                                "median_filter",
                                "correlate",
                                "stencil"};

constexpr std::array boundaries{"reflect", "mirror", "nearest", "wrap", "constant"};

struct call {
  std::string operation;
  std::string type;
  q::dims shape;  ///< in memory
  bool transposed = false;
  i64 offset = 0;
  i64 axis = 0;
  bool skip_nan = false;
  q::dims window;  ///< one extent for all axes, or one for each
  q::boundary boundary{};
  i64 segment = 1;

  bool is_fft() const { return operation.ends_with("fft"); }
  bool is_segmented() const { return operation.starts_with("segmented"); }
  bool is_filter() const { return operation.ends_with("filter") || operation == "correlate" || operation == "stencil"; }

  call(std::size_t index, random_generator& random, i64 max_element_count)
      : operation(operations[index % operations.size()]) {
    type = std::array{"float", "float", "double", "int32", "int16", "uint8"}[random.below(6)];
    // Half are large, since that is where most time is lost.
    i64 elements = random.spread(random.below(2) == 0 ? 1000 : max_element_count / 8 + 1, max_element_count);
    const i64 rank = is_segmented() ? 1 : 1 + random.below(3);
    for (i64 left = rank; left > 1; --left) {
      shape.push_back(random.spread(2, std::max<i64>(get_side(elements, 2), 2)));
      if (random.below(2) == 0)
        shape.back() = static_cast<i64>(std::bit_ceil(static_cast<std::uint64_t>(shape.back())));
      elements = std::max<i64>(elements / shape.back(), 1);
    }
    shape.push_back(elements);
    std::rotate(shape.begin(), shape.begin() + random.below(rank), shape.end());
    transposed = rank > 1 && random.below(4) == 0;
    offset = random.below(4) == 0 ? 1 : 0;
    axis = random.below(rank);
    skip_nan = random.below(4) == 0;
    window = {operation.starts_with("m") && operation != "median_filter" ? random.spread(2, 40) : random.spread(2, 4)};
    // Filters have no NaN to skip. Those calls leave an axis unfiltered instead.
    if (skip_nan && rank > 1) {
      window = q::dims::filled(rank, window[0]);
      window[axis] = 1;
    }
    boundary = static_cast<q::boundary>(random.below(5));
    segment = random.spread(2, 100'000);
    i64& length = shape[transposed ? rank - 1 - axis : axis];
    if (is_fft() && (length > 10'000 || random.below(2) == 0))
      length = static_cast<i64>(std::bit_floor(static_cast<std::uint64_t>(std::max<i64>(length, 2))));
  }

  /// The reverse of `description`.
  explicit call(const std::string& text) {
    static const std::regex form(R"((\w+) (\w+) ([\dx]+)(\.T)?(\+1)?, (axis|window|lengths to) ([\dx]+)(?: (\w+))?)");
    std::smatch tokens;
    const bool matches = std::regex_match(text, tokens, form);
    if (matches) {
      operation = tokens[1];
      type = tokens[2];
      shape = parse_shape(tokens[3]);
      transposed = tokens[4].matched;
      offset = tokens[5].matched ? 1 : 0;
      if (is_filter())
        window = parse_shape(tokens[7]);
      else
        std::from_chars(&*tokens[7].first, &*tokens[7].first + tokens[7].length(), is_segmented() ? segment : axis);
      skip_nan = tokens[8] == "skip_nan";
      boundary = static_cast<q::boundary>((std::ranges::find(boundaries, tokens[8].str()) - boundaries.begin()) % 5);
    }
    if (!matches || description() != text || std::ranges::count(operations, operation) == 0 ||
        axis >= std::ssize(shape) || segment < 1)
      throw std::invalid_argument(fmt::format(R"(--call: "{}" is not like "sum uint8 500x3.T, axis 0")", text));
  }

  std::string description() const {
    const std::string options = is_filter()      ? fmt::format("window {}", fmt::join(window, "x"))
                                : is_segmented() ? fmt::format("lengths to {}", segment)
                                                 : fmt::format("axis {}", axis);
    const auto beyond = static_cast<std::size_t>(boundary);
    const bool reductions = !is_filter() && !is_fft() && operation != "map" && operation != "where";
    const std::string extra = is_filter() && beyond > 0 ? std::string(" ") + boundaries[beyond]
                              : reductions && skip_nan  ? " skip_nan"
                                                        : "";
    return fmt::format("{} {} {}{}{}, {}{}", operation, type, fmt::join(shape, "x"), transposed ? ".T" : "",
                       offset != 0 ? "+1" : "", options, extra);
  }
};

// Each of these runs the call and returns its result's bytes.
template <class T>
double run_filter(const call& c, const q::array<T>& x, const q::array<T>& weights) {
  const q::filter_options options{.boundary = c.boundary};
  if (c.operation == "minimum_filter") return get_bytes(q::minimum_filter(x, c.window, options));
  if (c.operation == "uniform_filter") return get_bytes(q::uniform_filter(x, c.window, options));
  std::vector<double> sigmas;
  for (const i64 extent : c.window) sigmas.push_back(extent > 1 ? static_cast<double>(extent) / 4 : 0);
  if (c.operation == "gaussian_filter") return get_bytes(q::gaussian_filter(x, sigmas, options));
  if (c.operation == "median_filter") return get_bytes(q::median_filter(x, c.window, options));
  if (c.operation == "correlate") return get_bytes(q::correlate(x, weights, options));
  const std::vector zeros(x.shape().size(), 0);
  std::vector<int> back;
  for (const i64 extent : weights.shape()) back.push_back(extent > 1 ? -1 : 0);
  const q::formula<T> difference("u", fmt::format("u({}) - u({})", fmt::join(zeros, ", "), fmt::join(back, ", ")));
  return get_bytes(q::stencil(x, c.window, difference, options));
}

template <class T>
double run_other(const call& c, const q::array<T>& x, const q::array<int>& offsets) {
  const q::reduce_options make_reducing_job{.axes = {c.axis}, .skip_nan = c.skip_nan};
  const q::fft_options along{.axes = {c.axis}};
  const auto both = [](const q::indexed<T>& found) { return get_bytes(found.values, found.indices); };
  if (c.operation == "map") return get_bytes(q::evaluate(q::cast<T>(x * x + 1)));
  if (c.operation == "where") return get_bytes(q::evaluate(q::where(x > 1, x, T(0))));
  if (c.operation == "sum") return get_bytes(q::sum(x, make_reducing_job));
  if (c.operation == "min") return get_bytes(q::min(x, make_reducing_job));
  if (c.operation == "mean") return get_bytes(q::mean(x, make_reducing_job));
  if (c.operation == "prod") return get_bytes(q::prod(x, make_reducing_job));
  if (c.operation == "argmin") return both(q::argmin(x, {c.axis, c.skip_nan}));
  if (c.operation == "argmax") return both(q::argmax(x, {c.axis, c.skip_nan}));
  if (c.operation == "segmented_argmin") return both(q::segmented_argmin(x, offsets, {c.skip_nan}));
  if (c.operation == "segmented_sum") return get_bytes(q::segmented_sum(x, offsets, {c.skip_nan}));
  if (c.operation == "rfft") return get_bytes(q::rfft(x, along));
  if (c.operation == "irfft") return get_bytes(q::irfft(x, 2 * x.shape()[c.axis] - 2, along));
  return get_bytes(c.operation == "fft" ? q::fft(x, along) : q::ifft(x, along));
}

template <class T>
job make_job(const q::context& ctx, call c) {
  if (c.operation == "irfft") ++c.shape[c.transposed ? std::ssize(c.shape) - 1 - c.axis : c.axis];
  const auto stored = make_noise<T>(ctx, c.shape, 0, c.offset);
  const auto x = c.transposed ? stored.transpose() : stored;
  const auto weights =
      make_noise<T>(ctx, c.window.size() == 1 ? q::dims::filled(c.shape.size(), c.window[0]) : c.window);
  random_generator random(1);
  std::vector<int> cuts{0};
  while (c.is_segmented() && cuts.back() < c.shape[0])
    cuts.push_back(static_cast<int>(std::min(c.shape[0], cuts.back() + random.below(c.segment + 1))));
  const auto offsets = q::upload(ctx, cuts);
  const auto run = [=] { return c.is_filter() ? run_filter(c, x, weights) : run_other(c, x, offsets); };
  return {run, run, get_bytes(x, offsets)};
}

workload make_workload(const call& c) {
  return {c.description(), c.description(), [=](const q::context& ctx) {
            return std::vector{with_type(c.type, [&]<class T>(T) { return make_job<T>(ctx, c); })};
          }};
}

}  // namespace

workloads make_random_workloads(int count, std::uint32_t seed, i64 max_element_count) {
  random_generator random(seed);
  workloads all;
  for (int i = 0; i < count; ++i) all.push_back(make_workload(call(i, random, max_element_count)));
  return all;
}

workload parse_workload(const std::string& description) { return make_workload(call(description)); }

}  // namespace bench
