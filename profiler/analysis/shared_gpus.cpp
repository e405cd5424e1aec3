#include "analysis/shared_gpus.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <stdexcept>

#include "analysis/profile_reader.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

struct Life {
  double start;
  double end;
  const fs::path* file;
};

std::map<std::string, std::vector<Life>> lives_by_gpu(std::span<const fs::path> files) {
  std::map<std::string, std::vector<Life>> lives;
  for (const fs::path& file : files) {
    try {
      std::ifstream input(file);
      const Profile outline = read_profile(input, file, Extent::process_and_devices);
      const ProcessRecord& process = outline.process;
      for (const DeviceRecord& device : outline.devices)
        lives[device.uuid].push_back({process.started, process.started + process.seconds, &file});
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return lives;
}

}  // namespace

std::set<fs::path> processes_on_shared_gpus(std::span<const fs::path> files) {
  std::set<fs::path> sharing;
  for (auto& [gpu, lives] : lives_by_gpu(files)) {
    std::ranges::sort(lives, {}, &Life::start);
    const Life* last_to_end = &lives.front();
    for (const Life& life : std::span(lives).subspan(1)) {
      if (life.start < last_to_end->end) sharing.insert({*life.file, *last_to_end->file});
      if (life.end > last_to_end->end) last_to_end = &life;
    }
  }
  return sharing;
}

}  // namespace flopstat
