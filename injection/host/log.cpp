#include "host/log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <iomanip>
#include <system_error>

#include "host/manners.hpp"

namespace flopstat {
namespace {

struct Log {
  std::filesystem::path file;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

// Never destroyed: CUPTI calls back after static destructors.
const Log* the_log = nullptr;

// The program may close any descriptor, so none is kept. A job's processes can share the file.
std::error_code append(const std::filesystem::path& file, std::string_view line) {
  const HarmlessWrites harmless;
  const int descriptor = open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  if (descriptor < 0) return {errno, std::generic_category()};
  [[maybe_unused]] const auto written = write(descriptor, line.data(), line.size());
  close(descriptor);
  return {};
}

}  // namespace

void start_log(const std::filesystem::path& file) {
  if (const std::error_code error = append(file, "")) {
    warn("cannot write the log " + file.string() + ": " + error.message());
  } else {
    the_log = new Log{std::filesystem::absolute(file)};
  }
}

bool is_logging() { return the_log != nullptr; }

void write_to_log(std::string_view text) {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - the_log->start;
  std::ostringstream line;
  line << getpid() << ' ' << std::fixed << std::setprecision(4) << time.count() << ' ' << text << '\n';
  [[maybe_unused]] const std::error_code lost = append(the_log->file, line.view());
}

}  // namespace flopstat
