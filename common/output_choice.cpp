#include "common/output_choice.hpp"

#include <unistd.h>

#include <sstream>
#include <stdexcept>

#include "common/profile_folder.hpp"
#include "common/settings.hpp"
#include "common/typed_text.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

bool starts_with_field(std::string_view text) {
  return text.starts_with("%p") || text.starts_with("%h") || text.starts_with("%q{");
}

// Takes the field off the front of `text`.
void append_field(std::string_view& text, OutputName& name) {
  if (text[1] != 'q') {
    name.folder += text[1] == 'p' ? std::to_string(getpid()) : host_name();
    name.is_personal |= text[1] == 'p';
    text.remove_prefix(2);
    return;
  }
  const std::size_t end = text.find('}');
  if (end == std::string_view::npos) throw std::invalid_argument("%q{ has no closing }");
  const std::string variable(text.substr(3, end - 3));
  const std::string_view value = environment(variable.c_str());
  if (value.empty()) throw std::invalid_argument("the variable in %q{" + variable + "} is not set");
  name.folder += value;
  name.is_personal |= is_rank_variable(variable);
  text.remove_prefix(end + 1);
}

// With no id from the launcher, only ranks that it started itself are known to belong together.
std::string default_name(const Placement& placement) {
  if (!placement.is_one_of_many()) return "flopstat-" + std::to_string(getpid());
  return "flopstat-" + (placement.job.empty() ? std::to_string(getppid()) : placement.job);
}

std::optional<Claim> claim(const fs::path& folder, const Placement& placement, bool force) {
  if (!placement.is_one_of_many()) {
    const std::string job = new_job_id();
    std::optional<FolderLock> lock = claim_folder(folder, job, force);
    if (!lock) return std::nullopt;
    return Claim{folder, job, *std::move(lock)};
  }
  const std::int64_t ranks = placement.ranks.value_or(0);
  const Roster roster{fs::absolute(folder), placement.job + "x" + std::to_string(ranks),
                      placement.rank.value_or(0), ranks};
  std::optional<FolderLock> lock = roster.join(force);
  if (!lock) return std::nullopt;
  return Claim{folder, job_of(folder), *std::move(lock), roster};
}

}  // namespace

OutputName parse_output(std::string_view typed) {
  const std::string path = with_home(typed);
  std::string_view text = path;
  OutputName name;
  while (!text.empty()) {
    if (starts_with_field(text)) {
      append_field(text, name);
      continue;
    }
    const bool escaped = text.starts_with('%') && starts_with_field(text.substr(1));
    name.folder += text.front();
    text.remove_prefix(escaped ? 2 : 1);
  }
  return name;
}

std::optional<Claim> claim_output(const OutputName& name, const Placement& placement, bool force) {
  if (name.folder.empty()) return claim_first_free(default_name(placement), placement);
  return claim(name.folder, name.is_personal ? Placement{} : placement, force);
}

Claim claim_first_free(const fs::path& stem, const Placement& placement) {
  for (int attempt = 1;; ++attempt) {
    const fs::path folder = numbered(stem, attempt);
    // Only a rank has reason to expect its folder to be there already.
    if (fs::exists(folder) && !(placement.is_one_of_many() && fs::is_directory(folder))) continue;
    if (std::optional<Claim> claimed = claim(folder, placement, false)) return *std::move(claimed);
  }
}

std::vector<fs::path> folders_of_runs() {
  std::vector<fs::path> folders;
  std::istringstream text(std::string(environment(variable::runs)));
  for (fs::path folder; text >> folder;) folders.push_back(folder);
  return folders;
}

std::string runs_as_text(const std::vector<fs::path>& folders) {
  std::ostringstream text;
  for (const fs::path& folder : folders) text << folder;  // each in quotes
  return text.str();
}

}  // namespace flopstat
