// The values of a fused kernel. It rebuilds each operation's expressions so that they take earlier results from
// registers, shares equal subexpressions, and checks that no work-item can see another's store. Pure.
#pragma once

#include "fuse/stage.hpp"

namespace quartet::detail {

/// Each function throws `not_fusable` where one kernel would not give the operations' results.
class value_table {
 public:
  /// How an operation reads an expression.
  struct reader {
    std::int32_t origin;  ///< its index in the graph
    std::size_t stage;
    const dims& shape;  ///< its own, which has as many elements as the stage's
    bool reads_windows = false;
  };

  value_table(stage_list& stages, std::int64_t max_node_count) : stages_(stages), max_node_count_(max_node_count) {}

  /// Returns the expression over the stage's shape. The second is for one that is read whole, such as weights.
  node_ptr import_elements(const node_ptr& root, const reader& by);
  node_ptr import_whole(const node_ptr& root, const reader& by);

  /// Records that `values` replace the array `output`. `view` is its part that `stage` computes, in the stage's shape.
  void write(const tensor& output, const tensor& view, std::size_t stage, node_ptr values, bool is_stored);

  /// Gives the stages their stores.
  void finish();

  /// The last pass whose result `root` needs, or -1.
  static std::int32_t find_last_pass(const node_ptr& root);

 private:
  struct written_value {
    const tensor* output;
    tensor view;
    std::size_t stage;
    node_ptr values;
    bool is_stored;
    node_ptr rounded{};  ///< what its consumers get
    int consumer_count = 0;
    std::int32_t last_consumer = -1;
  };

  struct memory_read {
    tensor view;
    std::size_t stage;
    bool is_elementwise;
    node_ptr operand;
  };

  using node_map = small_vector<std::pair<const node*, node_ptr>, 16>;

  node_ptr import(const node_ptr& source, const reader& by, bool is_whole, node_map& imported);
  node_ptr import_operand(const node_ptr& source, const reader& by, bool is_whole);
  node_ptr forward(written_value& source, const tensor& view, const reader& by);
  node_ptr round_to_type(const node_ptr& values);
  node_ptr find_equal(const node& source, const std::vector<node_ptr>& inputs) const;

  stage_list& stages_;
  std::int64_t max_node_count_;
  std::int64_t node_count_ = 0;
  small_vector<written_value, 8> writes_;
  small_vector<memory_read, 8> reads_;
  small_vector<node_ptr, 16> computed_;
  small_vector<node_ptr, 2> negative_zeros_;
};

}  // namespace quartet::detail
