// Regions, and what is built on them, against sets of bytes. No device is used.
#include <set>

#include "runtime/memory/storage.hpp"
#include "support.hpp"

using namespace q::detail;
using test::i64;

namespace {

constexpr i64 storage_bytes = 6 * 8 * 10 * 2;

// A random view of a storage, in one of two element types.
tensor make_view(const tensor& whole, test::random_generator& random) {
  tensor view = whole;
  if (random.is_drawn(0.3)) view = {whole.data, dtype::u8, {storage_bytes}, {1}};
  view = reshape(view, random.pick<q::dims>({{-1}, {6, -1}, {6, 8, -1}, {-1, 20}}));
  for (i64 axis = 0; axis < std::ssize(view.shape); ++axis) {
    const i64 first = random.between(0, view.shape[axis] - 1);
    const i64 step = random.pick({1, 1, 1, 2, 3, -2});
    if (random.is_drawn(0.8)) view = slice(view, axis, first, first + step * random.pick({1, 2, 5, 100}), step);
  }
  return transpose(view, random.permutation(view.shape.size()));
}

std::set<i64> list_bytes(const tensor& view) {
  std::set<i64> bytes;
  test::for_each_index(view.shape, [&](const q::dims& index) {
    const i64 element = std::inner_product(index.begin(), index.end(), view.strides.begin(), view.offset);
    for (i64 byte = 0; byte < get_size(view.type); ++byte) bytes.insert(element * get_size(view.type) + byte);
  });
  return bytes;
}

bool intersect(const std::set<i64>& a, const std::set<i64>& b) {
  return std::ranges::any_of(a, [&](i64 byte) { return b.contains(byte); });
}

}  // namespace

TEST_CASE("a write overwrites exactly the values that share a byte with it") {
  test::for_each_seed(test::path::cpu, 300, [](int, test::random_generator& random) {
    const tensor whole = declare_array(nullptr, dtype::u16, {storage_bytes / 2});
    std::vector<tensor> views(20);
    std::ranges::generate(views, [&] { return make_view(whole, random); });
    const std::list<array_value> values(views.begin(), views.end());
    const tensor written = make_view(whole, random);
    whole.data->values.overwrite(written);

    const std::set<i64> bytes = list_bytes(written);
    auto view = views.begin();
    for (const array_value& value : values) REQUIRE(value.is_overwritten() == intersect(list_bytes(*view++), bytes));
  });
}

TEST_CASE("an error map finds an error exactly where the last write to some byte had one") {
  test::for_each_seed(test::path::cpu, 100, [](int, test::random_generator& random) {
    const tensor whole = declare_array(nullptr, dtype::u16, {storage_bytes / 2});
    error_map errors(storage_bytes);
    std::set<i64> invalid;
    for (int step = 0; step < 20; ++step) {
      const tensor written = random.is_drawn(0.1) ? whole : make_view(whole, random);
      const bool fails = random.is_drawn(0.3);
      errors.write(region(written), fails ? std::make_shared<deferred_error>() : nullptr);
      for (const i64 byte : list_bytes(written)) fails ? void(invalid.insert(byte)) : void(invalid.erase(byte));
      const tensor read = make_view(whole, random);
      REQUIRE((errors.find(region(read)) != nullptr) == intersect(list_bytes(read), invalid));
    }
  });
}
