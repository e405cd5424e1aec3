#include "commands/completion.hpp"

#include <algorithm>
#include <utility>

#include "commands/options.hpp"

namespace flopstat {
namespace {

// Bash splits --format=json into three words.
constexpr std::string_view for_bash = R"(_flopstat() {
  mapfile -t COMPREPLY < <(flopstat --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o bashdefault -o default -F _flopstat flopstat
)";

constexpr std::string_view for_zsh = R"sh(_flopstat() {
  local -a found=(${(f)"$(flopstat --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (($#found)); then compadd -a found; else _files; fi
}
compdef _flopstat flopstat
)sh";

constexpr std::string_view for_fish = R"(function __flopstat_words
  set -l current (commandline -ct)
  flopstat --complete (commandline -opc)[2..-1] "$current" 2>/dev/null
end
complete -c flopstat -n '__flopstat_words | string length -q' -f -a '(__flopstat_words)'
)";

const po::option_description* option_named(const Syntax& syntax, const std::string& word) {
  if (word.size() < 2 || !word.starts_with('-')) return nullptr;
  return syntax.options.find_nothrow(word.starts_with("--") ? word.substr(2) : word, false);
}

Arguments option_names(const Syntax& syntax) {
  Arguments names = {"--help"};
  for (const auto& option : syntax.options.options()) names.push_back("--" + option->long_name());
  return names;
}

// Names, or after "--name=" its choices.
Arguments options_for(const Syntax& syntax, const std::string& typed) {
  const std::size_t equals = typed.find('=');
  if (equals == std::string::npos) return typed.starts_with('-') ? option_names(syntax) : Arguments();
  const po::option_description* option = option_named(syntax, typed.substr(0, equals));
  Arguments choices = option != nullptr ? choices_of(*option) : Arguments();
  for (std::string& choice : choices) choice.insert(0, typed, 0, equals + 1);
  return choices;
}

struct Candidates {
  Arguments words;
  std::string typed;
};

Candidates candidates_for(std::span<const Command> commands, std::span<const std::string> words) {
  const std::string& typed = words.back();
  if (words.size() == 1 && !typed.starts_with('-')) {
    Arguments names;
    for (const Command& command : commands) names.emplace_back(command.name);
    return {names, typed};
  }
  const auto named = std::ranges::find(commands, words.front(), &Command::name);
  const bool runs_a_program = named == commands.end() || named == commands.begin();
  const Syntax syntax = (runs_a_program ? commands.front() : *named).syntax();
  const po::option_description* awaiting_value = nullptr;
  for (const std::string& word : words.first(words.size() - 1).subspan(named == commands.end() ? 0 : 1)) {
    if (word == "=" || std::exchange(awaiting_value, nullptr) != nullptr) continue;
    if (word == "--" || (runs_a_program && !word.starts_with('-'))) return {};  // the rest is the program's
    const po::option_description* option = option_named(syntax, word);
    if (option != nullptr && option->semantic()->min_tokens() > 0) awaiting_value = option;
  }
  if (awaiting_value != nullptr) return {choices_of(*awaiting_value), typed == "=" ? "" : typed};
  return {options_for(syntax, typed), typed};
}

}  // namespace

std::string_view completion_script(std::string_view shell) {
  if (shell == "bash") return for_bash;
  return shell == "zsh" ? for_zsh : for_fish;
}

std::string completions(std::span<const Command> commands, std::span<const std::string> words) {
  if (words.empty()) return "";
  const auto [candidates, typed] = candidates_for(commands, words);
  std::string lines;
  for (const std::string& candidate : candidates)
    lines += candidate.starts_with(typed) ? candidate + '\n' : "";
  return lines;
}

}  // namespace flopstat
