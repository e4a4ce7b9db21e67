#include <fstream>
#include <set>

#include "support.hpp"

TEST_CASE("a saved tuning is picked up by later contexts") {
  const test::temporary_directory directory;
  const test::scoped_variable variable("QUARTET_TUNING_DIR", (directory.path / "new").string().c_str());
  const test::comma_locale locale;
  const q::context ctx;
  ctx.tune("segments.span", 12345);
  CHECK(ctx.save_tuning().parent_path() == directory.path / "new");
  CHECK(q::context().tuning() == ctx.tuning());
}

TEST_CASE("a tuning file of format 1 opens, and a damaged one is an error that names it") {
  const test::temporary_directory directory;
  const test::scoped_variable variable("QUARTET_TUNING_DIR", directory.path.string().c_str());
  const std::string file = q::context().save_tuning().string();
  const std::string whole = "[rows]\ngroup=64\n[fft]\nengine=1\n[quartet]\ndevice=any\nformat=1\n";
  std::ofstream(file) << whole;
  CHECK(q::context().tuning().at("rows.group") == 64);
  CHECK(q::fft(q::full(q::context(), {4}, 1.F)).to_vector()[0] == 4.F);

  const std::string damaged =
      GENERATE_COPY(std::string(), whole.substr(0, 14), "[rows]\ngroup=x\n[quartet]\nformat=1",
                    "[rows]\ngroup=0\n[quartet]\nformat=1", "[rows]\nwidth=1\n[quartet]\nformat=1",
                    "group=1\n[quartet]\nformat=1", "[quartet]\nformat=2", "\x7f[");
  std::ofstream(file) << damaged;
  CHECK_THROWS_MATCHES(q::context(), q::error, test::has_message({file}));
}

TEST_CASE("a tuning that cannot be saved is an error") {
  const test::temporary_directory directory;
  std::ofstream(directory.path / "file") << "not a directory";
  const test::scoped_variable variable("QUARTET_TUNING_DIR", (directory.path / "file").string().c_str());
  CHECK_THROWS_MATCHES(q::context().save_tuning(), q::error, test::has_message({"save_tuning", "cannot write"}));
}

TEST_CASE("an edited tuning file is honoured, or is an error") {
  const test::temporary_directory directory;
  const test::scoped_variable variable("QUARTET_TUNING_DIR", directory.path.string().c_str());
  const std::string file = q::context().save_tuning().string();
  std::ofstream(file)
      << "\xEF\xBB\xBF[rows]\r\ngroup = 64\r\n[quartet]\r\nformat=1\r\nrows.depth=3\r\n[map]\r\ndepth=5";
  const auto values = q::context().tuning();
  CHECK(std::array{values.at("rows.group"), values.at("rows.depth"), values.at("map.depth")} ==
        std::array<test::i64, 3>{64, 3, 5});
  std::ofstream(file) << "[rows]\ngroup=64\n[quartet]\nformat=1\ndepth=3\n";
  CHECK_THROWS_MATCHES(q::context(), q::error, test::has_message({file, "\"depth\""}));
}

TEST_CASE("a tuning file with every key of 0.1.0 opens, and keeps each key that remains") {
  const test::temporary_directory directory;
  const test::scoped_variable variable("QUARTET_TUNING_DIR", directory.path.string().c_str());
  const q::context expected;
  // The file has the table's column for GPUs.
  std::filesystem::copy_file(QUARTET_TEST_DIRECTORY "/runtime/tuning-0.1.0.ini", expected.save_tuning(),
                             std::filesystem::copy_options::overwrite_existing);
  const auto defaults = expected.tuning();
  expected.tune(q::device_class::gpu);
  for (const auto& [key, value] : q::context().tuning()) {
    const bool is_new =
        std::set<std::string>{"formula", "pairs", "scan", "scatter", "select"}.contains(key.substr(0, key.find('.'))) ||
        key == "limit.launch_work";
    CAPTURE(key);
    CHECK(value == (is_new ? defaults : expected.tuning()).at(key));
  }
  CHECK_FALSE(expected.tuning().contains("stencil.network"));
}
