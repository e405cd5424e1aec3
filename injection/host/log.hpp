// The log of the library's decisions, for FLOPSTAT_LOG.
#pragma once

#include <filesystem>
#include <sstream>
#include <string_view>

namespace flopstat {

// Call once, before any other thread logs. Warns if the file cannot be written.
void start_log(const std::filesystem::path& file);
bool is_logging();
void write_to_log(std::string_view text);

// One line. Any thread may call it.
template <class... Parts>
void log_line(const Parts&... parts) {
  if (!is_logging()) return;
  std::ostringstream text;
  (text << ... << parts);
  write_to_log(text.view());
}

}  // namespace flopstat
