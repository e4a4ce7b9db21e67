#include <CLI/CLI.hpp>
#include <set>

#include "commands/commands.hpp"
#include "harness/plot.hpp"
#include "harness/report.hpp"

namespace bench {

namespace {

int run(int argc, char** argv) {
  CLI::App app("Checks and times quartet's operations. With no arguments, runs the reference jobs on every device.",
               "quartet-bench");
  arguments given;
  app.add_option("--platform", given.platform, "Part of a platform's name, or name:index")->type_name("NAME");
  app.add_option("--filter", given.filter, "Run the workloads whose ids match")->type_name("REGEX");
  app.add_option("--json", given.json, "Also write the results here")->type_name("FILE");
  app.add_option("--plot", given.plot, "Also draw the ratios, or the sweep")->type_name("FILE.svg");
  app.add_option("--trace", given.trace, "Also write the timeline, for Perfetto")->type_name("FILE");
  app.add_option("--tuning", given.tunings, "Override tuning values; repeat it to compare")
      ->type_name("NAME=N,...")
      ->allow_extra_args(false);
  app.add_flag("--brief", given.brief, "Time only the warm calls");
  app.add_flag("--baselines", given.baselines, "With --brief, still time the plain loop and the stock library");
  app.add_flag("--commands", given.commands, "Also give the time of each kernel and copy");
  app.fallthrough()->require_subcommand(0, 1);

  std::function<int(const arguments&)> command = run_workloads;
  // An option that a command would ignore is an error.
  const auto add = [&](const char* name, const char* description, const std::set<std::string>& options,
                       const std::function<int(const arguments&)>& body) {
    CLI::App* added = app.add_subcommand(name, description)->callback([&command, body] { command = body; });
    for (CLI::Option* option : app.get_options())
      if (option != app.get_help_ptr() && !options.contains(option->get_name())) added->excludes(option);
    return added;
  };
  add("devices", "List the platforms and their devices", {"--platform"}, list_devices);
  add("list", "List the workloads", {"--filter"}, list_workloads);
  add("check", "Verify every operation on one device", {"--platform", "--tuning"}, check);

  CLI::App* sweeping = add("sweep", "Find the size from which the device beats a plain loop",
                           {"--platform", "--tuning", "--json", "--plot"}, run_sweep);
  sweeping->add_option("job", given.job, "roots, argmin, fft or minimum")->capture_default_str();
  sweeping->add_option("--shape", given.shape, "Time this one shape, as in 500x500");
  sweeping->add_option("--type", given.type, "float, double, int32, int16 or uint8")->capture_default_str();

  CLI::App* ranking = add("corners", "Rank random calls by their distance from the device's limits",
                          {"--platform", "--tuning", "--filter", "--json", "--commands"}, rank_corners);
  ranking->add_option("--call", given.calls, "Time these instead, described as the ranking does");
  ranking->add_option("--count", given.count)->check(CLI::Range(1, 100'000))->capture_default_str();
  ranking->add_option("--seed", given.seed)->capture_default_str();
  ranking->add_option("--elements", given.elements, "The most in one call")->check(CLI::Range(1000, 2'000'000'000));

  add("tune", "Search the tuning table on one device, and save what is faster", {"--platform"}, tune)
      ->add_option("--seconds", given.seconds, "No candidate starts after this")
      ->check(CLI::Range(0.0, 1e6))
      ->capture_default_str();

  std::array<std::string, 2> files;
  CLI::App* comparing = add("compare", "Show what changed between two runs", {}, [&](const arguments&) {
    print_comparison(read_results(files[0]), read_results(files[1]));
    return 0;
  });
  comparing->add_option("before", files[0])->required();
  comparing->add_option("after", files[1])->required();
  add("show", "Print saved results, or draw them with --plot", {"--plot"},
      [&](const arguments&) {
        const results rows = read_results(files[0]);
        for (std::size_t i = 0; i < rows.size(); ++i) {
          if (i == 0 || rows[i].device != rows[i - 1].device) print_heading(rows[i]);
          print_result(rows[i]);
        }
        if (!given.plot.empty()) write_file(given.plot, plot_ratios(rows));
        return 0;
      })
      ->add_option("results", files[0])
      ->required();

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  if (given.tunings.size() > 1 && (app.got_subcommand("check") || app.got_subcommand(sweeping)))
    throw std::invalid_argument("check and sweep take one --tuning");
  std::vector<std::string> paths(files.begin(), files.end());
  for (const std::string& output : {given.json, given.plot, given.trace}) {
    if (output.empty()) continue;
    for (const std::string& other : paths)
      if (!other.empty() && is_same_file(output, other))
        throw std::invalid_argument("the output " + output + " would overwrite " + other);
    check_writable(paths.emplace_back(output));
  }
  return command(given);
}

}  // namespace

}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run(argc, argv);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "quartet-bench: %s\n", failure.what());
    return 2;
  }
}
