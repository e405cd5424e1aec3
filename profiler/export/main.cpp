// The part of `flopstat export` that needs Prometheus's library. That command checks the arguments:
//
//   flopstat-export FOLDER ADDRESS TEXTFILE INTERVAL
//
// With neither an address nor a textfile it prints. An interval of 0 means once.
#include <fmt/format.h>
#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/text_serializer.h>

#include <cmath>
#include <csignal>
#include <mutex>

#include "commands/output.hpp"
#include "common/profile_folder.hpp"
#include "export/metrics.hpp"

namespace flopstat {
namespace {

// Scrapes take the last reading, so that their number costs the job nothing.
class Readings : public prometheus::Collectable {
 public:
  explicit Readings(const std::string& folder) : follower_(folder) {}

  void take() {
    follower_.poll();
    for (const std::string& note : follower_.job().notes) {
      say_once(note);
    }
    const auto& processes = follower_.processes();
    Metrics metrics = metrics_of(follower_, processes.empty() ? job_of(follower_.job().folder)
                                                              : processes.begin()->second.process.job);
    const std::scoped_lock lock(mutex_);
    if (!follower_.all_ended()) keep_counters_from_falling(metrics, latest_);
    latest_ = std::move(metrics);
  }

  // The job's folder may be replaced, or its file system away for a moment. Old figures must not pass for
  // new.
  void take_or_drop() {
    try {
      take();
    } catch (const std::runtime_error& error) {
      say_once(error.what());
      const std::scoped_lock lock(mutex_);
      latest_.clear();
    }
  }

  void say_once(const std::string& message) {
    if (said_.insert(message).second) print_error(message);
  }

  Metrics Collect() const override {
    const std::scoped_lock lock(mutex_);
    return latest_;
  }
  std::string text() const { return prometheus::TextSerializer().Serialize(Collect()); }
  [[nodiscard]] const Follower& follower() const { return follower_; }

 private:
  Follower follower_;
  std::set<std::string> said_;
  mutable std::mutex mutex_;  // guards `latest_`
  Metrics latest_;
};

std::unique_ptr<prometheus::Exposer> serve(const std::string& address,
                                           const std::shared_ptr<Readings>& readings) {
  std::unique_ptr<prometheus::Exposer> server;
  try {
    // A connection holds a thread until it has sent its request. By default there are two, and each waits 30
    // s.
    server = std::make_unique<prometheus::Exposer>(std::vector<std::string>{
        "listening_ports", address, "num_threads", "64", "request_timeout_ms", "2000"});
  } catch (const std::exception&) {
    throw std::runtime_error("cannot listen on " + address +
                             "; the port may be taken, or the address not this machine's");
  }
  server->RegisterCollectable(readings);
  print_error(fmt::format("serving http://{}:{}/metrics", address.substr(0, address.rfind(':')),
                          server->GetListeningPorts().at(0)));
  return server;
}

void export_folder(const std::string& folder, const std::string& address, const std::string& textfile,
                   double interval) {
  const auto readings = std::make_shared<Readings>(folder);
  const auto write = [&] {
    if (!textfile.empty()) replace_users_file(textfile, readings->text());
  };
  readings->take();
  if (readings->follower().processes().empty() && !readings->follower().job().files.empty())
    throw std::runtime_error(folder + " holds no profile that can be read");
  write();
  if (address.empty() && textfile.empty()) print(stdout, readings->text());
  if (interval == 0) return;

  // Before the server's threads start, so that only this one hears them.
  sigset_t stops;
  sigemptyset(&stops);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&stops, signal);
  sigprocmask(SIG_BLOCK, &stops, nullptr);
  const auto server = address.empty() ? nullptr : serve(address, readings);
  const timespec pause{std::lround(std::floor(interval)),
                       std::lround(std::floor(std::fmod(interval, 1) * 1e9))};
  for (bool stopping = false; !stopping;) {
    stopping = sigtimedwait(&stops, nullptr, &pause) > 0;
    readings->take_or_drop();
    try {
      write();
    } catch (const std::system_error& error) {
      if (stopping) throw;
      readings->say_once(error.what());
    }
  }
}

}  // namespace
}  // namespace flopstat

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() != 4) throw std::invalid_argument("this program is a part of flopstat export");
    flopstat::export_folder(words[0], words[1], words[2], std::stod(words[3]));
    return 0;
  } catch (const std::exception& error) {
    flopstat::print_error(error.what());
    return 2;
  }
}
