#include "support.hpp"

using test::i64;

namespace {

// Two operands share an order that the output lacks. A third has the output's, and a fourth is broadcast.
template <class In, class Out, class Second = In>
void check_transposition(const q::context& ctx, test::random_generator& random) {
  const std::size_t rank = random.between(2, 4);
  q::dims shape = random.shape(rank, random.pick({3000, 70000}));
  // Several tiles each way.
  if (rank == 2 && random.is_drawn(0.7)) shape = {random.between(250, 600), random.between(130, 300)};
  const test::placement from(shape, random);
  q::dims order = random.permutation(rank);
  if (random.is_drawn(0.5)) std::ranges::stable_sort(order, std::greater{});
  q::dims transposed;
  for (const i64 axis : order) transposed.push_back(shape[axis]);

  const auto a = random.values<In>(from.size, 0, 60);
  const auto b = random.values<Second>(from.size, 0, 60);
  const bool exact = random.is_drawn(0.3);
  const auto view = [&]<class T>(std::vector<T> values, i64 shift) {
    values.insert(values.begin(), shift, 0);
    // A buffer that ends with the view leaves a chunk no room beyond it.
    const auto bytes = values.size() * sizeof(T);
    const boost::compute::buffer buffer =
        exact ? boost::compute::buffer(ctx.queue().get_context(), bytes, CL_MEM_COPY_HOST_PTR, values.data())
              : q::upload(ctx, values).buffer();
    return q::view<T>(ctx, buffer, shape, from.offset + shift, from.strides).transpose(order);
  };
  const auto row = random.values<std::uint8_t>(transposed.back(), 0, 9);
  const test::placement placed(transposed, random);
  std::vector<Out> expected = random.values<Out>(placed.size, 0, 60);
  const auto memory = q::upload(ctx, expected);
  auto out = q::view<Out>(ctx, memory.buffer(), transposed, placed.offset, placed.strides);

  const bool mixed = random.is_drawn(0.5);
  test::for_each_index(transposed, [&](const q::dims& index) {
    q::dims source = shape;
    for (std::size_t i = 0; i < rank; ++i) source[order[i]] = index[i];
    Out& value = expected[placed(index)];
    const auto first = static_cast<Out>(a[from(source)]);
    value = mixed ? static_cast<Out>(first + static_cast<Out>(b[from(source)]) + value + row[index.back()]) : first;
  });
  CAPTURE(sizeof(In), sizeof(Out), shape, from.strides, from.offset, order, placed.strides, placed.offset, mixed);
  const auto first = q::cast<Out>(view(a, 0));
  const auto values =
      (mixed ? q::cast<Out>(first + q::cast<Out>(view(b, random.pick({0, 0, 3, 4}))) + out + q::upload(ctx, row))
             : first);
  const auto commands = test::list_commands(ctx, [&] { out.assign(values); });
  // The innermost axes differ, and each is too long for a cache line.
  const auto find_innermost = [](const q::dims& strides) {
    return std::ranges::min_element(strides, {}, [](i64 stride) { return std::abs(stride); }) - strides.begin();
  };
  if (std::ranges::min(shape) >= 128 && order[find_innermost(placed.strides)] != find_innermost(from.strides))
    CHECK_THAT(commands, test::has_command("transpose"));
  CHECK_THAT(memory, test::has_values(expected));
}

}  // namespace

TEST_CASE("transposed views of random shapes and types are stored right, and nothing beside them", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 12, [&](int seed, test::random_generator& random) {
    const std::array checks{check_transposition<std::uint8_t, std::uint8_t>, check_transposition<float, float>,
                            check_transposition<std::uint8_t, float, int>,   check_transposition<i64, std::uint8_t>,
                            check_transposition<std::int16_t, std::int16_t>, check_transposition<i64, i64>};
    checks[seed % checks.size()](ctx, random);
  });
}

TEST_CASE("a lazy sum of a transposed view is stored and reduced right", "[quick]") {
  ON_EVERY_PATH(ctx);
  constexpr i64 rows = 37, columns = 145;
  const auto x =
      q::evaluate(q::iota<int>(ctx, columns * rows * 6)).reshape({columns, rows, 2, 3}).transpose({2, 1, 0, 3});
  std::vector<int> sums;
  test::for_each_index({2, rows, columns}, [&](const q::dims& i) {
    sums.push_back(static_cast<int>(18 * (i[2] * rows + i[1]) + 9 * i[0] + 3 + i[1]));
  });
  const auto sum = q::lazy_sum(x, 3) + q::evaluate(q::iota<int>(ctx, rows)).reshape({rows, 1});
  q::array<test::i64> stored;
  CHECK_THAT(test::list_commands(ctx, [&] { stored = q::evaluate(sum); }), test::has_command("transpose"));
  CHECK_THAT(stored, test::has_values(sums));
  CHECK_THAT(q::min(sum, {.axes = {0}}), test::has_values(std::vector(sums.begin(), sums.begin() + rows * columns)));
  stored.assign(stored - sum);
  CHECK_THAT(stored, test::has_values(std::vector(sums.size(), 0)));
}

TEST_CASE("more transposed operands than a tile holds are stored right") {
  ON_EVERY_PATH(ctx);
  constexpr i64 count = 18, rows = 45, columns = 131;
  const auto x = q::evaluate(q::iota<i64>(ctx, count * columns * rows)).reshape({count, columns, rows});
  const auto item = [&](i64 k) { return x.slice(0, k, k + 1).reshape({columns, rows}).transpose(); };
  q::expression<i64> sum = item(0) + item(1);
  for (i64 k = 2; k < count; ++k) sum = sum + item(k);
  std::vector<i64> expected;
  test::for_each_index({rows, columns}, [&](const q::dims& i) {
    expected.push_back(count * (i[1] * rows + i[0]) + count * (count - 1) / 2 * columns * rows);
  });
  CHECK_THAT(test::list_commands(ctx, [&] { CHECK_THAT(sum, test::has_values(expected)); }),
             test::has_command("transpose"));
}
