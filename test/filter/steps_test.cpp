#include <fmt/format.h>

#include "filter/reference.hpp"
#include "graph/formula/function.hpp"

using test::i64;

namespace {

// A sum of fields at random offsets, in wrapping arithmetic, so that every step is exact.
struct random_formula {
  random_formula(const q::dims& window, test::random_generator& random) {
    for (i64 count = random.between(2, 5); count > 0; --count) {
      q::dims offsets = q::dims::filled(window.size(), 0);
      const i64 star_axis = random.between(random.is_drawn(0.7) ? 0 : -3, std::ssize(window) - 1);
      for (std::size_t axis = 0; axis < window.size(); ++axis)
        if (star_axis < 0 || std::cmp_equal(axis, star_axis))
          offsets[axis] = random.between(0, window[axis] - 1) - window[axis] / 2;
      terms.emplace_back(random.between(0, 2), offsets);
      // An offset with the scalar `zero` is one that no analysis knows.
      source += fmt::format(" + {}u * {}({}{})", 2 * terms.size() + 1, "uvw"[terms.back().first],
                            random.is_drawn(0.08) ? "zero + " : "", fmt::join(offsets, ", "));
    }
  }

  unsigned compute(const std::vector<test::host_array<unsigned>>& fields, const q::dims& index,
                   const q::filter_options& options) const {
    unsigned sum = 1, factor = 1;
    for (const auto& [field, offsets] : terms) {
      q::dims source_index = index;
      for (std::size_t axis = 0; axis < index.size(); ++axis)
        source_index[axis] =
            test::get_boundary_index(options.boundaries[axis], index[axis] + offsets[axis], fields[0].shape[axis]);
      sum += (factor += 2) * (source_index.contains(-1) ? 7 : fields[field][source_index]);
    }
    return sum;
  }

  std::vector<std::pair<i64, q::dims>> terms;
  std::string source = "1u";
};

q::detail::offset_analysis analyse_body(const char* body) { return q::formula<float>("u, k", body).untyped()->offsets; }

}  // namespace

TEST_CASE("random time steps agree with the host", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 8, [&](int seed, test::random_generator& random) {
    const q::dims shape =
        std::array{q::dims{random.between(1, 3000)}, q::dims{random.between(1, 90), random.between(1, 290)},
                   q::dims{random.between(1, 30), random.between(1, 40), random.between(1, 70)}}[std::min(seed % 4, 2)];
    q::dims window;
    q::filter_options options{.value = 7, .steps = random.pick({1, 2, 4, 7, 12})};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      window.push_back(random.pick({1, 2, 3, 3, 3, 3, 5}));
      options.boundaries.push_back(static_cast<q::boundary>(random.between(0, 4)));
    }
    const std::array formulas{random_formula(window, random), random_formula(window, random)};
    const bool has_two = random.is_drawn(0.5);
    CAPTURE(shape, window, options.boundaries, *options.steps, has_two, formulas[0].source, formulas[1].source);

    std::vector<test::host_array<unsigned>> fields;
    for (int i = 0; i < 3; ++i)
      fields.push_back({shape, random.values<unsigned>(test::count_elements(shape), 0, 1000)});
    const std::tuple arguments{test::make_scattered(ctx, fields[0], random), q::upload(ctx, fields[1].values, shape), 0,
                               q::upload(ctx, fields[2].values, shape)};
    for (i64 step = 0; step < *options.steps; ++step) {
      auto next = fields;
      for (int i = 0; i < (has_two ? 2 : 1); ++i) {
        next[i].values.clear();
        test::for_each_index(shape, [&](const q::dims& index) {
          next[i].values.push_back(formulas[i].compute(fields, index, options));
        });
      }
      fields = std::move(next);
    }

    const q::formula<unsigned> first("u, v, zero, w", formulas[0].source), second("u, v, zero, w", formulas[1].source);
    if (has_two) {
      const auto [u, v] = q::stencil(arguments, window, std::tuple{first, second}, options);
      CHECK_THAT(u, test::has_values(fields[0].values));
      CHECK_THAT(v, test::has_values(fields[1].values));
      return;
    }
    if (const i64 choice = random.between(0, 2); choice > 0)
      options.out = choice == 1 ? std::get<0>(arguments) : std::get<1>(arguments);
    CHECK_THAT(q::stencil(arguments, window, first, options), test::has_values(fields[0].values));
  });
}

TEST_CASE("many steps take few launches and two copies of the field") {
  const auto& ctx = test::context(test::path::gpu);
  const q::formula<int> shift("u", "u(-1) + 1");
  const auto start = q::evaluate(q::iota<int>(ctx, 100));
  q::array<int> result;
  const auto report =
      ctx.profile([&] { result = q::stencil(start, 3, shift, {.boundary = q::boundary::wrap, .steps = 3001}); });
  CHECK(report.commands.size() < 400);
  CHECK_THAT(result, test::has_values(q::evaluate(q::roll(start, {1}, {0}) + 3001).to_vector()));
  CHECK_THAT(q::stencil(start, 3, shift, {.steps = 0}), test::has_values(start.to_vector()));

  std::vector<int> host(100'000, 1);
  const auto smooth = [&](const q::array<int>& chunk) { return q::stencil(chunk, 3, shift, {.steps = 5}); };
  CHECK_THROWS_MATCHES(q::stream(ctx, host, {100'000}, host, smooth, {.halo = 4, .memory = 100'000}), q::argument_error,
                       test::has_message({"halo >= 5"}));
}

TEST_CASE("a stencil takes tables and helper functions, and gives several results", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto x = q::upload(ctx, std::vector<std::uint8_t>{0, 1, 2, 1});
  const auto table = q::upload(ctx, std::vector{10.F, 20.F, 30.F});
  const q::formula<float> energy("u, lut", R"(
    #define SCALE 2
    float square(float x) { return SCALE * x * x; }
    square(lut(u(1)) - lut(u(0))))");
  const auto [squares, rises] =
      q::stencil(std::tuple{x, q::whole(table)}, 3, std::tuple{energy, q::formula<bool>("u, lut", "u(1) > u(0)")});
  CHECK_THAT(squares, test::has_values(std::vector{200, 200, 200, 0}));
  CHECK_THAT(rises, test::has_values(std::vector{1, 1, 0, 0}));
  CHECK_THROWS_MATCHES(q::stencil(std::tuple{x, q::whole(table.slice(0, 0, 2))}, 3, energy).to_vector(), q::range_error,
                       test::has_message({"index 2", "lut"}));
}

TEST_CASE("bad steps are refused") {
  const auto x = test::upload_list({1.F, 2.F, 3.F});
  const q::formula<float> copy("u", "u(0)");
  const auto check = [](const auto& call, const char* message) {
    CHECK_THROWS_MATCHES(call(), q::argument_error, test::has_message({message}));
  };
  check([&] { q::stencil(x, 3, copy, {.steps = -1}); }, "steps = -1");
  check([&] { q::stencil(x, 3, copy, {.boundary = q::boundary::valid, .steps = 2}); }, "valid");
  check([&] { q::stencil(x, 3, q::formula<int>("u", "u(0)"), {.steps = 2}); }, "narrow");
  check([&] { q::stencil(x, 3, std::tuple{copy, copy}, {.steps = 2}); }, "2 formulas");
  check([&] { q::stencil(x, 3, std::tuple{copy, copy}, {.out = x}); }, ".out");
  check([&] { q::uniform_filter(x, 3, {.steps = 2}); }, ".steps");
}

TEST_CASE("offsets are found through constant loops, and never too few") {
  const auto get_range = [](const char* body) {
    const auto analysis = analyse_body(body);
    const auto range = analysis.is_complete ? analysis.calls.at(0).offsets.at(0) : q::detail::offset_range();
    return range.is_known() ? q::dims{range.low, range.high} : q::dims{};
  };
  CHECK(get_range("u(-(1 + 2) * 2)") == q::dims{-6, -6});
  CHECK(get_range("const int r = 2; float s = 0; for (int i = -r; i <= r; ++i) s += u(i); return s;") ==
        q::dims{-2, 2});
  CHECK(get_range("float s = 0; for (int i = 8; i > 0; i -= 2) if (k) s += 1; else s += u(i / 3 - 1); return s;") ==
        q::dims{-1, 1});
  CHECK(analyse_body("float s = 0; for (int i = 0; i < 3; i++) for (int j = 0; j < 4; j++) s += u(i, j); return s;")
            .call_count == 12);
  for (const char* body :
       {"u(k)", "u(010)", "u(1 << 2)", "int r = 1; r += 2; return u(r);", "int r = 1; { int r = k; return u(r); }",
        "int i = k; for (int i = 0; i < 3; ++i) ; return u(i);",
        "for (int i = 0; i < 3; ++i) { (i)--; return u(i); } return 0;",
        "for (int i = 0; i < 3 || k; ++i) return u(i); return 0;", "for (int i = 0; i < 3; --i) return u(i); return 0;",
        "int r = 1; int* p = &r; *p = 5; return u(r);", "#if 0\n#define R 1\n#else\n#define R 2\n#endif\nu(R)"}) {
    CAPTURE(body);
    CHECK(get_range(body).empty());
  }
  CHECK(analyse_body("u(0) + u(1)").is_total);
  CHECK_FALSE(analyse_body("float s = u(0); while (s < 9) s *= 2; return s;").is_total);
}
