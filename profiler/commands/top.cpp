#include <fmt/format.h>
#include <fmt/ranges.h>
#include <langinfo.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <thread>

#include "commands/options.hpp"
#include "commands/terminal.hpp"
#include "common/settings.hpp"
#include "reporters/live.hpp"

namespace flopstat {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A job and its recent past.
class Watch {
 public:
  Watch(const std::string& folder, double interval_seconds)
      : follower_(folder),
        interval_(
            std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(interval_seconds))) {}

  void refresh() {
    const auto start = Clock::now();
    due_ = start + interval_;
    await_profile(follower_.job().folder);
    follower_.poll();
    if (interval_ < 2s) follower_.hurry();
    view_ = live_view(follower_);
    if (view_.rates || !history_.empty())
      history_.push_back(view_.rates ? std::optional(view_.rates->per_second) : std::nullopt);
    if (history_.size() > longest_history) history_.pop_front();
    if (!follower_.all_ended()) last_alive_ = start;
  }

  [[nodiscard]] const LiveView& view() const { return view_; }
  [[nodiscard]] Clock::time_point due() const { return due_; }
  [[nodiscard]] std::vector<std::string> lines(const Screen& screen) const {
    return live_screen(view_, history_, screen);
  }
  // A script may start another program, unless `flopstat run` has seen it end.
  [[nodiscard]] bool is_over() const {
    const bool seen_to_end = !follower_.job().command.empty();
    return follower_.all_ended() && (seen_to_end || !last_alive_ || Clock::now() - *last_alive_ > 30s);
  }
  [[nodiscard]] bool has_settled() const {
    return !view_.processes.empty() && (view_.rates || view_.count(Life::running) == 0) &&
           std::ranges::none_of(view_.processes, &LiveProcess::awaits_a_rate);
  }

 private:
  Follower follower_;
  Clock::duration interval_;
  Clock::time_point due_;
  std::optional<Clock::time_point> last_alive_;
  LiveView view_;
  LiveHistory history_;
};

Screen screen_for_stdout(std::size_t top) {
  static const bool unicode =
      std::setlocale(LC_CTYPE, "") != nullptr && std::string_view(nl_langinfo(CODESET)) == "UTF-8";
  return {.width = terminal_size(STDOUT_FILENO).columns,
          .top = top,
          .color = can_draw_on(STDOUT_FILENO) && environment("NO_COLOR").empty(),
          .unicode = unicode};
}

void print_frame(const Watch& watch, bool json, std::size_t top) {
  print(stdout, json ? live_as_json(watch.view())
                     : fmt::format("{}\n", fmt::join(watch.lines(screen_for_stdout(top)), "\n")));
}

// A rate takes two readings.
void print_once(Watch& watch, bool json, std::size_t top) {
  const auto deadline = Clock::now() + 6s;
  for (watch.refresh(); !watch.has_settled() && Clock::now() < deadline; watch.refresh())
    std::this_thread::sleep_for(250ms);
  print_frame(watch, json, top);
}

void print_until_over(Watch& watch, bool json, std::size_t top) {
  while (true) {
    watch.refresh();
    print_frame(watch, json, top);
    if (watch.is_over()) return;
    if (!json) print(stdout, "\n");
    std::this_thread::sleep_until(watch.due());
  }
}

// Signals are read like keys, so that the terminal is always given back.
int open_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

void draw_until_quit(Watch& watch, std::size_t top) {
  const int signals = open_signals();
  std::optional<FullScreen> terminal(std::in_place);
  watch.refresh();
  while (true) {
    if (Clock::now() >= watch.due()) watch.refresh();
    Screen screen = screen_for_stdout(top);
    screen.height = terminal_size(STDOUT_FILENO).rows;
    FullScreen::draw(watch.lines(screen));

    std::array<pollfd, 2> sources = {
        {{signals, POLLIN, 0}, {terminal->reads_keys() ? STDIN_FILENO : -1, POLLIN, 0}}};
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(watch.due() - Clock::now());
    poll(sources.data(), sources.size(), static_cast<int>(std::max(wait, 0ms).count()));
    if (char key = 0; sources[1].revents != 0 && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q')) return;
    signalfd_siginfo signal{};
    if (sources[0].revents == 0 || read(signals, &signal, sizeof signal) < 0 || signal.ssi_signo == SIGWINCH)
      continue;
    if (signal.ssi_signo != SIGTSTP) return;
    terminal.reset();
    while (std::raise(SIGSTOP) == 0 && is_in_background(STDOUT_FILENO)) {
    }
    terminal.emplace();
  }
}

}  // namespace

Syntax top_syntax() {
  Syntax syntax{
      "usage: flopstat top DIR [OPTION...]\n\n"
      "Follows a running profile: FLOP/s against peak, bandwidth, power, ranks and\n"
      "kernels. q quits. Into a pipe, it prints until the job ends. For example:\n"
      "  flopstat -o job python train.py > log 2>&1 & flopstat top job\n"
      "  flopstat top job --once --format json\n"};
  auto add = syntax.options.add_options();
  add("interval", text_value("SECONDS")->default_value("1"), "between refreshes");
  add("once", "print once, as soon as there are rates");
  add("format", text_value("text|json")->default_value("text"), "json is a line for each refresh");
  add("top", text_value("N")->default_value(std::to_string(Screen{}.top)),
      "rows of kernels and of ranks; 0 for all");
  return syntax;
}

int top_command(const Arguments& arguments) {
  const std::optional<CommandLine> line = parse_command_line(arguments, top_syntax(), Operands::anywhere);
  if (!line) return 0;
  const bool json = line->choice("format") == "json";
  const auto top = parse_number<std::size_t>("top", line->text("top"), "a whole number");
  if (line->operands.size() != 1)
    throw std::invalid_argument(
        "top takes one profile folder: flopstat top DIR. To profile that program: flopstat run top");
  const double interval = interval_from(*line);
  Watch watch(await_profile(line->operands.front()), interval);
  watch.refresh();
  // The job that is to replace it, with --force, may have been started just now.
  if (watch.is_over()) std::this_thread::sleep_for(300ms);
  if (line->has("once")) {
    print_once(watch, json, top);
  } else if (json || !can_draw_on(STDOUT_FILENO)) {
    print_until_over(watch, json, top);
  } else {
    draw_until_quit(watch, top);
  }
  return 0;
}

}  // namespace flopstat
