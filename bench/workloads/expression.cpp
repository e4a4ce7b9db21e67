// Element-wise expressions, and the device's copy bandwidth.

#include "workloads/data.hpp"

namespace bench {

namespace {

std::vector<job> copy(const q::context& ctx) {
  const auto x = make_noise<float>(ctx, {std::min<cl_ulong>(1 << 27, ctx.device().max_memory_alloc_size() / 4)});
  const auto y = q::empty<float>(ctx, x.shape());
  const auto run = [=] {
    ctx.queue().enqueue_copy_buffer(x.buffer(), y.buffer(), 0, 0, x.size() * sizeof(float));
    return y;
  };
  return {make_checked_job(run, {count_elements(x.shape()), 1, 0, [](i64 i) { return get_noise<float>(i); }},
                           get_bytes(x))};
}

enum class second { dense, misaligned, transposed, row };

// 2 * a + b, where b is laid out in one of several ways.
template <class T>
workload make_combination_workload(const std::string& name, i64 rows, i64 columns, second form) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto a = make_noise<T>(ctx, {rows, columns});
    const auto b = form == second::transposed ? make_noise<T>(ctx, {columns, rows}, 1).transpose()
                   : form == second::row      ? make_noise<T>(ctx, {columns}, 1)
                                              : make_noise<T>(ctx, a.shape(), 1, form == second::misaligned ? 1 : 0);
    const expectation expected(rows * columns, 1, 1e-6, [=](i64 i) {
      const i64 other = form == second::transposed ? i % columns * rows + i / columns
                        : form == second::row      ? i % columns
                                                   : i;
      return static_cast<double>(static_cast<T>(2 * get_noise<T>(i) + get_noise<T>(other, 1)));
    });
    return {make_checked_job([=] { return q::evaluate(q::cast<T>(2 * a + b)); }, expected, get_bytes(a, b))};
  };
  return {"map/" + name, "2 a + b, " + std::to_string(rows) + " x " + std::to_string(columns), prepare};
}

// The length of each of many short vectors, whose other two axes are transposed.
std::vector<job> prepare_transposed_lazy_sum(const q::context& ctx) {
  constexpr i64 rows = 5001, columns = 4507, terms = 3;
  const auto x = make_noise<float>(ctx, {columns, rows, terms}).transpose({1, 0, 2});
  const expectation expected(rows * columns, 1, 1e-6, [=](i64 i) {
    double squares = 0;
    for (i64 k = 0; k < terms; ++k)
      squares += std::pow(get_noise<float>((i % columns * rows + i / columns) * terms + k), 2);
    return std::sqrt(squares);
  });
  return {make_checked_job([=] { return q::evaluate(q::sqrt(q::lazy_sum(x * x, 2))); }, expected, get_bytes(x))};
}

// 2 * view(x). `get_source` gives the position in x of an element of the result, or -1 for a zero.
template <class View>
workload make_view_workload(const std::string& name, const q::dims& shape, const View& view,
                            const std::function<i64(i64)>& get_source) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto x = make_noise<float>(ctx, shape);
    const expectation expected(count_elements(view(x).shape()), 1, 0,
                               [=](i64 i) { return get_source(i) < 0 ? 0 : 2 * get_noise<float>(get_source(i)); });
    return {make_checked_job([=] { return q::evaluate(2 * view(x)); }, expected, get_bytes(x))};
  };
  return {"view/" + name, "twice a view of " + format_shape(shape), prepare};
}

void add_view_workloads(workloads& all) {
  using floats = q::array<float>;
  constexpr i64 n = 8192, width = 5, padded = n + 2 * width;
  const auto add = [&](const char* name, const auto& view, const std::function<i64(i64)>& get_source) {
    all.push_back(make_view_workload(name, {n, n}, view, get_source));
  };
  add(
      "pad", [](const floats& x) { return q::pad(x, width, width); },
      [](i64 i) {
        const i64 row = i / padded - width, column = i % padded - width;
        return std::min(row, column) < 0 || std::max(row, column) >= n ? -1 : row * n + column;
      });
  add(
      "pad-reflect", [](const floats& x) { return q::pad(x, width, width, {.boundary = q::boundary::reflect}); },
      [](i64 i) {
        const auto reflect = [](i64 k) { return k < 0 ? -1 - k : k >= n ? 2 * n - 1 - k : k; };
        return reflect(i / padded - width) * n + reflect(i % padded - width);
      });
  all.push_back(make_view_workload(
      "pad-tiles", {1024, 250, 250},
      [](const floats& x) {
        return q::pad(x, {0, 3, 3}, {0, 3, 3});
      },
      [](i64 i) {
        const i64 row = i / 256 % 256 - 3, column = i % 256 - 3;
        return std::min(row, column) < 0 || std::max(row, column) >= 250 ? -1 : (i / 65536 * 250 + row) * 250 + column;
      }));
  add(
      "roll-rows", [](const floats& x) { return q::roll(x, 3, 0); }, [](i64 i) { return (i + (n - 3) * n) % (n * n); });
  add(
      "roll",
      [](const floats& x) {
        return q::roll(x, n / 2, {0, 1});
      },
      [](i64 i) { return (i / n + n / 2) % n * n + (i + n / 2) % n; });
  add(
      "reshape", [](const floats& x) { return (+x).slice(1, 0, n - 1).reshape({-1}); },
      [](i64 i) { return i + i / (n - 1); });
  add(
      "windows", [](const floats& x) { return (+x).sliding_window_view(256, 248); },
      [](i64 i) { return i / 256 / 33 * n + i / 256 % 33 * 248 + i % 256; });
}

// `function` takes two arrays or two numbers.
template <class Function>
void add_function_workloads(workloads& all, const std::string& name, Function function) {
  all.push_back({"math/" + name, name + " of 4096 x 4096", [=](const q::context& ctx) -> std::vector<job> {
                   const auto x = make_noise<float>(ctx, {4096, 4096}), y = make_noise<float>(ctx, x.shape(), 1);
                   const expectation expected(1 << 24, 1, 1e-6, [=](i64 i) {
                     return function(get_noise<double>(i), get_noise<double>(i, 1));
                   });
                   return {make_checked_job([=] { return q::evaluate(function(x, y)); }, expected, get_bytes(x))};
                 }});
}

}  // namespace

void add_expression_probes(workloads& all, i64 elements) {
  const i64 side = get_side(elements, 2);
  all.push_back(make_combination_workload<float>("dense", side, side, second::dense));
  all.push_back(make_combination_workload<float>("transposed", side + 1, side - 1, second::transposed));
  all.back().id = "transpose/odd";
  all.push_back(make_combination_workload<std::uint8_t>("misaligned-bytes", side, side, second::misaligned));
}

void add_expression_workloads(workloads& all) {
  all.push_back({"device/copy", "OpenCL's own copy of up to 512 MiB", copy});
  all.push_back(make_combination_workload<float>("dense", 8192, 8192, second::dense));
  all.push_back(make_combination_workload<float>("misaligned", 8191, 8193, second::misaligned));
  all.push_back(make_combination_workload<float>("transposed", 8192, 8192, second::transposed));
  all.push_back(make_combination_workload<float>("transposed-odd", 9001, 7507, second::transposed));
  all.push_back(make_combination_workload<std::uint8_t>("transposed-odd-bytes", 16383, 16387, second::transposed));
  all.push_back({"map/transposed-lazy-sum", "lengths of 5001 x 4507 vectors of 3", prepare_transposed_lazy_sum});
  all.push_back(make_combination_workload<float>("row-odd", 9001, 7507, second::row));
  all.push_back(make_combination_workload<float>("row-of-3", 23'000'000, 3, second::row));
  all.push_back(make_combination_workload<double>("dense-double", 6001, 6007, second::dense));
  all.push_back(make_combination_workload<std::uint8_t>("dense-bytes", 16384, 16384, second::dense));
  all.push_back(make_combination_workload<std::uint8_t>("misaligned-bytes", 16383, 16385, second::misaligned));
  all.push_back(make_combination_workload<std::int16_t>("row-odd-shorts", 12001, 12007, second::row));
  add_view_workloads(all);
#define ADD_FUNCTION(name, ...)                                                          \
  add_function_workloads(all, #name, [](const auto& x, [[maybe_unused]] const auto& y) { \
    using q::name, std::name;                                                            \
    return name(__VA_ARGS__);                                                            \
  })
  ADD_FUNCTION(exp, x);
  ADD_FUNCTION(log, x);
  ADD_FUNCTION(sin, x);
  ADD_FUNCTION(tanh, x);
  ADD_FUNCTION(erf, x);
  ADD_FUNCTION(pow, x, y);
  ADD_FUNCTION(hypot, x, y);
  ADD_FUNCTION(atan2, x, y);
  all.push_back(
      {"math/sum", "sum of 4096 x 4096", [](const q::context& ctx) -> std::vector<job> {
         const auto x = make_noise<float>(ctx, {4096, 4096});
         double sum = 0;
         for (i64 i = 0; i < 1 << 24; ++i) sum += get_noise<float>(i);
         return {make_checked_job([=] { return q::sum(x); }, {1, 1, 1e-6, [=](i64) { return sum; }}, get_bytes(x))};
       }});
}

}  // namespace bench
