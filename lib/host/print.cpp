// Prints an array in NumPy's layout.
#include <ostream>
#include <quartet/detail/copy.hpp>
#include <quartet/detail/operators.hpp>

#include "graph/indices.hpp"
#include "host/number_text.hpp"
#include "map/enqueue.hpp"
#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {
namespace {

// NumPy's defaults.
constexpr std::int64_t max_printed_count = 1000;
constexpr std::int64_t edge_item_count = 3;
constexpr std::size_t line_width = 75;

node_ptr gather_edges(const node_ptr& input) {
  dims shape = input->shape;
  for (std::int64_t& extent : shape) extent = std::min(extent, 2 * edge_item_count);
  std::vector<node_ptr> indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = input->shape[axis];
    const node_ptr leading = make_shifted_index(input->owner, shape, axis, 0, extent);
    const node_ptr trailing = make_shifted_index(input->owner, shape, axis, extent - shape[axis], extent);
    const node_ptr is_leading = compare(comparison::less, leading, make_index_scalar(leading, edge_item_count));
    indices.push_back(extent == shape[axis] ? leading : select_where(leading->type, is_leading, leading, trailing));
  }
  return make_gather_node(input, std::move(indices));
}

class array_writer {
 public:
  /// `texts` has the elements of the shape `shown`.
  array_writer(const dims& shape, const dims& shown, std::vector<std::string> texts)
      : shape_(shape), shown_(shown), texts_(std::move(texts)) {}

  std::string write() {
    write_axis(0);
    return out_;
  }

 private:
  void write_axis(std::size_t axis) {
    out_ += '[';
    const bool is_last = axis + 1 == shape_.size();
    for (std::int64_t i = 0; i < shown_[axis]; ++i) {
      if (i == edge_item_count && shown_[axis] < shape_[axis]) {
        separate(axis, 3);
        out_ += "...";
      }
      if (i > 0) separate(axis, texts_[next_text_].size());
      if (is_last)
        out_ += texts_[next_text_++];
      else
        write_axis(axis + 1);
    }
    out_ += ']';
  }

  // A row wraps where it would leave no room for the closing brackets.
  void separate(std::size_t axis, std::size_t next_width) {
    const std::size_t rank = shape_.size();
    if (axis + 1 == rank) {
      out_ += ' ';
      if (out_.size() - line_start_ + next_width + rank <= line_width) return;
      out_.erase(out_.find_last_not_of(' ') + 1);
    }
    out_.append(std::max<std::size_t>(rank - axis - 1, 1), '\n');
    line_start_ = out_.size();
    out_.append(axis + 1, ' ');
  }

  const dims& shape_;
  const dims& shown_;
  std::vector<std::string> texts_;
  std::size_t next_text_ = 0;
  std::string out_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::ostream& print_array(std::ostream& out, const node_ptr& input) {
  const operation scope("print");
  const dims& shape = get_shape(input);
  const tensor shown = materialize(count_elements(shape) > max_printed_count ? gather_edges(input) : input);
  std::vector<std::byte> bytes(count_elements(shown.shape) * get_size(shown.type));
  download(shown, bytes.data());
  if (bytes.empty()) return out << "[]";
  if (shape.empty()) return out << format_scalar(shown.type, bytes);
  return out << array_writer(shape, shown.shape, format_elements(shown.type, bytes)).write();
}

}  // namespace quartet::detail
