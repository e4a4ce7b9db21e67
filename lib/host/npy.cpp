// Reads and writes NumPy's files.
#include <cmath>
#include <fstream>
#include <quartet/detail/copy.hpp>
#include <quartet/statistics.hpp>

#include "graph/node.hpp"
#include "host/npy_header.hpp"
#include "map/enqueue.hpp"
#include "runtime/files.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {
namespace {

float decode_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float magnitude = fraction == 0 ? INFINITY : NAN;
  if (exponent < 31)
    magnitude = std::ldexp(static_cast<float>(exponent > 0 ? 1024 + fraction : fraction), std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

tensor read_npy(const runtime_ptr& owner, const std::filesystem::path& path) {
  const auto file_bytes = static_cast<std::int64_t>(std::filesystem::file_size(path));
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category());
  const npy_header header = read_npy_header(file, file_bytes);
  dims order = list_axes(header.shape.size());
  if (header.is_fortran_order) std::ranges::reverse(order);
  const tensor layout = declare_array(owner, header.type, header.shape, order);

  const std::unique_ptr<char[]> data(new char[layout.data->bytes]);
  const std::int64_t bytes = header.get_data_bytes();
  if (!file.read(data.get(), bytes)) throw npy_error("could not be read");
  const std::int64_t part_bytes = header.is_half ? 2 : get_size(header.type) / (is_complex(header.type) ? 2 : 1);
  for (std::int64_t i = 0; header.is_swapped && i < bytes; i += part_bytes)
    std::reverse(&data[i], &data[i + part_bytes]);
  // From the end, since each value grows.
  for (std::int64_t i = header.is_half ? bytes / 2 : 0; i-- > 0;) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, &data[2 * i], sizeof bits);
    const float value = decode_half(bits);
    std::memcpy(&data[4 * i], &value, sizeof value);
  }
  return upload(owner, header.type, {data.get(), std::nullopt, layout.strides}, header.shape);
}

bool has_changed_value(const node_ptr& original, const node_ptr& converted) {
  const auto is_number = [](const node_ptr& values) { return compare(comparison::equal, values, values); };
  const node_ptr is_changed =
      apply_bitwise("bit_and", dtype::boolean, compare(comparison::not_equal, original, converted),
                    apply_bitwise("bit_or", dtype::boolean, is_number(original), is_number(converted)));
  return array<bool>(reduce_logically(is_changed, false, {})).item();
}

}  // namespace

tensor load_npy(const runtime_ptr& owner, dtype type, const std::filesystem::path& path) {
  const operation scope("load_npy");
  try {
    tensor stored = read_npy(owner, path);
    if (stored.type == type) return stored;
    const node_ptr original = make_array_node(stored);
    tensor result = evaluate(make_cast_node(original, type));
    if (!original->bounds.fits_exactly(type) && has_changed_value(original, make_array_node(result)))
      fail("the file {} has the type {}, with values that {} cannot hold exactly; load it as that type and use cast",
           path.string(), stored.type, type);
    return result;
  } catch (const npy_error& failure) {
    fail("the file {} {}", path.string(), failure.what());
  } catch (const std::system_error& failure) {
    fail("the file {} cannot be read: {}", path.string(), failure.code().message());
  }
}

void save_npy(const std::filesystem::path& path, const node_ptr& input) {
  const operation scope("save_npy");
  const tensor values = materialize(input);
  const std::int64_t bytes = count_elements(values.shape) * get_size(values.type);
  const std::unique_ptr<char[]> data(new char[bytes]);
  download(values, data.get());
  try {
    replace_file(path, [&](std::ostream& file) {
      file << write_npy_header(values.type, values.shape);
      file.write(data.get(), bytes);
    });
  } catch (const std::system_error& failure) {
    fail("the file {} cannot be written: {}", path.string(), failure.code().message());
  }
}

}  // namespace quartet::detail
