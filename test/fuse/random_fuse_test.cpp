// Random programs give the same results eagerly and fused. They compute in integers, so results are equal exactly.
#include <fmt/ranges.h>

#include "support.hpp"

using test::i64;

namespace {

using ints = q::array<int>;
using values = std::optional<std::vector<int>>;  ///< none for a range_error

template <class A>
values read_values(const A& array) {
  try {
    return array.to_vector();
  } catch (const q::range_error&) {
    return std::nullopt;
  }
}

class random_program {
 public:
  random_program(const q::context& ctx, const test::random_generator& random) : ctx_(ctx), random_(random) {
    const q::dims shape =
        random_.pick({q::dims{3, 20}, q::dims{2, 33, 36}, q::dims{5, 1030}, q::dims{9, 7, 16}, q::dims{64, 64}});
    for (int i = 0; i < 2; ++i)
      arrays_.push_back(q::upload(ctx, random_.values<int>(test::count_elements(shape), -99, 99), shape));
    inputs_ = arrays_;
  }

  // Returns all that the program read, and then all that it kept.
  std::vector<values> run(bool is_fused) {
    const auto calls = [&] {
      for (i64 count = random_.between(4, 8); count > 0; --count) run_step();
      if (random_.is_drawn(0.15)) throw std::domain_error("midway");
      run_step();
    };
    const auto calls_and_drops = [&] {
      calls();
      while (arrays_.size() > 2 && random_.is_drawn(0.8))
        arrays_.erase(arrays_.begin() + random_.between(0, std::ssize(arrays_) - 2));
    };
    try {
      is_fused ? ctx_.fuse(calls_and_drops) : calls_and_drops();
    } catch (const std::domain_error&) {
      log += "throw";
    }
    for (const auto* list : {&inputs_, &arrays_})
      for (const ints& array : *list) observed_.push_back(read_values(array));
    for (const q::expression<int>& lazy : expressions_) observed_.push_back(read_lazy(lazy));
    return observed_;
  }

  std::string log;

 private:
  static values read_lazy(const q::expression<int>& lazy) {
    try {
      return read_values(lazy);
    } catch (const q::argument_error&) {
      return std::vector<int>{};
    }
  }

  i64 pick_axis(const ints& x) { return random_.between(0, std::ssize(x.shape()) - 1); }

  ints pick_array() {
    const i64 last = std::ssize(arrays_) - 1;
    const i64 index = random_.is_drawn(0.6) ? last : random_.between(0, last);
    log += fmt::format(" {}", index);
    return arrays_[index];
  }

  ints pick_view() {
    const ints x = pick_array();
    const i64 axis = pick_axis(x);
    const i64 kind = random_.between(0, 15);
    if (kind < 4) log += fmt::format("(view {} axis {})", kind, axis);
    if (kind == 0) return x.transpose();
    if (kind == 1) return x.slice(axis, {}, {}, -1);
    if (kind == 2 && x.shape()[axis] > 4) return x.slice(axis, random_.between(0, 2), -random_.between(1, 2));
    if (kind == 3 && x.shape().size() > 1 && x.strides()[0] * x.shape()[0] == std::ssize(x) && x.strides().back() == 1)
      return q::evaluate(x).reshape({x.shape()[0], -1});
    return x;
  }

  // An array that broadcasts to `x`.
  ints pick_partner(const ints& x) {
    for (int attempt = 0; attempt < 5; ++attempt) {
      ints other = pick_view();
      if (std::ranges::equal(other.shape(), x.shape(), [](i64 a, i64 b) { return a == b || a == 1; })) return other;
    }
    return x;
  }

  q::expression<int> make_expression(const ints& x) {
    const i64 kind = random_.between(0, 7);
    log += fmt::format(" expression {}", kind);
    if (kind < 2) return x;
    if (kind == 2) return x + q::iota<int>(ctx_, x.shape().back());
    if (kind == 3)
      return q::map(q::formula<int>("i, t", "t(i)"), q::abs(x % (random_.is_drawn(0.5) ? 3 : 4)),
                    q::whole(q::upload(ctx_, std::vector{5, -7, 9})));
    const ints y = pick_partner(x);
    return kind < 6 ? 3 * x - y : q::where(x > y, x ^ y, y + 1);
  }

  ints reduce(const ints& x, const q::expression<int>& e) {
    q::reduce_options options{.keep_dims = true};
    if (random_.is_drawn(0.8)) options.axes = {random_.is_drawn(0.6) ? -1 : pick_axis(x)};
    log += fmt::format(" axes {}", options.axes);
    if (!options.axes.empty() && random_.is_drawn(0.25))
      return q::evaluate(q::cast<int>(q::argmax(e, {.axis = options.axes[0], .keep_dims = true}).indices));
    return random_.is_drawn(0.5) ? q::min(e, options) : q::reduce(e, boost::compute::plus<int>(), options);
  }

  ints filter(const ints& x, const q::expression<int>& e) {
    q::dims window = q::dims::filled(x.shape().size(), 3);
    if (random_.is_drawn(0.4)) window[0] = 1;
    q::filter_options options{.boundary = random_.is_drawn(0.7) ? q::boundary::reflect : q::boundary::constant,
                              .value = 4};
    if (random_.is_drawn(0.1)) options.out = x;
    const i64 kind = random_.between(0, 3);
    log += fmt::format(" filter {} window {} in place {}", kind, window, options.out.array.has_value());
    if (kind < 2) return kind == 0 ? q::minimum_filter(e, window, options) : q::maximum_filter(e, window, options);
    if (kind == 2)
      return q::correlate(e, q::upload(ctx_, random_.values<int>(test::count_elements(window), -3, 3), window),
                          options);
    const char* body = window.size() == 2 ? "u(0, -1) ^ u(0, 1) >> 1" : "u(0, -1, 0) ^ u(0, 1, 1) >> 1";
    return q::stencil(e, window, q::formula<int>("u", body), options);
  }

  void run_step() {
    const i64 kind = random_.between(0, 19);
    log += fmt::format("\n{}: step {} of", arrays_.size(), kind);
    const ints x = pick_view();
    const q::expression<int> e = make_expression(x);
    if (kind < 5)
      arrays_.push_back(q::evaluate(e));
    else if (kind < 8)
      x.assign(e);
    else if (kind < 9)
      x.assign(pick_partner(x));
    else if (kind < 14)
      arrays_.push_back(reduce(x, e));
    else if (kind < 18)
      arrays_.push_back(filter(x, e));
    else if (kind < 19)
      expressions_.push_back(e);
    else
      observed_.push_back(read_values(e));
  }

  const q::context& ctx_;
  test::random_generator random_;
  std::vector<ints> inputs_, arrays_;
  std::vector<q::expression<int>> expressions_;
  std::vector<values> observed_;
};

}  // namespace

TEST_CASE("random programs give the same results eagerly and fused", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 4, [&](int, test::random_generator& random) {
    random_program eager(ctx, random);
    const std::vector<values> expected = eager.run(false);
    INFO(eager.log);
    const std::vector<values> actual = random_program(ctx, random).run(true);
    REQUIRE(actual.size() == expected.size());
    for (std::size_t i = 0; i < actual.size(); ++i) {
      CAPTURE(i);
      REQUIRE(actual[i].has_value() == expected[i].has_value());
      if (actual[i] && expected[i]) CHECK_THAT(*actual[i], test::has_values(*expected[i]));
    }
  });
}
