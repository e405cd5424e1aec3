#include "analysis/processes.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <stdexcept>
#include <thread>

#include "analysis/profile_reader.hpp"

namespace flopstat {

Process::Process(Profile stored, bool on_shared_gpu)
    : profile(std::move(stored)), estimates(estimate_work(profile, on_shared_gpu)) {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < estimates.size(); ++index) {
    if (!profile.work[index].is_earlier) estimates[kept++] = estimates[index];
  }
  estimates.resize(kept);
  std::erase_if(profile.work, std::mem_fn(&WorkRecord::is_earlier));
  withdraw_impossible(profile, estimates);
}

Profile load_process(const std::filesystem::path& file) { return read_profile(file); }

std::vector<std::string> for_each_process(const Job& job, const std::function<void(const Process&)>& visit) {
  constexpr unsigned most_readers = 16;
  const std::size_t readers = std::clamp(std::thread::hardware_concurrency() + 1, 2U, most_readers);
  std::vector<std::string> damage;
  std::deque<std::future<Process>> reading;
  for (auto next = job.files.begin(); next != job.files.end() || !reading.empty(); reading.pop_front()) {
    for (; next != job.files.end() && reading.size() < readers; ++next)
      reading.push_back(
          std::async([&, next] { return Process(load_process(*next), job.on_shared_gpus.contains(*next)); }));
    std::optional<Process> process;
    try {
      process = reading.front().get();
    } catch (const std::runtime_error& error) {
      damage.emplace_back(error.what());
    }
    if (process) visit(*process);
  }
  if (!damage.empty() && damage.size() == job.files.size()) throw std::runtime_error(damage.front());
  return damage;
}

}  // namespace flopstat
