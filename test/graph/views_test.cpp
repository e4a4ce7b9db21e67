// Views of expressions, padding, rolling and joining, against index arithmetic on the host.
#include "support.hpp"

using test::i64;

namespace {

using host_ints = test::host_array<int>;

host_ints generate_ints(const q::dims& shape, const std::function<int(q::dims)>& get_value) {
  host_ints result{shape, {}};
  test::for_each_index(shape, [&](const q::dims& index) { result.values.push_back(get_value(index)); });
  return result;
}

// By stepping back inside, as the boundaries are defined. -1 stands for the constant.
i64 find_source_index(q::boundary mode, i64 index, i64 extent) {
  while (index < 0 || index >= extent) {
    if (mode == q::boundary::constant) return -1;
    if (mode == q::boundary::nearest || extent == 1) return index < 0 ? 0 : extent - 1;
    const i64 repeats_edge = mode == q::boundary::reflect ? 1 : 0;
    if (mode == q::boundary::wrap)
      index += index < 0 ? extent : -extent;
    else
      index = index < 0 ? -index - repeats_edge : 2 * (extent - 1) - index + repeats_edge;
  }
  return index;
}

// An expression, and the same steps on the host.
class random_view {
 public:
  random_view(const q::context& ctx, test::random_generator& random) : ctx_(ctx), random_(random) {
    host = make_values(random.shape(random.between(1, 3), random.pick({60, 3000})));
    device = test::make_scattered(ctx, host, random);
  }

  void add_step() {
    const std::array steps{&random_view::add_operand, &random_view::transpose, &random_view::slice,
                           &random_view::reshape,     &random_view::pad,       &random_view::roll,
                           &random_view::add_windows, &random_view::add_sum};
    const i64 kind = random_.between(0, std::ssize(steps) - 1);
    (this->*steps[kind])(random_.between(0, std::ssize(host.shape) - 1));
    log += " step " + std::to_string(kind) + " gives " + Catch::Detail::stringify(host.shape);
  }

  host_ints host;
  q::expression<int> device;
  std::string log;

 private:
  host_ints make_values(const q::dims& shape) {
    return {shape, random_.values<int>(test::count_elements(shape), -99, 99)};
  }

  void add_operand(i64 axis) {
    q::dims shape = host.shape;
    if (random_.is_drawn(0.5)) shape[axis] = 1;
    const host_ints other = make_values(shape);
    device = device - test::make_scattered(ctx_, other, random_) + q::iota<int>(ctx_, host.shape, axis);
    host = generate_ints(host.shape, [&](q::dims at) { return host[at] - other[at] + static_cast<int>(at[axis]); });
  }

  void transpose(i64 /*axis*/) {
    const q::dims order = random_.permutation(host.shape.size());
    q::dims shape;
    for (const i64 axis : order) shape.push_back(host.shape[axis]);
    device = device.transpose(order);
    host = generate_ints(shape, [&](const q::dims& at) {
      q::dims source = at;
      for (std::size_t i = 0; i < order.size(); ++i) source[order[i]] = at[i];
      return host[source];
    });
  }

  void slice(i64 axis) {
    const i64 extent = host.shape[axis], step = random_.pick({1, 1, 2, -1, -3});
    const i64 start = step > 0 ? random_.between(0, extent / 3) : extent - 1;
    q::dims shape = host.shape;
    shape[axis] = (step > 0 ? extent - 1 - start : start) / std::abs(step) + 1;
    device = device.slice(axis, start, {}, step);
    host = generate_ints(shape, [&](q::dims at) {
      at[axis] = start + at[axis] * step;
      return host[at];
    });
  }

  void reshape(i64 /*axis*/) {
    q::dims shape;
    i64 count = std::ssize(host.values);
    for (i64 axis = random_.between(0, 2); axis > 0; --axis) {
      i64 factor = random_.between(1, 12);
      while (count % factor != 0) --factor;
      shape.push_back(factor);
      count /= factor;
    }
    shape.push_back(-1);
    device = device.reshape(shape);
    shape.back() = count;
    host.shape = shape;
  }

  void pad(i64 /*axis*/) {
    if (host.values.size() > 5000 || host.shape.size() > 3) return;
    using enum q::boundary;
    const q::boundary mode = random_.pick({reflect, mirror, nearest, wrap, constant});
    q::dims before, after, shape;
    for (const i64 extent : host.shape) {
      before.push_back(random_.pick({0, 0, 1, 7}));
      after.push_back(random_.pick({0, 0, 2, 5}));
      shape.push_back(before.back() + extent + after.back());
    }
    device = q::pad(device, before, after, {.boundary = mode, .value = mode == constant ? 7 : 0});
    host = generate_ints(shape, [&](q::dims at) {
      for (std::size_t i = 0; i < at.size(); ++i) at[i] = find_source_index(mode, at[i] - before[i], host.shape[i]);
      return at.contains(-1) ? 7 : host[at];
    });
  }

  void roll(i64 axis) {
    const i64 shift = random_.between(-20, 20);
    device = q::roll(device, shift, axis);
    host = generate_ints(host.shape, [&](q::dims at) {
      at[axis] = find_source_index(q::boundary::wrap, at[axis] - shift, host.shape[axis]);
      return host[at];
    });
  }

  void add_windows(i64 /*axis*/) {
    if (host.shape.size() > 3) return;
    const i64 window = random_.between(1, std::min<i64>(host.shape.back(), 4)), step = random_.between(1, 3);
    q::dims shape = host.shape;
    shape.back() = (shape.back() - window) / step + 1;
    shape.push_back(window);
    device = device.sliding_window_view(window, step);
    host = generate_ints(shape, [&](const q::dims& at) {
      q::dims source(std::span(at.begin(), at.size() - 1));
      source.back() = source.back() * step + at.back();
      return host[source];
    });
  }

  void add_sum(i64 axis) {
    q::dims shape = host.shape;
    const i64 extent = std::exchange(shape[axis], 1);
    if (extent > 8) return;
    device = q::cast<int>(q::lazy_sum(device, axis, {.keep_dims = true}));
    host = generate_ints(shape, [&](q::dims at) {
      int sum = 0;
      for (; at[axis] < extent; ++at[axis]) sum += host[at];
      return sum;
    });
  }

  const q::context& ctx_;
  test::random_generator& random_;
};

template <class A>
void check_ints(const A& actual, const q::dims& shape, const std::vector<int>& values) {
  CHECK(actual.shape() == shape);
  CHECK_THAT(actual, test::has_values(values));
}

}  // namespace

TEST_CASE("random views of expressions feed any operation", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 15, [&](int seed, test::random_generator& random) {
    random_view view(ctx, random);
    for (i64 step = random.between(1, 6); step > 0; --step) view.add_step();
    CAPTURE(seed, view.log);
    const auto& [shape, values] = view.host;
    REQUIRE(view.device.shape() == shape);
    const auto reference = q::upload(ctx, values, shape);
    const i64 axis = random.between(0, std::ssize(shape) - 1);
    q::dims window = q::dims::filled(shape.size(), 1);
    window.back() = 3;
    switch (random.between(0, 6)) {
      case 0:
        return check_ints(q::max(view.device, {axis}), q::max(reference, {axis}).shape(),
                          q::max(reference, {axis}).to_vector());
      case 1:
        return check_ints(q::maximum_filter(view.device, window), shape,
                          q::maximum_filter(reference, window).to_vector());
      case 2: return check_ints(ctx.fuse([&] { return q::evaluate(1 - q::evaluate(1 - view.device)); }), shape, values);
      case 3: CHECK_THAT(q::rfft(view.device), test::has_values(q::rfft(reference).to_vector(), 1e-4, 1)); return;
      default: return check_ints(view.device, shape, values);
    }
  });
}

TEST_CASE("pad and roll have NumPy's defaults") {
  const auto x = test::upload_list({1, 2, 3, 4, 5, 6}).reshape({2, 3});
  check_ints(q::pad(x, {1, 0}, {0, 1}), {3, 4}, {0, 0, 0, 0, 1, 2, 3, 0, 4, 5, 6, 0});
  check_ints(q::expression(x.transpose()).reshape({-1}), {6}, {1, 4, 2, 5, 3, 6});
  check_ints(q::roll(x, 1), {2, 3}, {6, 1, 2, 3, 4, 5});
  check_ints(q::roll(x, {1, 1}, {1, -1}), {2, 3}, {2, 3, 1, 5, 6, 4});
  check_ints(q::pad(x.slice(0, 0, 0), {1, 0}, {0, 0}, {.value = 9}), {1, 3}, {9, 9, 9});
  check_ints(x.sliding_window_view({2, 2}), {1, 2, 2, 2}, {1, 2, 4, 5, 2, 3, 5, 6});
  x.assign(q::roll(x, 1, 0));
  check_ints(x, {2, 3}, {4, 5, 6, 1, 2, 3});
}

TEST_CASE("a view of an expression needs no temporary") {
  const q::context& ctx = test::context();
  const auto x = q::full(ctx, {30, 40}, 1.F);
  const auto viewed = q::roll(q::pad((x.transpose() + 1).reshape({20, 60}), 2, 2), 3, 1).slice(0, 1, {});
  const q::profile_report report = ctx.profile([&] { q::evaluate(viewed); });
  CHECK(report.commands.size() == 1);
  CHECK(report.bytes_requested == viewed.size() * sizeof(float));
}

TEST_CASE("indices beyond 32 bits survive a small view") {
  const auto huge = q::roll(q::iota<i64>(test::context(), i64{1} << 40), 2, 0);
  CHECK(huge.slice(0, 0, 3).to_vector() == std::vector<i64>{(i64{1} << 40) - 2, (i64{1} << 40) - 1, 0});
}

TEST_CASE("repeated differences of slices don't double the expression each time") {
  q::expression<int> differences = 1 << q::iota<int>(test::context(), 31);
  for (int i = 0; i < 29; ++i) differences = differences.slice(0, 1, {}) - differences.slice(0, {}, -1);
  check_ints(differences, {2}, {1, 2});
}

TEST_CASE("bad views are refused") {
  const auto x = test::upload_list({1, 2, 3});
  const auto check_refused = [](const std::function<void()>& call, const char* message) {
    CHECK_THROWS_MATCHES(call(), q::argument_error, test::has_message({message}));
  };
  check_refused([&] { q::pad(x, -1, 0); }, "before = (-1)");
  check_refused([&] { q::pad(x, 0, {1, 1}); }, "after = (1, 1)");
  check_refused([&] { q::pad(x, 1, 1, {.value = 0.5}); }, "narrow");
  check_refused([&] { q::pad(x, 1, 1, {.boundary = q::boundary::valid}); }, "valid");
  check_refused([&] { q::pad(x, 1, 1, {.boundary = q::boundary::wrap, .value = 1}); }, "needs the boundary constant");
  check_refused([&] { q::pad(x.slice(0, 0, 0), 1, 1, {.boundary = q::boundary::wrap}); }, "empty");
  check_refused([&] { q::roll(x, 1, 1); }, "axis 1");
  check_refused([&] { (x + 1).reshape({2, -1}); }, "cannot become");
  check_refused([&] { (x + 1).sliding_window_view(4); }, "window (4)");
  check_refused([&] { x.sliding_window_view(2).assign(0); }, "overlaps itself");
  check_refused([&] { q::concatenate({x, x.reshape({1, 3})}); }, "item 1");
  const auto stale = x + 1;
  x.assign(0);
  check_refused([&] { stale.slice(0, 0, 1); }, "was written to");
}

TEST_CASE("a stream follows its items through padding and rolling") {
  const q::context& ctx = test::context();
  const std::vector<int> input = test::random_generator(1).values<int>(500 * 6, -9, 9);
  std::vector<int> output(500 * 8);
  const q::stream_options options{.halo = 1, .memory = 4000};
  const auto pad_rows = [](const q::array<int>& x) {
    return q::roll(q::pad(x.transpose(), {1, 0}, {1, 0}), 3, 0).transpose();
  };
  q::stream(ctx, input, {500, 6}, output, pad_rows, options);
  CHECK(output == pad_rows(q::upload(ctx, input, {500, 6})).to_vector());

  const auto roll_items = [&](const q::array<int>& x) { return q::roll(pad_rows(x), 1, 0); };
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {500, 6}, output, roll_items, options), q::argument_error,
                       test::has_message({"chunked axis"}));
}

TEST_CASE("concatenate and stack take lists, ranges and tuples") {
  const auto x = test::upload_list({1, 2, 3, 4}).reshape({2, 2});
  check_ints(q::concatenate({x, x.slice(1, 0, 1), x.slice(1, 0, 0)}, -1), {2, 3}, {1, 2, 1, 3, 4, 3});
  check_ints(q::concatenate(std::vector{x + 0, x + 4}), {4, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  const q::array<float> mixed = q::stack(std::tuple{x, x / 2.F});
  CHECK(mixed.to_vector() == std::vector<float>{1, 2, 3, 4, 0.5, 1, 1.5, 2});
}

TEST_CASE("a compound assignment converts back as NumPy's does") {
  const auto bytes = test::upload_list<std::uint8_t>({250, 3});
  bytes += 10;
  bytes.slice(0, 1, {}) <<= 1;
  CHECK(bytes.to_vector() == std::vector<std::uint8_t>{4, 26});
  CHECK_THROWS_MATCHES(bytes *= 0.5, q::argument_error, test::has_message({"*=", "narrow"}));
  const auto z = test::upload_list<std::complex<float>>({{3, 4}});
  z *= 2;
  CHECK(q::abs2(z).item() == 100);
}

TEST_CASE("uniform samples are SplitMix64's", "[quick]") {
  // The generator's published sequence for the state 0, which the seed 0 is mixed to.
  const std::vector<std::uint64_t> sequence{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f};
  const std::vector<float> samples = q::sample_uniform<float>(test::context(), {3}, 0).to_vector();
  for (std::size_t i = 0; i < sequence.size(); ++i) CHECK(samples[i] == std::ldexp(sequence[i] >> 40, -24));
  if (test::has_double())
    CHECK(q::sample_uniform<double>(test::context(), {}, 0).item() == std::ldexp(sequence[0] >> 11, -53));
  CHECK(q::sample_uniform<float>(test::context(), {3}, 1).to_vector() != samples);
}
