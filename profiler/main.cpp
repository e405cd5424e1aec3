#include <algorithm>
#include <array>
#include <cstdlib>

#include "commands/child_process.hpp"
#include "commands/options.hpp"
#include "flopstat/settings.hpp"

namespace {

using namespace flopstat;

struct Command {
  std::string_view name;
  int (*function)(const Arguments&);
  int error_status;
};

// As with env and timeout, 125 tells flopstat's own failure from the program's.
constexpr Command run{"run", run_command, 125};
constexpr std::array<Command, 7> commands = {{run,
                                              {"report", report_command, 2},
                                              {"diff", diff_command, 2},
                                              {"inspect", inspect_command, 2},
                                              {"peak", peak_command, 2},
                                              {"validate", validate_command, 2},
                                              {"doctor", doctor_command, 2}}};

// Kept free for commands, so that no script comes to rely on `flopstat top` profiling /usr/bin/top.
constexpr std::array<std::string_view, 2> reserved = {"top", "export"};

int dispatch(Arguments arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (std::ranges::count(reserved, first) > 0) {
    print_error("this version has no command '" + first + "'. To profile that program: flopstat run " +
                first);
    return 2;
  }
  const auto* const named = std::ranges::find(commands, first, &Command::name);
  const Command& command = named == commands.end() ? run : *named;
  if (named != commands.end()) arguments.erase(arguments.begin());
  try {
    return command.function(arguments);
  } catch (const CannotRun& error) {
    print_error(error.what());
    return error.exit_status;
  } catch (const std::exception& error) {
    print_error(error.what());
    return command.error_status;
  }
}

}  // namespace

int main(int argc, char** argv) {
  // Otherwise the peak kernels would be profiled, and that report would measure peaks in its turn.
  unsetenv(variable::injection);
  return dispatch({argv + 1, argv + argc});
}
