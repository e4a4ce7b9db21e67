// Copies between arrays and the host's memory, blocking and asynchronous.
#include <boost/compute/user_event.hpp>
#include <future>

#include "support.hpp"

using test::i64;

namespace {

// Holds back the context's later commands, and has one of quartet's waiting, until the end of the scope.
class blocked_queue {
 public:
  explicit blocked_queue(const q::context& ctx) : gate_(ctx.queue().get_context()) {
    ctx.queue().enqueue_barrier(gate_);
    q::full(ctx, {1}, 0);
  }
  ~blocked_queue() { gate_.set_status(CL_COMPLETE); }
  blocked_queue(const blocked_queue&) = delete;
  blocked_queue& operator=(const blocked_queue&) = delete;

 private:
  boost::compute::user_event gate_;
};

}  // namespace

TEST_CASE("copies follow any strides on either side, and leave the gaps alone", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 10, [&](int seed, test::random_generator& random) {
    const q::dims shape = random.shape(random.between(0, 3), random.pick({100, 40'000}));
    CAPTURE(seed, shape);
    const test::host_array<int> host{shape, random.values<int>(test::count_elements(shape), -99, 99)};
    const test::placement layout(shape, random);
    std::vector<int> expected(layout.size, 1000), actual = expected;
    test::for_each_index(shape, [&](const q::dims& index) { expected[layout(index)] = host[index]; });
    CHECK(q::upload(ctx, expected.data() + layout.offset, shape, layout.strides).to_vector() == host.values);

    const auto target =
        test::make_scattered(ctx, test::host_array<int>{shape, std::vector<int>(host.values.size())}, random);
    target.copy_from(expected.data() + layout.offset, layout.strides);
    target.copy_to(actual.data() + layout.offset, layout.strides);
    CHECK(actual == expected);
  });
}

TEST_CASE("large copies pass through staging buffers whole") {
  ON_EVERY_PATH(ctx);
  constexpr i64 rows = 1201, columns = 1003, pitch = 1010;
  std::vector<int> values(rows * pitch), copied(values.size());
  std::iota(values.begin(), values.end(), 0);
  const auto whole = q::upload(ctx, values, {rows, pitch});
  whole.copy_to(copied);
  CHECK(std::ranges::equal(copied, values));

  const auto part = q::upload(ctx, values.data(), {rows, columns}, {pitch, 1});
  part.copy_to(copied.data() + 2, {pitch, 1});
  for (i64 row = 0; row < rows; ++row) std::shift_right(&values[row * pitch], &values[row * pitch + columns + 2], 2);
  CHECK(std::ranges::equal(copied, values));
}

TEST_CASE("bad copies are refused") {
  const auto x = test::upload_list({1, 2, 3, 4}).reshape({2, 2});
  std::vector<int> host(5);
  CHECK_THROWS_MATCHES(x.copy_to(host), q::argument_error, test::has_message({"copy_to", "(2, 2)", "has 5"}));
  CHECK_THROWS_MATCHES(x.copy_from_async(host), q::argument_error, test::has_message({"copy_from_async", "has 5"}));
  CHECK_THROWS_MATCHES(x.copy_to(host.data(), {1, 1}), q::argument_error, test::has_message({"overlaps itself"}));
  CHECK_THROWS_MATCHES(x.copy_from(host.data(), {1}), q::argument_error, test::has_message({"strides (1)"}));
  const auto stale = x + 1;
  x.copy_from(std::span(host).first(4));
  CHECK_THROWS_MATCHES(stale.to_vector(), q::argument_error, test::has_message({"was written to"}));
}

TEST_CASE("asynchronous copies keep their order among kernels, and allocate nothing for a frame") {
  ON_EVERY_PATH(ctx);
  constexpr int frame_count = 24, depth = 3, size = 1 << 18;
  std::vector<int> ordinary(2 * frame_count * size);
  const auto pinned = q::pinned<int>(ctx, ordinary.size());
  const std::span<int> memory = GENERATE(false, true) ? std::span<int>(pinned) : std::span(ordinary);
  const auto inputs = memory.first(memory.size() / 2), outputs = memory.last(memory.size() / 2);
  std::iota(inputs.begin(), inputs.end(), 0);

  std::vector<q::array<int>> arrays;
  for (int i = 0; i < 2 * depth; ++i) arrays.push_back(q::empty<int>(ctx, {size}));
  // Nothing waits until the end, so only quartet keeps a slot's frames apart.
  std::vector<q::transfer> transfers;
  const q::profile_report report = ctx.profile([&] {
    for (int frame = 0; frame < frame_count; ++frame) {
      const auto &in = arrays[frame % depth], &out = arrays[depth + frame % depth];
      transfers.push_back(in.copy_from_async(inputs.subspan(frame * size, size)));
      ctx.fuse([&] { out.assign(in + 1); });
      transfers.push_back(out.copy_to_async(outputs.subspan(frame * size, size)));
    }
  });
  ctx.finish();
  CHECK(std::ranges::all_of(transfers, &q::transfer::is_ready));
  CHECK(std::ranges::equal(inputs, outputs, [](int in, int out) { return out == in + 1; }));
  CHECK(report.buffers_created == 0);
}

TEST_CASE("a transfer waits for its own array's commands, and for no others") {
  const q::context ctx;
  ctx.tune(GENERATE("cpu", "gpu"));
  const i64 size = GENERATE(3, 1 << 20);
  const auto looked_up =
      q::map(q::formula<int>("i, t", "t(i)"), q::full(ctx, {size}, 0), q::whole(q::full(ctx, {1}, 7)));
  const auto finished = q::evaluate(looked_up), unused = q::full(ctx, {size}, 0), busy = q::full(ctx, {size}, 0);
  ctx.finish();
  const std::vector<int> sevens(size, 7);
  std::vector<int> early(size), late(size);

  std::future<bool> unrelated;
  q::transfer read, write;
  {
    const blocked_queue blocked(ctx);
    busy.assign(5);
    q::full(ctx, {size}, 1);  // the pool now has a buffer that is still in use
    read = busy.copy_to_async(late);
    write = busy.copy_from_async(sevens);
    unrelated = std::async(std::launch::async, [&] {
      unused.copy_from(sevens);
      unused.copy_to_async(early).wait();
      return finished.to_vector() == sevens && q::upload(ctx, sevens).to_vector() == sevens && early == sevens;
    });
    CHECK(unrelated.wait_for(std::chrono::seconds(60)) == std::future_status::ready);
    CHECK_FALSE(read.is_ready());
    CHECK_FALSE(write.is_ready());
  }
  CHECK(unrelated.get());
  CHECK(std::ranges::equal(busy.to_vector(), sevens));
  read.wait();
  CHECK(std::ranges::count(late, 5) == size);
}

TEST_CASE("an asynchronous copy throws the errors that its array had", "[quick]") {
  const q::context& ctx = test::context();
  const auto x =
      q::evaluate(q::map(q::formula<int>("i, t", "t(i)"), test::upload_list({9}), q::whole(test::upload_list({1}))));
  std::array<int, 1> host{};
  const q::transfer failed = x.copy_to_async(host);
  x.copy_from(std::array{4});
  CHECK_THROWS_MATCHES(failed.wait(), q::range_error, test::has_message({"index 9"}));
  CHECK(x.item() == 4);
  q::empty<int>(ctx, {0}).copy_to_async(std::span(host).first(0)).wait();
}

TEST_CASE("an asynchronous copy reaches a strided view, and a buffer that the client knows") {
  ON_EVERY_PATH(ctx);
  const auto x = q::full(ctx, {4}, 0);
  if (GENERATE(false, true)) x.buffer();
  const std::array values{1, 2};
  std::array<int, 4> host{};
  const q::transfer strided = x.slice(0, {}, {}, 3).copy_from_async(values);
  const q::transfer dense = x.slice(0, 1, 3).copy_from_async(values);
  x.slice(0, {}, {}, -1).copy_to_async(host).wait();
  CHECK(host == std::array{2, 2, 1, 1});
}

TEST_CASE("threads that write and copy their own rows of one array see their own values") {
  const q::context& ctx = test::context(test::path::gpu);
  const auto shared = q::full(ctx, {4, 256}, 0);
  const auto count_mismatches = [&](int row) {
    const auto own = shared.slice(0, row, row + 1);
    std::vector<int> host(256);
    i64 count = 0;
    for (int round = 0; round < 200; ++round) {
      std::ranges::fill(host, round);
      own.copy_from(host);
      own += 1;
      round % 2 == 0 ? own.copy_to(host) : own.copy_to_async(host).wait();
      count += 256 - std::ranges::count(host, round + 1);
    }
    return count;
  };
  std::vector<std::future<i64>> threads;
  for (int row = 0; row < 4; ++row) threads.push_back(std::async(std::launch::async, count_mismatches, row));
  for (auto& thread : threads) CHECK(thread.get() == 0);
}
