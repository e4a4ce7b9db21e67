#include <numeric>

#include "support.hpp"

using test::i64;
namespace compute = boost::compute;

namespace {

q::array<int> upload_iota(const q::dims& shape) {
  std::vector<int> values(test::count_elements(shape));
  std::iota(values.begin(), values.end(), 0);
  return q::upload(test::context(), values, shape);
}

// Reads a view by its own strides, with no kernel.
std::vector<int> list_addresses(const q::array<int>& x) {
  std::vector<int> result;
  test::for_each_index(x.shape(), [&](const q::dims& i) {
    result.push_back(static_cast<int>(std::inner_product(i.begin(), i.end(), x.strides().begin(), x.offset())));
  });
  return result;
}

}  // namespace

TEST_CASE("slices follow Python") {
  const auto x = upload_iota({10});
  CHECK(list_addresses(x.slice(0, 2, 8, 3)) == std::vector{2, 5});
  CHECK(list_addresses(x.slice(-1, -3, 99)) == std::vector{7, 8, 9});
  CHECK(list_addresses(x.slice(0, {}, {}, -4)) == std::vector{9, 5, 1});
  CHECK(list_addresses(x.slice(0, 3, -99, -1)) == std::vector{3, 2, 1, 0});
  CHECK(list_addresses(x.slice(0, 4, {}, std::numeric_limits<i64>::min())) == std::vector{4});
  CHECK(x.slice(0, 7, 2).to_vector().empty());
  CHECK_THROWS_MATCHES(x.slice(0, 0, 5, 0), q::argument_error, test::has_message({"slice", "step"}));
  CHECK_THROWS_MATCHES(x.slice(1, 0, 5), q::argument_error, test::has_message({"slice", "axis 1", "(10)"}));
}

TEST_CASE("a reshape is a view or an error") {
  const auto x = upload_iota({2, 3, 8});
  CHECK(x.reshape({-1, 4}).shape() == q::dims{12, 4});
  for (const auto& view : {x.slice(2, 0, 8, 2), x.slice(2, 0, 4), x.transpose({1, 0, 2}).slice(2, 7, 3, -1)})
    CHECK(list_addresses(view.reshape({view.shape()[0], 1, view.shape()[1], 2, 2})) == list_addresses(view));
  CHECK(list_addresses(x.slice(2, 0, 8, 2).reshape({8, 3})) == list_addresses(x.slice(2, 0, 8, 2)));
  CHECK_THROWS_MATCHES(x.transpose().reshape({48}), q::argument_error, test::has_message({"reshape", "copy"}));
  CHECK_THROWS_MATCHES(x.slice(2, 0, 4).reshape({3, 8}), q::argument_error, test::has_message({"reshape", "copy"}));
  CHECK_THROWS_MATCHES(x.reshape({5, -1}), q::argument_error, test::has_message({"(2, 3, 8)", "(5, -1)"}));
}

TEST_CASE("a strided view reads in row-major order", "[quick]") {
  const auto x = upload_iota({2, 3});
  CHECK_THAT(x.transpose(), test::has_values(std::vector{0, 3, 1, 4, 2, 5}));
  CHECK(x.slice(0, 1, 2).slice(1, 2, 3).item() == 5);
  CHECK_THROWS_MATCHES(x.item(), q::argument_error, test::has_message({"item", "(2, 3)"}));
  CHECK_THROWS_MATCHES(x.transpose({0, 0}), q::argument_error, test::has_message({"transpose", "twice"}));
}

TEST_CASE("impossible shapes are refused at once") {
  const auto& ctx = test::context();
  CHECK_THROWS_MATCHES(q::empty<float>(ctx, {3, -1}), q::argument_error, test::has_message({"empty", "negative"}));
  CHECK_THROWS_MATCHES(q::empty<float>(ctx, {i64{1} << 40, i64{1} << 40}), q::argument_error,
                       test::has_message({"too many"}));
  CHECK_THROWS_MATCHES(q::empty<float>(ctx, {~std::size_t{0}}), q::argument_error, test::has_message({"too many"}));
  CHECK_THROWS_MATCHES(q::empty<float>(ctx, {1, 1, 1, 1, 1, 1, 1, 1, 1}), q::argument_error,
                       test::has_message({"8 dimensions"}));
  CHECK_THROWS_MATCHES(q::empty<float>(ctx, {i64{1} << 50}), q::out_of_memory, test::has_message({"largest buffer"}));
  CHECK_THROWS_MATCHES(q::upload(ctx, std::vector{1, 2, 3}, {2, 2}), q::argument_error,
                       test::has_message({"upload", "(2, 2)", "has 3"}));
  CHECK_THROWS_MATCHES(q::sum(q::array<int>()), q::argument_error, test::has_message({"placeholder"}));
}

TEST_CASE("a view of a buffer stays inside it") {
  const auto& ctx = test::context();
  const compute::buffer buffer(ctx.queue().get_context(), 10 * sizeof(int));
  CHECK(q::view<int>(ctx, buffer, {5}, 9, {-2}).size() == 5);
  CHECK_THROWS_MATCHES(q::view<int>(ctx, buffer, {3, 4}), q::argument_error,
                       test::has_message({"view", "10 elements"}));
  CHECK_THROWS_MATCHES(q::view<int>(ctx, buffer, {6}, 9, {-2}), q::argument_error, test::has_message({"leaves"}));
  CHECK_THROWS_MATCHES(q::view<int>(ctx, buffer, {3}, 0, {i64{1} << 62}), q::argument_error,
                       test::has_message({"overflow"}));
  CHECK_THROWS_MATCHES(q::view<int>(q::context{}, buffer, {3}), q::argument_error,
                       test::has_message({"another OpenCL context"}));
}

TEST_CASE("views of one buffer, and of its sub-buffers, know of each other") {
  const auto& ctx = test::context();
  compute::buffer buffer = upload_iota({4096}).buffer();
  const auto whole = q::view<int>(ctx, buffer, {4096});
  const auto chunk = q::view<int>(ctx, buffer.create_subbuffer(CL_MEM_READ_WRITE, 4096, 4096), {1024});
  const auto doubled = whole * 2;
  chunk.assign(whole.slice(0, 1023, 2047));
  CHECK_THAT(whole.slice(0, 2045, 2049), test::has_values(std::vector{2044, 2045, 2046, 2048}));
  CHECK_THROWS_MATCHES(doubled.to_vector(), q::argument_error, test::has_message({"written to"}));
}

TEST_CASE("a buffer's access flags are kept to") {
  const auto& ctx = test::context();
  const auto with = [&](cl_mem_flags flags) {
    return q::view<int>(ctx, boost::compute::buffer(ctx.queue().get_context(), 16, flags), {4});
  };
  CHECK_THROWS_MATCHES(with(CL_MEM_READ_ONLY).assign(1), q::argument_error, test::has_message({"read-only"}));
  CHECK_THROWS_MATCHES(with(CL_MEM_WRITE_ONLY), q::argument_error, test::has_message({"write-only"}));
}

TEST_CASE("a warm loop creates no buffers") {
  const q::context ctx;
  const auto step = [&] { CHECK(q::sum(q::evaluate(q::full(ctx, {300'000}, 1) + 1)).item() == 600'000); };
  CHECK(ctx.profile(step).buffers_created > 0);
  CHECK(ctx.profile(step).buffers_created == 0);
}

TEST_CASE("the pool never recycles a buffer that the client has seen") {
  const q::context ctx;
  const compute::buffer kept = q::upload(ctx, std::vector{1, 2, 3}).buffer();
  for (int i = 0; i < 3; ++i) q::upload(ctx, std::vector{7, 7, 7});
  CHECK_THAT(q::view<int>(ctx, kept, {3}), test::has_values(std::vector{1, 2, 3}));
}

TEST_CASE("stack copies a list or a range") {
  const auto x = upload_iota({2});
  CHECK_THAT(q::stack({x, x.slice(0, {}, {}, -1)}), test::has_values(std::vector{0, 1, 1, 0}));
  CHECK(q::stack(std::vector(12, x + 1)).shape() == q::dims{12, 2});
  CHECK_THROWS_MATCHES(q::stack({x, upload_iota({3})}), q::argument_error,
                       test::has_message({"stack", "item 1", "(3)", "(2)"}));
  CHECK_THROWS_MATCHES(q::stack(std::vector<q::array<int>>()), q::argument_error, test::has_message({"nothing"}));
}

TEST_CASE("a read-only sub-buffer of a writable buffer is not written") {
  const auto& ctx = test::context();
  compute::buffer buffer = upload_iota({4096}).buffer();
  const auto chunk = q::view<int>(ctx, buffer.create_subbuffer(CL_MEM_READ_ONLY, 4096, 4096), {32, 32});
  CHECK_THROWS_MATCHES(chunk.transpose().slice(0, 0, 1).assign(1), q::argument_error, test::has_message({"read-only"}));
  CHECK_THROWS_MATCHES(q::minimum_filter(chunk, 3, {.out = chunk}), q::argument_error,
                       test::has_message({"read-only"}));
  CHECK(q::min(chunk).item() == 1024);
}

TEST_CASE("a buffer that the host may not access can be read") {
  const auto& ctx = test::context();
  const auto flag = GENERATE(CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_WRITE_ONLY);
  const auto x = q::view<int>(ctx, compute::buffer(ctx.queue().get_context(), 8, CL_MEM_READ_WRITE | flag), {2});
  x.assign(7);
  CHECK_THAT(x, test::has_values(std::vector{7, 7}));
  CHECK(x.slice(0, 1, 2).item() == 7);
}

TEST_CASE("finish throws, once, a range_error whose result the client may read directly") {
  const q::context ctx;
  const auto indices = q::upload(ctx, std::vector{0, 9});
  const auto look_up = q::map(q::formula<int>("i, t", "t(i)"), indices, q::whole(indices));
  const auto own = q::view<int>(ctx, compute::buffer(ctx.queue().get_context(), 8), {2});
  const auto internal = q::evaluate(look_up);
  CHECK_NOTHROW(ctx.finish());
  internal.buffer();
  CHECK_THROWS_MATCHES(ctx.finish(), q::range_error, test::has_message({"index 9"}));

  own.assign(look_up);
  for (int i = 0; i < 3000; ++i) own.assign(q::map(q::formula<int>("i, t", "t(i & 1)"), indices, q::whole(indices)));
  CHECK_THROWS_MATCHES(ctx.finish(), q::range_error, test::has_message({"index 9"}));
  CHECK_NOTHROW(ctx.finish());
  own.assign(look_up);
  CHECK_THROWS_MATCHES(own.to_vector(), q::range_error, test::has_message({"index 9"}));
  CHECK_NOTHROW(ctx.finish());
}
