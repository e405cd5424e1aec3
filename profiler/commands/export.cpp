#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "commands/child_process.hpp"
#include "commands/options.hpp"
#include "common/typed_text.hpp"
#include "live/follower.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

// "HOST:PORT"
std::string address_from(const CommandLine& line) {
  const std::string text = folded(line.text("listen"));
  const std::size_t port = text.rfind(':') + 1;
  const std::string host = port == 0 ? "127.0.0.1:" : text.substr(0, port);
  const std::string expected = "a port or HOST:PORT, such as 9464 or 0.0.0.0:9464";
  // The server would take a comma for a list, and a lone colon for every address.
  if (host == ":" || host.find_first_of(", +") != std::string::npos)
    throw std::invalid_argument("--listen: expected " + expected + ", not '" + text + "'");
  return host + std::to_string(parse_number<std::uint16_t>("listen", text.substr(port), expected));
}

// Prometheus's library is shared, so a program of its own has it, and flopstat starts without it.
fs::path exporter() {
  fs::path program = injection_library().parent_path() / "flopstat" / "flopstat-export";
  if (!fs::exists(program))
    throw std::runtime_error(program.string() +
                             " is missing; install prometheus-cpp, and build flopstat again");
  return program;
}

}  // namespace

Syntax export_syntax() {
  Syntax syntax{
      "usage: flopstat export DIR [OPTION...]\n\n"
      "Gives a profile's counters to Prometheus, while it runs or afterwards. With no\n"
      "option it prints them once. For example:\n"
      "  flopstat export job --listen 9464\n"
      "  flopstat export job --textfile /var/lib/prometheus/node-exporter/job.prom\n"};
  auto add = syntax.options.add_options();
  add("listen", text_value("[HOST:]PORT"), "serve /metrics until stopped; HOST is 127.0.0.1 unless given");
  add("textfile", text_value("FILE"), "keep this file fresh for node_exporter, until stopped");
  add("once", "write the textfile once");
  add("interval", text_value("SECONDS")->default_value("2"), "between readings of the profile");
  return syntax;
}

int export_command(const Arguments& arguments) {
  const std::optional<CommandLine> line = parse_command_line(arguments, export_syntax(), Operands::anywhere);
  if (!line) return 0;
  const std::string address = line->has("listen") ? address_from(*line) : "";
  const std::string textfile = line->has("textfile") ? line->text("textfile") : "";
  const double interval = interval_from(*line);
  if (line->has("textfile") && textfile.empty())
    throw std::invalid_argument("--textfile: the file's name is empty");
  if (line->has("once") && line->has("listen")) throw std::invalid_argument("--once cannot go with --listen");
  if (line->operands.size() != 1)
    throw std::invalid_argument("export takes one profile folder: flopstat export DIR");
  const fs::path folder = await_profile(line->operands.front());

  const fs::path program = exporter();
  const bool once = line->has("once") || (address.empty() && textfile.empty());
  execl(program.c_str(), program.c_str(), folder.c_str(), address.c_str(), textfile.c_str(),
        std::to_string(once ? 0 : interval).c_str(), nullptr);
  throw std::system_error(errno, std::generic_category(), "cannot run " + program.string());
}

}  // namespace flopstat
