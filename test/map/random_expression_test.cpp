#include "support.hpp"

using test::i64;

namespace {

// An expression beside its value at an index. Values are small whole numbers, so every type is exact.
template <class T>
struct twin {
  q::expression<T> device;
  std::function<T(const q::dims&)> host;
};

template <class Stored, class T>
twin<T> make_random_leaf(const q::context& ctx, const q::dims& shape, test::random_generator& random) {
  q::dims own;
  const bool broadcasts = random.is_drawn(0.4);
  for (const i64 extent : shape) {
    const bool drops = broadcasts && random.is_drawn(0.5);
    if (!drops || !own.empty()) own.push_back(drops ? 1 : extent);
  }
  const auto whole = random.values<int>(test::count_elements(own), std::is_signed_v<Stored> ? -5 : 0, 6);
  const test::host_array<Stored> host{own, {whole.begin(), whole.end()}};
  return {q::cast<T>(test::make_scattered(ctx, host, random)),
          [host](const q::dims& i) { return static_cast<T>(host[i]); }};
}

template <class T>
twin<T> make_random_tree(const q::context& ctx, const q::dims& shape, int depth, test::random_generator& random) {
  const std::array leaves{make_random_leaf<T, T>, make_random_leaf<T, T>, make_random_leaf<std::uint8_t, T>,
                          make_random_leaf<std::int16_t, T>};
  if (depth == 0 || random.is_drawn(0.15)) return leaves[random.between(0, 3)](ctx, shape, random);
  const twin<T> a = make_random_tree<T>(ctx, shape, depth - 1, random);
  const twin<T> b = random.is_drawn(0.2) ? a : make_random_tree<T>(ctx, shape, depth - 1, random);
  switch (random.between(0, 4)) {
    case 0: return {a.device + b.device, [=](const q::dims& i) { return a.host(i) + b.host(i); }};
    case 1: return {a.device * b.device, [=](const q::dims& i) { return a.host(i) * b.host(i); }};
    case 2:
      return {q::abs(a.device - 3) - b.device, [=](const q::dims& i) { return std::abs(a.host(i) - 3) - b.host(i); }};
    case 3: return {q::maximum(a.device, -b.device), [=](const q::dims& i) { return std::max(a.host(i), -b.host(i)); }};
    default:
      return {q::where(a.device > 1, b.device, 2), [=](const q::dims& i) { return a.host(i) > 1 ? b.host(i) : 2; }};
  }
}

template <class T, class Out = T>
void check_random_expression(const q::context& ctx, test::random_generator& random) {
  const q::dims shape = random.shape(random.between(1, 5), random.pick({200, 12000}));
  const twin<T> tree = make_random_tree<T>(ctx, shape, static_cast<int>(random.between(0, 2)), random);

  // The whole buffer is compared, so that a write beside the view shows.
  const test::placement placed(shape, random);
  std::vector<Out> expected(placed.size, 99);
  const auto memory = q::upload(ctx, expected);
  test::for_each_index(shape, [&](const q::dims& i) { expected[placed(i)] = static_cast<Out>(tree.host(i)); });
  CAPTURE(sizeof(T), sizeof(Out), shape, placed.strides, placed.offset);
  q::view<Out>(ctx, memory.buffer(), shape, placed.offset, placed.strides).assign(q::cast<Out>(tree.device));
  CHECK_THAT(memory, test::has_values(expected));

  if (tree.device.shape() != shape || !random.is_drawn(0.5)) return;
  const i64 axis = random.between(0, std::ssize(shape) - 1);
  q::dims kept = shape;
  kept[axis] = 1;
  std::vector<double> sums(test::count_elements(kept));
  test::for_each_index(
      shape, [&](const q::dims& i) { sums[test::get_position(kept, i)] += static_cast<double>(tree.host(i)); });
  CAPTURE(axis);
  CHECK_THAT(q::sum(tree.device, {.axes = {axis}}), test::has_values(sums));
}

}  // namespace

TEST_CASE("random expressions of random views agree with the host", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 12, [&](int seed, test::random_generator& random) {
    const std::array checks{check_random_expression<float>, check_random_expression<int, std::uint8_t>,
                            check_random_expression<i64>, check_random_expression<int, std::int16_t>};
    checks[seed % checks.size()](ctx, random);
  });
}
