// Plans every operation for devices with many limits. No device is used.
#include <set>

#include "fft/on_chip.hpp"
#include "filter/plan.hpp"
#include "map/plan.hpp"
#include "reduce/plan.hpp"
#include "scan/plan.hpp"
#include "scatter/plan.hpp"
#include "segmented/plan.hpp"
#include "select/plan.hpp"
#include "support.hpp"

using namespace q::detail;
using test::i64;

namespace {

using name_list = std::vector<std::string>;

device_info make_device(bool is_gpu, i64 max_group_size = 1024, i64 local_bytes = 48 << 10, i64 compute_units = 132) {
  return {{max_group_size, local_bytes, 1 << 16, 4096, compute_units, i64{1} << 40, i64{1} << 42, true},
          tuning::from_device_class(is_gpu)};
}

device_info make_device(test::random_generator& random) {
  return make_device(random.is_drawn(0.7), i64{1} << random.between(0, 10), i64{4096} << random.between(0, 6),
                     random.pick({1, 2, 7, 132, 1000}));
}

node_ptr make_operand(dtype type, const q::dims& shape, const q::dims& order = {}) {
  return make_array_node(declare_array(nullptr, type, shape, order));
}

node_ptr make_operand(test::random_generator& random, std::size_t rank) {
  const q::dims shape = random.shape(rank, random.pick<i64>({100, 1'000'000, 3'000'000'000}));
  return make_operand(random.pick({dtype::u8, dtype::i16, dtype::f32, dtype::f64}), shape,
                      random.is_drawn(0.3) ? random.permutation(rank) : q::dims{});
}

// Checks what holds for any plan, and returns the names of its kernels.
name_list check_plan(const device_info& device, const operation_descriptor& descriptor, const planner& make_plan) {
  operation_plan plan{descriptor.owner, device};
  make_plan(plan);

  std::set<const storage*> defined;
  for (const operation_input& input : descriptor.inputs)
    for_each_operand(input.values, [&](const node& operand) { defined.insert(operand.array.data.get()); });
  name_list names;
  bool has_upload = false;
  for (const auto& command : plan.commands) {
    const auto* kernel = std::get_if<kernel_launch>(&command);
    has_upload |= kernel == nullptr;
    if (kernel == nullptr) continue;
    CAPTURE(names.emplace_back(kernel->get_key().name));
    CHECK(kernel->get_group_count() > 0);
    CHECK(kernel->get_group_size() <= device.limits.max_group_size);
    for (const parameter_kind kind : {parameter_kind::input, parameter_kind::output})
      for (std::size_t i = 0; i < kernel->get_arguments().size(); ++i) {
        const auto& [data, bytes, slot, holds_indices] = kernel->get_arguments()[i];
        const kernel_parameter& parameter = kernel->get_key().parameters[i];
        if (parameter.kind != kind) continue;
        CHECK((!data->lease && bytes.begin >= 0 && bytes.end <= data->bytes));
        CHECK((kernel->has_wide_index() || bytes.end / vector_bytes <= INT32_MAX));
        const bool is_constant =
            std::string_view(parameter.name) == "roots" || (has_upload && parameter.prefix == nullptr);
        if (kind == parameter_kind::input) CHECK((is_constant || defined.contains(data.get())));
        defined.insert(data.get());
      }
  }
  for (const tensor& output : descriptor.outputs) CHECK(defined.contains(output.data.get()));
  return names;
}

template <class Descriptor>
name_list check_plan(const device_info& device, const Descriptor& descriptor,
                     void (*make_plan)(operation_plan&, const Descriptor&)) {
  return check_plan(device, descriptor, [&](operation_plan& plan) { make_plan(plan, descriptor); });
}

name_list check_sum(const device_info& device, const node_ptr& input, const q::dims& axes) {
  return check_plan(device, validate_reduce(input, {reduce_kind::sum, get_sum_type(input->type)}, {.axes = axes}),
                    plan_reduce);
}

void check_random_plans(const std::function<void(const device_info&, test::random_generator&)>& check) {
  test::for_each_seed(test::path::cpu, 400, [&](int, test::random_generator& random) {
    const device_info device = make_device(random);
    CAPTURE(device.tuned.load_vectors, device.limits.max_group_size, device.limits.local_bytes,
            device.limits.compute_units);
    check(device, random);
  });
}

}  // namespace

TEST_CASE("element-wise work is one kernel on any device") {
  check_random_plans([](const device_info& device, test::random_generator& random) {
    CHECK(check_plan(device, validate_evaluate(make_operand(random, random.between(1, 5))), plan_map).size() == 1);
  });
}

TEST_CASE("reductions are planned within any device's limits") {
  check_random_plans([](const device_info& device, test::random_generator& random) {
    const node_ptr input = make_operand(random, random.between(1, 4));
    const i64 axis = random.between(0, std::ssize(input->shape) - 1);
    CAPTURE(input->shape, input->array.strides, axis);
    CHECK(check_sum(device, input, {axis}).size() <= 3);
    CHECK(check_plan(device, validate_arg_reduce(input, reduce_kind::minimum, {.axis = axis}), plan_reduce).size() <=
          4);

    const auto segmented =
        validate_segmented(make_operand(random, 1), make_operand(dtype::i32, {random.between(1, 100'000)}),
                           {reduce_kind::minimum, dtype::f64}, {}, true);
    CHECK(check_plan(device, segmented, plan_segmented) == name_list{"find_spans", "reduce_spans", "combine_partials"});
  });
}

TEST_CASE("scans, top-k and reductions by label are planned within any device's limits") {
  check_random_plans([](const device_info& device, test::random_generator& random) {
    const node_ptr input = make_operand(random, random.between(1, 3));
    const i64 axis = random.between(0, std::ssize(input->shape) - 1);
    const i64 k = random.between(1, std::min(input->shape[axis], random.pick<i64>({64, 100'000})));
    const i64 label_count = random.pick({1, 300, 1'000'000});
    CAPTURE(input->shape, input->array.strides, axis, k, label_count);
    CHECK(check_plan(device, validate_scan(input, {reduce_kind::sum, get_sum_type(input->type)}, {axis}), plan_scan)
              .size() <= 8);
    check_plan(device, validate_select(input, k, reduce_kind::minimum, {axis}), plan_select);
    const node_ptr labels = make_operand(dtype::i32, select_entries(input->shape, list_axes(axis + 1)));
    if (count_elements(input->shape) / count_elements(labels->shape) * label_count < i64{1} << 32)
      check_plan(device, validate_scatter(reduce_kind::sum, input, labels, label_count), plan_scatter);
  });
}

TEST_CASE("temporary memory does not grow with the number of pairs") {
  check_random_plans([](const device_info& device, test::random_generator& random) {
    const i64 row_count = random.pick({3, 5000, 100'000}), column_count = random.pick({20, 30'000});
    const i64 term_count = random.pick({3, 64, 500});
    CAPTURE(row_count, column_count, term_count);
    const node_ptr rows = make_operand(dtype::f32, {row_count, 1, term_count});
    const node_ptr products =
        make_operator_node("multiply", dtype::f32, {rows, make_operand(dtype::f32, {column_count, term_count})});
    const node_ptr values = make_builtin_node("exp", dtype::f32, {make_lazy_sum_node(products, 2)});
    const auto check_memory = [&]<class Descriptor>(const Descriptor& descriptor,
                                                    void (*make_plan)(operation_plan&, const Descriptor&)) {
      i64 max_bytes = (row_count + column_count) * term_count * 4;
      for (const tensor& output : descriptor.outputs) max_bytes += count_bytes(output);
      operation_plan plan{descriptor.owner, device};
      make_plan(plan, descriptor);
      i64 largest_bytes = 0;
      for (const auto& command : plan.commands)
        for (const auto& passed : std::get<kernel_launch>(command).get_arguments())
          if (passed.data) largest_bytes = std::max(largest_bytes, passed.data->bytes);
      CHECK(largest_bytes <= std::max<i64>(max_bytes, 6 << 20));
    };
    check_memory(validate_arg_reduce(values, reduce_kind::minimum, {.axis = 1}), plan_reduce);
    check_memory(validate_reduce(values, {reduce_kind::sum, dtype::f32}, {}), plan_reduce);
    if (row_count <= 5000) check_memory(validate_select(values, 16, reduce_kind::minimum, {1}), plan_select);
  });
}

TEST_CASE("filters are planned within any device's limits") {
  check_random_plans([](const device_info& device, test::random_generator& random) {
    const node_ptr input = make_operand(random, random.between(1, 3));
    q::dims window = input->shape;
    for (i64& extent : window) extent = random.pick({1, 2, 3, 7, 20});
    CAPTURE(input->shape, input->array.strides, window);
    check_plan(device, validate_rank_filter(input, 0, {window}, {}), plan_filter);
    check_plan(device, validate_rank_filter(input, std::nullopt, {window}, {}), plan_filter);
    check_plan(device, validate_mean_filter(input, {random.pick({3, 101, 100'001})}, {}), plan_filter);
    check_plan(device, validate_gaussian_filter(input, {random.real(0, 12)}, {}), plan_filter);
    check_plan(device, validate_correlation(input, make_operand(dtype::f32, window), false, {}), plan_filter);
  });
}

TEST_CASE("a transform is a flat list of passes that fit the device") {
  check_random_plans([](const device_info& device, test::random_generator& random) {
    const auto kind = static_cast<fft_kind>(random.between(0, 3));
    const fft_problem problem{kind, dtype::f32, random.shape(3, 1 << 22),
                              random.pick<q::dims>({{2}, {0}, {1, 2}, {0, 1, 2}})};
    CAPTURE(kind, problem.shape, problem.axes);
    operation_descriptor descriptor(nullptr);
    const node_ptr input =
        descriptor.add_input(make_operand(problem.get_input_type(), problem.get_input_shape())).values;
    descriptor.outputs = {declare_array(nullptr, problem.get_output_type(), problem.get_output_shape())};
    const fft_pass_list list =
        plan_fft_passes(nullptr, device, {}, problem, q::fft_engine::on_chip, input, descriptor.outputs[0]);
    for (const auto& [table, array] : list.tables) descriptor.add_input(make_array_node(array));
    check_plan(device, descriptor, [&](operation_plan& plan) {
      for (const fft_pass& pass : list.passes)
        pass.transform ? plan_on_chip(plan, pass) : plan_assign(plan, pass.output.array, pass.input);
    });
  });
}

TEST_CASE("typical calls get the kernels that are meant for them") {
  const device_info device = make_device(GENERATE(true, false));
  CHECK(check_sum(device, make_operand(dtype::f32, {1 << 28}), {0}) == name_list{"reduce_rows", "combine_partials"});
  CHECK(check_sum(device, make_operand(dtype::f32, {1 << 14, 1 << 14}), {1}) == name_list{"reduce_rows"});
  CHECK(check_sum(device, make_operand(dtype::f32, {5, 1 << 24}), {0}) == name_list{"reduce_columns"});
  CHECK(check_sum(device, make_operand(dtype::f32, {1 << 24, 3}), {1}) == name_list{"reduce_short_rows"});
  CHECK(check_sum(device, make_operand(dtype::f32, {1 << 24, 3}), {0}) ==
        name_list{"reduce_narrow", "combine_partials"});
  CHECK(check_plan(device, validate_evaluate(make_operand(dtype::f32, {999, 999}, {1, 0})), plan_map) ==
        name_list{"transpose"});
  const node_ptr volume = make_operand(dtype::f32, {512, 512, 512});
  CHECK(check_plan(device, validate_mean_filter(volume, {6}, {}), plan_filter) == name_list{"stencil"});
  CHECK(check_plan(device, validate_mean_filter(volume, {201}, {}), plan_filter) == name_list(3, "stencil_wide"));
}

TEST_CASE("chirp-z factors take no pass of their own, and a refused library problem is decomposed") {
  const auto list_passes = [](i64 length, q::fft_engine engine, const refusal_list& refusals) {
    const fft_problem problem{fft_kind::forward, dtype::f32, {8, length}, {1}};
    name_list names;
    for (const fft_pass& pass :
         plan_fft_passes(nullptr, make_device(true), refusals, problem, engine, make_operand(dtype::c64, problem.shape),
                         declare_array(nullptr, dtype::c64, problem.shape))
             .passes)
      names.push_back(pass.transform ? std::to_string(pass.transform->get_lengths()[0]) : "map");
    return names;
  };
  CHECK(list_passes(1009, q::fft_engine::on_chip, {}) == name_list{"2048"});
  CHECK(list_passes(4093, q::fft_engine::on_chip, {}) == name_list{"8192", "8192"});
  CHECK(list_passes(1024, q::fft_engine::clfft, {}) == name_list{"1024"});
  const refusal_list refusals{{q::fft_engine::clfft, {fft_kind::forward, dtype::f32, {8, 1024}, {1}}}};
  CHECK(std::ranges::count(list_passes(1024, q::fft_engine::clfft, refusals), "32") == 2);
}

TEST_CASE("a kernel's key changes with its source, and not with its sizes or scalars") {
  const device_info device = make_device(true);
  const auto describe = [&](i64 size, const char* name, float value) {
    const map_descriptor descriptor = validate_evaluate(
        make_operator_node(name, dtype::f32, {make_operand(dtype::f32, {size}), make_scalar_node(scalar(value))}));
    operation_plan plan{descriptor.owner, device};
    plan_map(plan, descriptor);
    const kernel_key key = std::get<kernel_launch>(plan.commands.front()).get_key();
    return std::pair(key, write_source(key, {}).code);
  };
  const char* add = "add";
  CHECK((describe(1000, add, 1) == describe(5000, add, 2)));
  CHECK_FALSE((describe(1000, add, 1).first == describe(1000, "multiply", 1).first));
}
