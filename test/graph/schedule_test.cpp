// Which kernels the scheduler forms. No device is used.
#include "filter/plan.hpp"
#include "fuse/plan.hpp"
#include "map/plan.hpp"
#include "reduce/plan.hpp"
#include "support.hpp"

using namespace q::detail;
using test::i64;

namespace {

using group_list = std::vector<std::vector<std::size_t>>;

node_ptr read(const tensor& array) { return make_array_node(array); }
node_ptr add(const node_ptr& a, const node_ptr& b) { return make_operator_node("add", dtype::f32, {a, b}); }
node_ptr add(const tensor& a, const tensor& b) { return add(read(a), read(b)); }
tensor make_input(const q::dims& shape) { return declare_array(nullptr, dtype::f32, shape); }

// An array is referenced if the test still holds it when it asks for the schedule.
class test_graph {
 public:
  tensor evaluate(const node_ptr& values) { return append(validate_evaluate(values), plan_map); }
  void assign(const tensor& target, const node_ptr& values) { append(validate_assign(target, values), plan_map); }

  tensor reduce(reduce_kind kind, const node_ptr& values, const q::dims& axes = {}) {
    return append(validate_reduce(values, {kind, dtype::f32}, {.axes = axes, .keep_dims = true}), plan_reduce);
  }

  tensor smooth(const node_ptr& values, const q::dims& window) {
    return append(validate_mean_filter(values, window, {}), plan_filter);
  }

  graph_schedule schedule(bool is_gpu = true) const {
    const device_info device{{1024, 48 << 10, 1 << 16, 4096, 132, i64{1} << 40, i64{1} << 42, true},
                             tuning::from_device_class(is_gpu)};
    return make_schedule(operations_, find_referenced_outputs(operations_), device, plan_fused);
  }

  group_list list_groups(bool is_gpu = true) const {
    group_list groups;
    for (const operation_group& group : schedule(is_gpu).groups) {
      groups.emplace_back();
      for (const scheduled_operation& member : group) groups.back().push_back(member.index);
    }
    return groups;
  }

  std::string encode() const { return encode_structure(operations_, find_referenced_outputs(operations_)); }

 private:
  template <class Descriptor>
  tensor append(const Descriptor& descriptor, void (*plan)(operation_plan&, const Descriptor&)) {
    operations_.emplace_back("test", descriptor, plan);
    return descriptor.outputs[0];
  }

  std::vector<deferred_operation> operations_;
};

}  // namespace

TEST_CASE("a conjugate-gradient step is three kernels, grouped by the arrays that they share") {
  const tensor x = make_input({256, 256, 256}), r = make_input(x.shape), p = make_input(x.shape);
  test_graph graph;
  {
    const tensor ap = graph.smooth(read(p), 3);
    const tensor alpha = graph.reduce(reduce_kind::sum, add(p, ap));
    graph.assign(x, add(add(x, p), read(alpha)));
    graph.assign(r, add(add(r, ap), read(alpha)));
    graph.assign(p, add(add(r, p), read(graph.reduce(reduce_kind::sum, read(r)))));
  }
  CHECK(graph.list_groups(GENERATE(true, false)) == group_list{{0, 1}, {3, 4}, {2, 5}});
}

TEST_CASE("reductions over the same axes are fused, though they are not adjacent") {
  const tensor x = make_input({4096, 64});
  test_graph graph;
  const std::array results{graph.reduce(reduce_kind::mean, read(x), {0}), graph.reduce(reduce_kind::sum, read(x), {1}),
                           graph.smooth(read(x), 3), graph.reduce(reduce_kind::variance, read(x), {0})};
  CHECK(graph.list_groups() == group_list{{0, 3}, {1}, {2}});
}

TEST_CASE("a reduction is broadcast in its kernel only over a row that fits on chip") {
  const auto [shape, axis, expected] = GENERATE(std::tuple(q::dims{1000, 4096}, 1, group_list{{0, 1, 2}}),
                                                std::tuple(q::dims{4, 1 << 20}, 1, group_list{{0}, {1}, {2}}),
                                                std::tuple(q::dims{1000, 4096}, 0, group_list{{0}, {1}, {2}}));
  const tensor x = make_input(shape);
  test_graph graph;
  const tensor result = [&, axis = axis] {
    const node_ptr shifted = add(x, graph.reduce(reduce_kind::maximum, read(x), {axis}));
    return graph.evaluate(add(shifted, read(graph.reduce(reduce_kind::sum, shifted, {axis}))));
  }();
  CHECK(graph.list_groups() == expected);
}

TEST_CASE("filters with one window are fused with their producer and their consumer") {
  const tensor x = make_input({16, 512, 512}), y = make_input(x.shape);
  const q::dims window{1, 7, 7};
  test_graph graph;
  tensor sum = graph.evaluate(add(x, y));
  const tensor result = [&] {
    const tensor c = graph.smooth(read(make_input(x.shape)), {1, 5, 5});
    const tensor a = graph.smooth(read(x), window);
    const tensor b = graph.smooth(read(sum), window);
    return graph.reduce(reduce_kind::mean, add(add(a, b), read(c)), {1, 2});
  }();
  CHECK(graph.list_groups() == group_list{{0}, {1}, {2, 3, 4}});
  sum = {};
  CHECK(graph.list_groups() == group_list{{1}, {0, 2, 3, 4}});
}

TEST_CASE("an overlap at other positions keeps operations apart, and in order") {
  const tensor x = make_input({1000}), y = make_input({999});
  test_graph graph;
  graph.assign(y, read(slice(x, 0, 1, {}, 1)));
  graph.assign(slice(x, 0, 0, -1, 1), add(y, y));
  CHECK(graph.list_groups() == group_list{{0}, {1}});
  CHECK_THAT(graph.schedule().separations.at(0).reason, test::has_message({"overwritten"}));
}

TEST_CASE("only visible results are stored") {
  const tensor x = make_input({1000});
  test_graph graph;
  graph.reduce(reduce_kind::sum, read(x));
  graph.assign(x, add(x, x));
  graph.assign(x, add(x, graph.evaluate(read(x))));
  const graph_schedule schedule = graph.schedule();
  CHECK(schedule.omitted == operation_set(1));
  REQUIRE(schedule.groups.size() == 1);
  for (const scheduled_operation& member : schedule.groups[0]) CHECK(member.stored.any() == (member.index == 3));
}

TEST_CASE("a graph's key depends on aliasing and references, and not on which arrays it has") {
  const auto encode = [](i64 shift, bool is_in_place, bool keeps_result) {
    const tensor x = make_input({1000});
    const tensor source = slice(is_in_place ? x : make_input({1000}), 0, shift, shift + 16, 1);
    test_graph graph;
    graph.assign(slice(x, 0, shift + 16, shift + 32, 1), read(source));
    tensor result = graph.evaluate(read(source));
    if (!keeps_result) result = {};
    return graph.encode();
  };
  CHECK(encode(0, true, true) == encode(160, true, true));
  CHECK(encode(0, true, true) != encode(0, false, true));
  CHECK(encode(0, true, true) != encode(0, true, false));
}
