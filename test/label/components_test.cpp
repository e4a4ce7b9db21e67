#include "support.hpp"

using test::i64;

namespace {

// A flood fill from each unlabelled element in turn.
std::vector<int> fill_components(const test::host_array<std::uint8_t>& mask, i64 connectivity) {
  std::vector<q::dims> neighbours;
  test::for_each_index(q::dims::filled(mask.shape.size(), 3), [&](const q::dims& offset) {
    if (std::ssize(offset) - std::ranges::count(offset, 1) <= connectivity) neighbours.push_back(offset);
  });
  std::vector<int> labels(mask.values.size());
  int count = 0;
  test::for_each_index(mask.shape, [&](const q::dims& seed) {
    if (mask[seed] == 0 || labels[test::get_position(mask.shape, seed)] != 0) return;
    labels[test::get_position(mask.shape, seed)] = ++count;
    for (std::vector pending{seed}; !pending.empty();) {
      const q::dims index = pending.back();
      pending.pop_back();
      for (q::dims next : neighbours) {
        bool is_inside = true;
        for (std::size_t axis = 0; axis < next.size(); ++axis) {
          next[axis] += index[axis] - 1;
          is_inside &= next[axis] >= 0 && next[axis] < mask.shape[axis];
        }
        if (is_inside && mask[next] != 0 && std::exchange(labels[test::get_position(mask.shape, next)], count) == 0)
          pending.push_back(next);
      }
    }
  });
  return labels;
}

void check_components(const q::array<std::uint8_t>& mask, i64 connectivity) {
  CAPTURE(mask.shape(), connectivity);
  const std::vector<int> expected = fill_components({mask.shape(), mask.to_vector()}, connectivity);
  const auto [labels, count] = q::label_components(mask, connectivity);
  CHECK_THAT(labels, test::has_values(expected));
  CHECK(count == std::ranges::max(expected));
}

}  // namespace

// Not a quick test, since Oclgrind reports the intended races of runs.cl.
TEST_CASE("random masks are labelled as by a flood fill") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 10, [&](int seed, test::random_generator& random) {
    const q::dims shape = random.shape(3 - seed % 5 / 2, 20'000);
    const test::host_array<std::uint8_t> mask{
        shape, random.values<std::uint8_t>(test::count_elements(shape), 0, random.pick({1.1, 1.3, 2.0, 9.0}))};
    const auto values = seed % 4 == 3 ? test::make_scattered(ctx, mask, random) : q::upload(ctx, mask.values, shape);
    check_components(values, random.between(1, std::ssize(shape)));
  });
}

TEST_CASE("spirals, checkerboards and one giant component are labelled") {
  const auto& ctx = test::context();
  const q::dims shape{201, 201};
  const char* pattern =
      GENERATE("1", "(x + y) % 2", "min(min(y, 200 - y), min(x + (x < y ? 2 : 0), 200 - x)) % 2 == 0");
  const auto mask = q::evaluate(
      q::map(q::formula<std::uint8_t>("y, x", pattern), q::iota<int>(ctx, shape, 0), q::iota<int>(ctx, shape, 1)));
  check_components(mask, 1);
  check_components(mask, 2);
}

TEST_CASE("labelling takes empty masks, and refuses bad arguments") {
  const auto& ctx = test::context();
  CHECK(q::label_components(q::full(ctx, {0, 4}, 1)).count == 0);
  const auto mask = q::full(ctx, {2, 2}, 1);
  CHECK_THROWS_MATCHES(q::label_components(mask, 3), q::argument_error, test::has_message({"connectivity = 3"}));
  CHECK_THROWS_MATCHES(q::label_components(mask.reshape({1, 1, 2, 2})), q::argument_error,
                       test::has_message({"three axes"}));
  CHECK_THROWS_MATCHES(q::label_components(q::iota<int>(ctx, {1 << 20, 1 << 20}, 0)), q::argument_error,
                       test::has_message({"32-bit"}));
  std::vector<int> host(100'000, 1);
  const auto label = [](const q::array<int>& chunk) { return q::label_components(chunk).labels; };
  CHECK_THROWS_AS(q::stream(ctx, host, {1000, 100}, host, label, {.memory = 100'000}), q::argument_error);
}
