#include <algorithm>
#include <array>
#include <cstdlib>

#include "commands/child_process.hpp"
#include "commands/completion.hpp"
#include "commands/options.hpp"
#include "commands/suggestion.hpp"
#include "common/secrets.hpp"
#include "common/settings.hpp"

namespace {

using namespace flopstat;

// As with env and timeout, 125 tells flopstat's own failure from the program's.
constexpr Command run{"run", run_command, run_syntax, 125};
constexpr std::array<Command, 9> commands = {{run,
                                              {"report", report_command, report_syntax},
                                              {"top", top_command, top_syntax},
                                              {"export", export_command, export_syntax},
                                              {"diff", diff_command, diff_syntax},
                                              {"inspect", inspect_command, inspect_syntax},
                                              {"peak", peak_command, peak_syntax},
                                              {"validate", validate_command, validate_syntax},
                                              {"doctor", doctor_command, doctor_syntax}}};

// A word that is no command is taken for a program.
std::string suggested_command(const std::string& word) {
  Arguments names;
  for (const Command& command : commands) names.emplace_back(command.name);
  if (word == "help" || word == "version") return "; did you mean flopstat --" + word + "?";
  const std::optional<std::string> meant = suggestion_for(word, names);
  return meant ? "; did you mean flopstat " + *meant + "?" : "";
}

int dispatch(Arguments arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  const auto* const named = std::ranges::find(commands, first, &Command::name);
  const Command& command = named == commands.end() ? run : *named;
  if (named != commands.end()) arguments.erase(arguments.begin());
  try {
    if (first == "--complete") {
      print(stdout, completions(commands, std::span(arguments).subspan(1)));
      return 0;
    }
    return command.function(arguments);
  } catch (const CannotRun& error) {
    const bool may_be_a_slip = named == commands.end() && first.find('/') == std::string::npos;
    print_error(without_secrets(error.what(), arguments) + (may_be_a_slip ? suggested_command(first) : ""));
    return error.exit_status;
  } catch (const std::exception& error) {
    print_error(without_secrets(error.what(), arguments));
    return command.error_status;
  }
}

}  // namespace

int main(int argc, char** argv) {
  // Otherwise the peak kernels would be profiled, and that report would measure peaks in its turn.
  unsetenv(variable::injection);
  return dispatch({argv + 1, argv + argc});
}
