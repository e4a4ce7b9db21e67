#include "support.hpp"

#include <clocale>
#include <cstdlib>
#include <numeric>

#include "../bench/harness/environment.hpp"

namespace test {

namespace {

q::context make_tuned_context(path which) {
  q::context ctx;
  // quartet gives llvmpipe neither a CPU's kernels nor 64-bit indices.
  const bool llvmpipe = ctx.device().name().starts_with("llvmpipe");
  if (which != path::cpu || !llvmpipe) ctx.tune(which == path::cpu ? q::device_class::cpu : q::device_class::gpu);
  ctx.tune("transpose.from", 100);
  ctx.tune("narrow.from", 500);
  ctx.tune("pairs.from", 4096);
  ctx.tune("narrow.wide_from", 0);
  // A GPU's compiler unrolls a CPU's long loops, and takes minutes over them.
  if (which == path::cpu && (ctx.device().type() & CL_DEVICE_TYPE_GPU) != 0) ctx.tune("columns.lanes", 32);
  if (which == path::cpu) ctx.tune("select.run", 1024);
  if (which == path::gpu) ctx.tune("limit.units", 132);
  if (which == path::small) {
    ctx.tune("limit.units", 3);
    ctx.tune("columns.brief", 0);
    ctx.tune("limit.group", 32);
    ctx.tune("limit.local_bytes", 16384);
    if (!llvmpipe) ctx.tune("limit.narrow_index", 0);
    ctx.tune("rows.split_from", 64);
    ctx.tune("segments.span", 700);
    ctx.tune("stream.part_bytes", 1000);
  }
  return ctx;
}

}  // namespace

// Never destroyed: some drivers unload before static destructors run.
const q::context& context() {
  static const auto* const shared = new q::context;
  return *shared;
}

const q::context& context(path which) {
  static const auto* const shared =
      new std::array{make_tuned_context(path::cpu), make_tuned_context(path::gpu), make_tuned_context(path::small)};
  return (*shared)[static_cast<std::size_t>(which)];
}

const std::vector<path>& list_paths() {
  static const auto paths = std::getenv("QUARTET_TEST_SKIP_SMALL") != nullptr
                                ? std::vector{path::cpu, path::gpu}
                                : std::vector{path::cpu, path::gpu, path::small};
  return paths;
}

bool has_double() { return context().device().supports_extension("cl_khr_fp64"); }

int get_round_count(int default_count) {
  const char* factor = std::getenv("QUARTET_TEST_ROUNDS");
  return std::max(1, static_cast<int>(default_count * (factor != nullptr ? std::stod(factor) : 1)));
}

std::vector<std::string> list_commands(const q::context& ctx, const std::function<void()>& action) {
  std::vector<std::string> names;
  for (const auto& command : ctx.profile(action).commands)
    names.push_back(command.name.substr(command.name.find(": ") + 2));
  return names;
}

scoped_variable::scoped_variable(const char* name, const char* value) : name_(name) {
  if (const char* before = std::getenv(name)) before_ = before;
  bench::set_variable(name, value);
}

scoped_variable::~scoped_variable() { bench::set_variable(name_, before_ ? before_->c_str() : nullptr); }

comma_locale::comma_locale() {
  struct marks : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  std::locale::global(std::locale(std::locale::classic(), new marks));
  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) std::setlocale(LC_ALL, "C.UTF-8");
}

comma_locale::~comma_locale() { std::locale::global(std::locale::classic()); }

temporary_directory::temporary_directory()
    : path(std::filesystem::temp_directory_path() / ("quartet-test-" + std::to_string(std::random_device()()))) {
  std::filesystem::create_directory(path);
}

temporary_directory::~temporary_directory() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

q::dims random_generator::shape(std::size_t rank, i64 max_count) {
  q::dims result = q::dims::filled(rank, 1);
  for (const i64 axis : permutation(rank)) {
    const i64 requested = pick({between(1, 9), between(2, 70), i64{1} << between(2, 8), between(60, 1500), max_count});
    result[axis] = std::clamp<i64>(requested, 1, std::max<i64>(max_count / 2, 1));
    max_count /= result[axis];
  }
  return result;
}

q::dims random_generator::permutation(std::size_t rank) {
  q::dims order = q::dims::filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = rank; i > 1; --i) std::swap(order[i - 1], order[between(0, static_cast<i64>(i) - 1)]);
  return order;
}

void for_each_seed(path which, int default_count, const std::function<void(int, random_generator&)>& check) {
  for (int seed = 0; seed < get_round_count(default_count); ++seed) {
    CAPTURE(seed);
    random_generator random(3 * seed + static_cast<int>(which));
    check(seed, random);
  }
}

i64 count_elements(const q::dims& shape) {
  return std::accumulate(shape.begin(), shape.end(), i64{1}, std::multiplies{});
}

void for_each_index(const q::dims& shape, const std::function<void(const q::dims&)>& visit) {
  q::dims index = q::dims::filled(shape.size(), 0);
  for (i64 left = count_elements(shape); left > 0; --left) {
    visit(index);
    for (std::size_t axis = shape.size(); axis-- > 0 && ++index[axis] == shape[axis];) index[axis] = 0;
  }
}

i64 get_position(const q::dims& shape, const q::dims& index) {
  i64 position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    position = position * shape[axis] + (shape[axis] == 1 ? 0 : index[index.size() - shape.size() + axis]);
  return position;
}

placement::placement(const q::dims& shape, random_generator& random) : strides(shape) {
  q::dims order = random.permutation(shape.size());
  if (random.is_drawn(0.6)) std::ranges::stable_sort(order, std::greater{});
  const bool plain = random.is_drawn(0.5);
  i64 stride = 1;
  for (const i64 axis : order) {
    if (!plain && random.is_drawn(0.2)) stride *= 2;
    const bool reversed = !plain && random.is_drawn(0.2);
    strides[axis] = reversed ? -stride : stride;
    if (reversed) offset += stride * std::max<i64>(shape[axis] - 1, 0);
    stride *= std::max<i64>(shape[axis], 1) + (plain ? 0 : random.pick({0, 0, 1, 3}));
  }
  const i64 lead = random.pick({0, 0, 1, 3, 16});
  offset += lead;
  size = stride + lead;
}

i64 placement::operator()(const q::dims& index) const {
  return std::inner_product(index.begin(), index.end(), strides.begin(), offset);
}

}  // namespace test
