// The files are built here from the format's specification, as NumPy writes them.
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <csignal>
#include <fstream>

#include "host/npy_header.hpp"
#include "support.hpp"

namespace {

using namespace std::string_literals;

std::string make_npy(const std::string& type, const std::string& shape, const std::string& data, int version = 1,
                     bool is_fortran = false) {
  std::string header =
      "{'descr': " + type + ", 'fortran_order': " + (is_fortran ? "True" : "False") + ", 'shape': " + shape + ", }";
  header.resize(version == 1 ? 117 : 115, ' ');
  return "\x93NUMPY"s + static_cast<char>(version) + (version == 1 ? "\0\x76\0"s : "\0\x74\0\0\0"s) + header + '\n' +
         data;
}

std::string read_bytes(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator(file), {}};
}

template <class T>
q::array<T> load_bytes(const std::string& bytes) {
  const test::temporary_directory directory;
  std::ofstream(directory.path / "data.npy", std::ios::binary) << bytes;
  return q::load_npy<T>(test::context(), directory.path / "data.npy");
}

}  // namespace

TEST_CASE("load_npy reads each version, byte order and axis order") {
  const int version = GENERATE(1, 2, 3);
  const auto fortran =
      load_bytes<std::int16_t>(make_npy("'>i2'", "(2, 3)", "\0\1\0\2\0\3\0\4\0\5\1\0"s, version, true));
  CHECK(fortran.strides() == q::dims{3, 1});
  CHECK(fortran.to_vector() == std::vector<std::int16_t>{1, 3, 5, 2, 4, 256});
  CHECK(load_bytes<std::complex<float>>(make_npy("'>c8'", "()", "\x3f\x80\0\0\xc0\0\0\0"s, version)).item() ==
        std::complex<float>(1, -2));
  CHECK(load_bytes<bool>(make_npy("'|b1'", "(2L,)", "\1\0"s, version)).to_vector() == std::vector<std::uint8_t>{1, 0});
  CHECK(load_bytes<float>(make_npy("'<f4'", "(3, 0)", "", version)).shape() == q::dims{3, 0});
}

TEST_CASE("load_npy converts where no value changes") {
  CHECK_THAT(load_bytes<float>(make_npy("'<f2'", "(4,)", "\0\xbe\1\0\0\x7c\0\x7e"s)),
             test::has_values(std::vector{-1.5F, 0x1p-24F, test::inf, test::nan}));
  CHECK(load_bytes<float>(make_npy("'|u1'", "()", "\xff")).item() == 255);
  CHECK(load_bytes<float>(make_npy("'<i4'", "()", "\0\0\0\1"s)).item() == 0x1p24);
  const auto is_refused = test::has_message({"data.npy", "cannot hold"});
  CHECK_THROWS_MATCHES(load_bytes<float>(make_npy("'<i4'", "()", "\1\0\0\1"s)), q::argument_error, is_refused);
  CHECK_THROWS_MATCHES(load_bytes<int>(make_npy("'<f4'", "()", "\0\0\xc0\x7f"s)), q::argument_error, is_refused);
}

TEST_CASE("a bad .npy file gets an error that names it and the cause") {
  const auto [bytes, cause] = GENERATE(table<std::string, std::string>({
      {"", "is empty"},
      {"PK\3\4 an archive", ".npz"},
      {"1.0, 2.0, 3.0", "not a .npy file"},
      {make_npy("'<f4'", "(2,)", "").substr(0, 40), "truncated"},
      {make_npy("'<f4'", "(2,)", "1234"), "needs 8 bytes, and 4 follow"},
      {make_npy("'<f4'", "(1000000000000,)", "1234"), "truncated"},
      {make_npy("'<f4'", "(4294967296, 4294967296)", ""), "too many elements"},
      {make_npy("'<f4'", "(1, 1, 1, 1, 1, 1, 1, 1, 1)", "1234"), "more than 8 axes"},
      {make_npy("'<f4'", "(-1,)", ""), "malformed"},
      {make_npy("'<f4'", "()", "1234", 4), "version 4.0"},
      {make_npy("'|O'", "()", ""), "object type"},
      {make_npy("[('x', '<f4')]", "()", "1234"), "structured type"},
      {make_npy("'<U1'", "()", "1234"), "<U1"},
  }));
  CHECK_THROWS_MATCHES(load_bytes<float>(bytes), q::argument_error, test::has_message({"data.npy", cause}));
  CHECK_THROWS_MATCHES(q::load_npy<float>(test::context(), "absent.npy"), q::argument_error,
                       test::has_message({"absent.npy", "cannot be read"}));
}

TEST_CASE("a damaged .npy header is refused, or describes no more than the file holds") {
  test::random_generator random(1);
  const std::string original = make_npy("'<f8'", "(3, 40)", std::string(960, 'x'));
  int accepted_count = 0;
  for (int round = 0; round < test::get_round_count(20'000); ++round) {
    std::string bytes = original;
    for (test::i64 edit = random.between(1, 4); edit > 0; --edit) {
      const auto at = static_cast<std::size_t>(random.between(0, 80));
      if (random.is_drawn(0.5))
        bytes[at] = static_cast<char>(random.between(0, 255));
      else
        bytes.replace(at, random.between(0, 3), original.substr(random.between(10, 70), random.between(0, 12)));
    }
    if (random.is_drawn(0.2)) bytes.resize(random.between(0, 200));
    std::istringstream file(bytes);
    try {
      const q::detail::npy_header header = q::detail::read_npy_header(file, std::ssize(bytes));
      REQUIRE(file.tellg() + header.get_data_bytes() <= std::ssize(bytes));
      ++accepted_count;
    } catch (const q::detail::npy_error& failure) {
      REQUIRE(*failure.what() != '\0');
    }
  }
  CHECK(accepted_count > 0);
}

#ifndef _WIN32
TEST_CASE("save_npy writes NumPy's bytes, and a failure leaves the old file") {
  const test::temporary_directory directory;
  const auto file = directory.path / "data.npy", link = directory.path / "link.npy";
  const auto x = test::upload_list<std::uint8_t>({1, 2, 3, 4});
  q::save_npy(file, x);
  CHECK(read_bytes(file) == make_npy("'|u1'", "(4,)", "\1\2\3\4"));

  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  std::filesystem::create_symlink("data.npy", link);
  q::save_npy(link, x.reshape({2, 2}).transpose() > 2);
  const std::string expected = make_npy("'|b1'", "(2, 2)", "\0\1\0\1"s);
  CHECK(read_bytes(file) == expected);
  CHECK(std::filesystem::status(file).permissions() == std::filesystem::perms::owner_all);

  // As on a full disk.
  const auto large = q::upload(test::context(), std::vector<int>(1 << 20));
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit small{1 << 20, original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  CHECK_THROWS_MATCHES(q::save_npy(file, large), q::argument_error,
                       test::has_message({"data.npy", "cannot be written"}));
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);
  CHECK(read_bytes(file) == expected);
  CHECK(std::distance(std::filesystem::directory_iterator(directory.path), {}) == 2);
}
#endif
