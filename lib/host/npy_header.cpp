#include "host/npy_header.hpp"

#include <bit>
#include <charconv>

#include "runtime/format.hpp"
#include "runtime/shapes.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr char native_byte_order = std::endian::native == std::endian::little ? '<' : '>';

// Only a structured type needs more than a few hundred bytes.
constexpr std::int64_t max_npy_header_bytes = 1 << 20;

template <class... Arguments>
[[noreturn]] void reject_npy(format_string<Arguments...> format, const Arguments&... arguments) {
  throw npy_error(format_text(format, arguments...));
}

std::string get_type_code(dtype type) {
  const char kind = type == dtype::boolean ? 'b'
                    : is_complex(type)     ? 'c'
                    : !is_integer(type)    ? 'f'
                    : is_unsigned(type)    ? 'u'
                                           : 'i';
  return fmt::format("{}{}", kind, get_size(type));
}

// The header is a Python dictionary, with three keys in any order.
class dictionary_parser {
 public:
  explicit dictionary_parser(std::string_view text) : text_(text) {}

  npy_header parse() {
    unsigned found_keys = 0;
    expect("{");
    parse_items("}", [&] {
      const std::string_view key = parse_string();
      expect(":");
      if (key == "descr") {
        parse_type();
        found_keys |= 1;
      } else if (key == "fortran_order") {
        header_.is_fortran_order = accept("True");
        if (!header_.is_fortran_order) expect("False");
        found_keys |= 2;
      } else if (key == "shape") {
        header_.shape = {};
        expect("(");
        parse_items(")", [&] { parse_extent(); });
        found_keys |= 4;
      } else {
        reject_npy("has the unknown key {:?} in its header", key.substr(0, 32));
      }
    });
    if (found_keys != 7) reject_npy("lacks descr, fortran_order or shape in its header");
    return header_;
  }

 private:
  bool accept(std::string_view token) {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    const bool is_found = text_.substr(position_).starts_with(token);
    if (is_found) position_ += token.size();
    return is_found;
  }

  [[noreturn]] void reject_syntax(std::string_view expected) const {
    reject_npy("has a malformed header: expected {} at character {}", expected, position_);
  }

  void expect(std::string_view token) {
    if (!accept(token)) reject_syntax(token);
  }

  template <class Parse>
  void parse_items(std::string_view end, const Parse& parse_item) {
    while (!accept(end)) {
      parse_item();
      if (!accept(",")) return expect(end);
    }
  }

  std::string_view parse_string() {
    if (!accept("'") && !accept("\"")) reject_syntax("a string");
    const std::size_t end = text_.find(text_[position_ - 1], position_);
    if (end == std::string_view::npos) reject_syntax("a string that ends");
    const std::size_t begin = std::exchange(position_, end + 1);
    return text_.substr(begin, end - begin);
  }

  void parse_extent() {
    accept("");
    std::int64_t extent = 0;
    const auto [end, failure] = std::from_chars(text_.data() + position_, text_.data() + text_.size(), extent);
    if (failure != std::errc() || extent < 0) reject_syntax("an extent");
    if (header_.shape.size() == dims::capacity) reject_npy("has more than {} axes", dims::capacity);
    header_.shape.push_back(extent);
    position_ = static_cast<std::size_t>(end - text_.data());
    accept("L");  // from Python 2
  }

  void parse_type() {
    if (accept("[") || accept("(") || accept("{")) reject_npy("has a structured type; save each field by itself");
    const std::string_view name = parse_string();
    const std::string_view code = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code.starts_with('O'))
      reject_npy("has the object type, which holds pickled Python objects; save a numeric array");
    header_.is_swapped = name.starts_with(native_byte_order == '<' ? '>' : '<');
    header_.is_half = code == "f2";
    for (int index = 0; index <= static_cast<int>(dtype::c128); ++index) {
      header_.type = static_cast<dtype>(index);
      if (get_type_code(header_.type) == (header_.is_half ? "f4" : code)) return;
    }
    reject_npy(
        "has the type {:?}, which is not a boolean, an integer, or a floating or complex type of up to double "
        "precision",
        name.substr(0, 32));
  }

  std::string_view text_;
  std::size_t position_ = 0;
  npy_header header_;
};

}  // namespace

std::int64_t npy_header::get_data_bytes() const { return count_elements(shape) * (is_half ? 2 : get_size(type)); }

npy_header read_npy_header(std::istream& file, std::int64_t file_bytes) {
  std::int64_t remaining_bytes = file_bytes;
  const auto read_bytes = [&](std::int64_t count) {
    if (count > remaining_bytes) reject_npy("is truncated: its header claims more than its {} bytes", file_bytes);
    if (count > max_npy_header_bytes)
      reject_npy("has a header of {} bytes, over the limit of {}", count, max_npy_header_bytes);
    std::string bytes(static_cast<std::size_t>(count), '\0');
    if (!file.read(bytes.data(), count)) reject_npy("could not be read");
    remaining_bytes -= count;
    return bytes;
  };

  if (file_bytes == 0) reject_npy("is empty");
  const std::string start = read_bytes(std::min<std::int64_t>(file_bytes, npy_magic.size()));
  if (start.starts_with("PK")) reject_npy("is a zip archive, such as .npz; extract the .npy file from it");
  if (!npy_magic.starts_with(start)) reject_npy("is not a .npy file: it lacks the magic string");
  const std::string version = read_bytes(2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    reject_npy("has the format version {}.{}, and versions 1.0 to 3.0 can be read",
               static_cast<unsigned char>(version[0]) + 0, static_cast<unsigned char>(version[1]) + 0);
  std::int64_t header_bytes = 0;
  for (int shift = 0; const char byte : read_bytes(version[0] == 1 ? 2 : 4))
    header_bytes |= std::int64_t{static_cast<unsigned char>(byte)} << 8 * shift++;

  const npy_header header = dictionary_parser(read_bytes(header_bytes)).parse();
  for (std::int64_t count = 1; const std::int64_t extent : header.shape) {
    if (extent > max_element_count / count)
      reject_npy("has a header that claims the shape {}, which has too many elements", header.shape);
    count *= std::max<std::int64_t>(extent, 1);
  }
  if (header.get_data_bytes() > remaining_bytes)
    reject_npy("is truncated: its header claims the shape {}, which needs {} bytes, and {} follow", header.shape,
               header.get_data_bytes(), remaining_bytes);
  return header;
}

std::string write_npy_header(dtype type, const dims& shape) {
  std::string dictionary = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                       get_size(type) == 1 ? '|' : native_byte_order, get_type_code(type),
                                       fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // The elements start at a multiple of 64 bytes.
  constexpr std::int64_t prefix_bytes = npy_magic.size() + 4;
  const std::int64_t bytes = round_up(prefix_bytes + std::ssize(dictionary) + 1, 64) - prefix_bytes;
  dictionary.resize(static_cast<std::size_t>(bytes - 1), ' ');
  return fmt::format("{}{}{}{}{}{}\n", npy_magic, '\1', '\0', static_cast<char>(bytes % 256),
                     static_cast<char>(bytes / 256), dictionary);
}

}  // namespace quartet::detail
