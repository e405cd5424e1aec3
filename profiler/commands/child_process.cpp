#include "commands/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <sstream>
#include <system_error>

#include "commands/options.hpp"
#include "commands/signal_relay.hpp"
#include "common/settings.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

// 0 if it can be run.
int why_not_runnable(const fs::path& path) {
  if (access(path.c_str(), X_OK) != 0) return errno;
  return fs::is_directory(path) ? EISDIR : 0;
}

Ending ending_of(int status) {
  if (WIFSIGNALED(status)) return {std::nullopt, WTERMSIG(status)};
  return {WEXITSTATUS(status), std::nullopt};
}

Ending wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return ending_of(status);
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void for_each_line(std::FILE* file, const std::function<void(std::string_view)>& visit) {
  std::string line;
  for (int c = 0; (c = getc_unlocked(file)) != EOF;) {
    if (c == '\n') {
      visit(line);
      line.clear();
    } else {
      line += static_cast<char>(c);
    }
  }
  if (!line.empty()) visit(line);
}

Ending wait_relaying_signals(pid_t child, SignalRelay& signals, Look look) {
  // Starting CUDA takes longer than the first pauses, and a program that starts it late is not a short one.
  constexpr long longest_pause = 500'000'000;
  timespec pause{.tv_sec = 0, .tv_nsec = longest_pause / 25};
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (!signals.relay(child, look ? &pause : nullptr) && !look(child)) look = nullptr;
    pause.tv_nsec = std::min(pause.tv_nsec + (pause.tv_nsec / 10), longest_pause);
  }
  Ending ending = ending_of(status);
  ending.interrupted = signals.was_interrupted();
  return ending;
}

}  // namespace

CannotRun::CannotRun(const std::string& program, int error)
    : std::runtime_error("cannot run '" + program + "': " + std::generic_category().message(error)),
      exit_status(error == ENOENT ? 127 : 126) {}

fs::path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (const int error = why_not_runnable(name)) throw CannotRun(name, error);
    return name;
  }
  std::istringstream folders(
      std::string(environment("PATH").empty() ? "/bin:/usr/bin" : environment("PATH")));
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
    if (why_not_runnable(candidate) == 0) return candidate;
  }
  throw CannotRun(name, ENOENT);
}

fs::path injection_library() {
  fs::path library =
      fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib" / "libflopstat_inject.so";
  if (!fs::exists(library))
    throw std::runtime_error(library.string() + " is missing; install flopstat again");
  return library;
}

pid_t fork_tied_child() {
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  return child;
}

void become(const fs::path& program, Arguments command, const Variables& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(program.c_str(), words.data());
  const CannotRun failure(command.front(), errno);
  print_error(failure.what());
  _exit(failure.exit_status);
}

bool is_stopped(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(child), &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
         info.si_pid != 0;
}

void raise_unblocked(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  static_cast<void>(std::raise(signal));
  sigset_t mask;
  sigprocmask(SIG_UNBLOCK, &only, &mask);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
}

Ending run_child(const fs::path& program, const Arguments& command, const Variables& variables, Look look) {
  SignalRelay signals(command);
  const pid_t child = fork_tied_child();
  if (child == 0) {
    signals.prepare_child();
    become(program, command, variables);
  }
  // Whoever writes to the program must see the pipe close when the program closes it.
  static_cast<void>(std::freopen("/dev/null", "r", stdin));
  static_cast<void>(std::freopen("/dev/null", "w", stdout));
  return wait_relaying_signals(child, signals, std::move(look));
}

Ending run_self(const Arguments& command, const Variables& variables) {
  const fs::path self = fs::canonical("/proc/self/exe");
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const pid_t child = fork_tied_child();
  if (child == 0) become(self, command, variables);
  return wait_for(child);
}

ToolResult run_tool(const fs::path& program, const Arguments& command,
                    const std::function<void(std::string_view)>& read_line) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  const File output(fdopen(ends[0], "r"), std::fclose);
  const File errors(std::tmpfile(), std::fclose);
  if (!output || !errors)
    throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const pid_t child = fork_tied_child();
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(fileno(errors.get()), STDERR_FILENO);
    become(program, command, {});
  }
  close(ends[1]);
  for_each_line(output.get(), read_line);
  ToolResult result{wait_for(child)};
  static_cast<void>(std::fseek(errors.get(), 0, SEEK_SET));
  for_each_line(errors.get(), [&](std::string_view line) {
    if (!line.empty()) result.last_error = line;
  });
  return result;
}

int end_like(Ending ending) {
  if (!ending.signal) return ending.exit_status.value_or(0);
  const rlimit no_core{};  // ours would overwrite the program's
  setrlimit(RLIMIT_CORE, &no_core);
  static_cast<void>(std::signal(*ending.signal, SIG_DFL));
  raise_unblocked(*ending.signal);
  return 128 + *ending.signal;
}

}  // namespace flopstat
