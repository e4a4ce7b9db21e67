// Every rank has the whole array too, and compares the split results with its own.
#include <future>
#include <quartet/mpi.hpp>

#include "support.hpp"

using test::i64;

namespace {

const q::mpi::world& ranks() {
  static const auto* const shared = [] {
    MPI_Init(nullptr, nullptr);
    std::atexit([] { MPI_Finalize(); });
    return new q::mpi::world;
  }();
  return *shared;
}

constexpr i64 items = 61;

// Even slabs, slabs thinner than the halo, and empty ones first or in the middle.
q::mpi::slab get_slab(int split) {
  if (split == 0) return ranks().share(items);
  const std::array<std::array<i64, 2>, 3> cuts{{{1, 2}, {0, 59}, {30, 30}}};
  const auto cut = [&](int rank) {
    return rank == 0 ? 0 : rank == ranks().size() ? items : cuts[split - 1][std::min(rank, 2) - 1];
  };
  return {cut(ranks().rank()), cut(ranks().rank() + 1) - cut(ranks().rank())};
}

template <class T>
q::array<T> slice_slab(const q::array<T>& whole, const q::mpi::slab& slab) {
  return whole.slice(0, slab.first, slab.first + slab.count);
}

q::array<float> make_ties_and_nan() {
  const auto whole = test::random_generator(1).values<int>(items * 4, 1, 9);
  std::vector<float> values(whole.begin(), whole.end());
  for (int i = 0; i < items; ++i) values[4 * i + 3] = test::nan;
  values[4 * 40] = values[4 * 60] = test::nan;
  return q::upload(ranks().context(), values, {items, 4});
}

}  // namespace

TEST_CASE("split reductions equal the whole array's") {
  const auto slab = get_slab(GENERATE(0, 1, 2, 3));
  const auto x = make_ties_and_nan();
  const q::reduce_options options{.axes = {0}, .skip_nan = GENERATE(false, true)};
  CHECK_THAT(q::mpi::sum(ranks(), slice_slab(x, slab), options), test::has_values(q::sum(x, options).to_vector()));
  CHECK_THAT(q::mpi::mean(ranks(), slice_slab(x, slab), options),
             test::has_values(q::mean(x, options).to_vector(), 1e-6));
  CHECK_THAT(q::mpi::max(ranks(), slice_slab(x, slab), options), test::has_values(q::max(x, options).to_vector()));
  CHECK_THAT(q::mpi::min(ranks(), slice_slab(x, slab), {.axes = {1}}),
             test::has_values(slice_slab(q::min(x, {.axes = {1}}), slab).to_vector()));
  const q::reducer bits(q::formula<int>("a, b", "a ^ b"), 0);
  CHECK(q::mpi::reduce(ranks(), q::cast<int>(slice_slab(x, slab)), bits).item() ==
        q::reduce(q::cast<int>(x), bits).item());
  for (const q::arg_options& search : {q::arg_options{0, options.skip_nan}, q::arg_options{{}, options.skip_nan}}) {
    const auto actual = q::mpi::argmin(ranks(), slice_slab(x, slab), search);
    CHECK_THAT(actual.values, test::has_values(q::argmin(x, search).values.to_vector()));
    CHECK_THAT(actual.indices, test::has_values(q::argmin(x, search).indices.to_vector()));
  }
}

TEST_CASE("split filters and transforms equal the whole array's") {
  const auto slab = get_slab(GENERATE(0, 1, 2, 3));
  const auto x = q::upload(ranks().context(), test::random_generator(1).values<int>(items * 8, 0, 1000), {items, 8});
  const auto filter = [](const auto& chunk) {
    return q::minimum_filter(chunk, {5, 3}, {.boundary = q::boundary::mirror});
  };
  CHECK_THAT(q::mpi::filter(ranks(), slice_slab(x, slab), 2, filter),
             test::has_values(slice_slab(filter(x), slab).to_vector()));
  CHECK_THAT(q::mpi::rfft(ranks(), slice_slab(x, slab)),
             test::has_values(slice_slab(q::rfft(x), slab).to_vector(), 0, 1e-2));
}

TEST_CASE("collectives work inside fuse, with the same halo check") {
  const q::context& ctx = ranks().context();
  const auto whole = q::evaluate(q::iota<float>(ctx, items * 4) * 7 - 100).reshape({items, 4});
  const auto gradient = [](const auto& x) { return q::evaluate(q::maximum_filter(x, 5) - q::minimum_filter(x, 5)); };
  const auto compute_total = [&](i64 halo) {
    return ctx.fuse([&] {
      return q::mpi::sum(ranks(),
                         q::mpi::filter(ranks(), q::evaluate(slice_slab(whole, get_slab(0)) + 1), halo, gradient));
    });
  };
  CHECK(compute_total(2).item() == q::sum(gradient(whole)).item());
  CHECK_THROWS_MATCHES(compute_total(1), q::argument_error, test::has_message({"halo >= 2"}));
}

TEST_CASE("bad input on one rank is an error on all") {
  const auto& ctx = ranks().context();
  const bool last = ranks().rank() + 1 == ranks().size();
  const std::string where = "on rank " + std::to_string(ranks().size() - 1);
  const auto x = q::full(ctx, {3, 4}, 1.F);
  CHECK_THROWS_MATCHES(q::mpi::sum(ranks(), last ? q::array<float>() : x), q::argument_error,
                       test::has_message({"placeholder", where}));
  if (ranks().size() > 1) {
    CHECK_THROWS_MATCHES(q::mpi::sum(ranks(), last ? x.transpose() : x), q::argument_error,
                         test::has_message({"disagree", "(3)", "(4)"}));
    CHECK_THROWS_MATCHES(q::mpi::argmin(ranks(), x, {.axis = last ? 7 : 0}), q::argument_error,
                         test::has_message({"disagree", "axis 7"}));
  }
  const auto fail_last = [&](const auto& chunk) { return last ? throw std::logic_error("mine") : chunk; };
  CHECK_THROWS_MATCHES(q::mpi::filter(ranks(), x, 1, fail_last), q::error, test::has_message({"mine", where}));
  const auto look_up = q::map(q::formula<float>("i, t", "t(0, (int)i)"), x + (last ? 9 : 0), q::whole(x));
  CHECK_THROWS_MATCHES(q::mpi::sum(ranks(), look_up), q::range_error, test::has_message({"index 10", where}));
  CHECK_THROWS_MATCHES(q::mpi::filter(ranks(), x, 1, [](const auto& chunk) { return q::minimum_filter(chunk, 5); }),
                       q::argument_error, test::has_message({"halo >= 2"}));
  CHECK_THROWS_MATCHES(q::mpi::fft(ranks(), x, {.axes = {0}}), q::argument_error, test::has_message({"first axis"}));
  CHECK_THROWS_MATCHES(q::mpi::min(ranks(), x.slice(0, 0, 0)), q::argument_error, test::has_message({"empty"}));
  CHECK(q::mpi::sum(ranks(), x.slice(0, 0, 0)).item() == 0);
  CHECK(q::mpi::sum(ranks(), x).item() == static_cast<float>(12 * ranks().size()));
}

TEST_CASE("a range_error on one rank is thrown on all, whatever the axes") {
  const bool is_last = ranks().rank() + 1 == ranks().size();
  const auto x = q::full(ranks().context(), {3, 4}, 1.F);
  const auto look_up = q::map(q::formula<float>("i, t", "t(0, (int)i)"), x + (is_last ? 9 : 0), q::whole(x));
  CHECK_THROWS_MATCHES(q::mpi::fft(ranks(), look_up), q::range_error, test::has_message({"index 10"}));
  CHECK_THROWS_MATCHES(q::mpi::sum(ranks(), look_up, {1}), q::range_error, test::has_message({"index 10"}));
  CHECK_THROWS_MATCHES(q::mpi::argmin(ranks(), look_up, {.axis = 1}), q::range_error, test::has_message({"index 10"}));
}

TEST_CASE("collectives may be nested in together") {
  const auto x = q::full(ranks().context(), {2}, 1);
  const int failing_rank = GENERATE(0, ranks().size() - 1);
  const auto fail_here = [&] {
    if (ranks().rank() == failing_rank) throw std::logic_error("mine");
  };
  const auto add_up = [&] {
    const i64 total = q::mpi::sum(ranks(), x).item();
    CHECK(total == 2 * ranks().size());
  };
  const auto fail_then_catch = [&] {
    fail_here();
    CHECK_THROWS_MATCHES(add_up(), q::error, test::has_message({"mine"}));
    CHECK_THROWS_MATCHES(ranks().together(add_up), q::error, test::has_message({"mine"}));
  };
  CHECK_THROWS_MATCHES(ranks().together([&] { fail_here(), add_up(); }), q::error, test::has_message({"mine"}));
  CHECK_THROWS_MATCHES(ranks().together([&] { add_up(), fail_here(); }), q::error, test::has_message({"mine"}));
  CHECK_THROWS_MATCHES(ranks().together(fail_then_catch), q::error, test::has_message({"mine"}));
  if (ranks().size() > 1)
    CHECK_THROWS_MATCHES(ranks().together([&] { ranks().rank() == failing_rank ? void() : add_up(); }),
                         q::argument_error, test::has_message({"only some"}));
  ranks().together(add_up);
}

TEST_CASE("ranks must pass the same reducer") {
  if (ranks().size() == 1) return;
  const bool is_first = ranks().rank() == 0;
  const auto x = q::full(ranks().context(), {2}, 1);
  const auto reduce_by = [&](const char* body, int identity) {
    q::mpi::reduce(ranks(), x, q::reducer(q::formula<int>("a, b", body), identity));
  };
  CHECK_THROWS_MATCHES(reduce_by(is_first ? "a | b" : "a + b", 0), q::argument_error,
                       test::has_message({"disagree", "a | b", "a + b"}));
  CHECK_THROWS_MATCHES(reduce_by("max(a, b)", is_first ? 0 : 9), q::argument_error,
                       test::has_message({"disagree", "identity 9"}));
}

TEST_CASE("a thread that MPI's level forbids gets an error") {
  const auto x = q::full(ranks().context(), {2}, 1);
  int level = 0;
  MPI_Query_thread(&level);
  if (level >= MPI_THREAD_SERIALIZED) return;
  CHECK_THROWS_MATCHES(std::async(std::launch::async, [&] { q::mpi::sum(ranks(), x); }).get(), q::argument_error,
                       test::has_message({"MPI_Init_thread"}));
}

TEST_CASE("a split mean has the range and precision of one device's") {
  const auto x = q::full(ranks().context(), {ranks().share(8).count}, i64{1'700'000'000'000'000'000});
  CHECK_THAT(q::mpi::mean(ranks(), x), test::has_values(std::vector{1.7e18}, 1e-6));
  const auto wide = q::empty<double>(ranks().context(), {});
  q::mpi::mean(ranks(), x / 1'000'000'000 + 2, {.out = wide});
  CHECK(wide.item() == 1700000002);
}

TEST_CASE("a split filter is the whole array's, or an error") {
  const auto& ctx = ranks().context();
  const auto slab = ranks().share(items);
  const auto x = q::upload(ctx, test::random_generator(1).values<int>(items * 8, 0, 1000), {items, 8});
  const auto in_place = [](const q::array<int>& chunk) {
    chunk.assign(chunk * 2);
    return q::minimum_filter(chunk, 3);
  };
  CHECK_THAT(q::mpi::filter(ranks(), q::evaluate(slice_slab(x, slab)), 1, in_place),
             test::has_values(slice_slab(in_place(q::evaluate(x)), slab).to_vector()));
  const auto centre = [](const auto& chunk) { return chunk - q::mean(chunk, {0}); };
  CHECK_THROWS_MATCHES(q::mpi::filter(ranks(), slice_slab(x, slab), 2, centre), q::argument_error,
                       test::has_message({"mean", "chunked axis"}));
  CHECK_THROWS_MATCHES(q::mpi::filter(ranks(), x.slice(0, 0, 1), 0, centre), q::argument_error,
                       test::has_message({"mean", "chunked axis"}));
}
