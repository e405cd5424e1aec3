#include "output/source_export.hpp"

#include <algorithm>

#include "common/source_text.hpp"

namespace flopstat {
namespace {

using Maps = std::vector<std::shared_ptr<const SourceMap>>;

// Counts that are summed over several kernels may come from a block of any.
SourceMap joined(const Maps& maps, std::size_t room) {
  SourceMap all;
  for (const auto& map : maps) {
    if (map->blocks.empty() || map->size() > room) return {};
    room -= map->size();
    for (const SourceMap::Block& block : map->blocks) {
      for (SourceTerm& term : all.blocks.emplace_back(block))
        term.file += term.line == 0 ? 0 : static_cast<std::uint32_t>(all.files.size());
    }
    all.files.insert(all.files.end(), map->files.begin(), map->files.end());
  }
  return all;
}

// Triton records neither the time nor the size.
std::uint64_t digest_of(const SourceFile& file) {
  const std::optional<SourceText> source = read_source(file.path);
  const bool is_as_compiled = source && (file.modified == 0 || file.modified == source->modified) &&
                              (file.bytes == 0 || file.bytes == source->text.size());
  return is_as_compiled ? source->digest : 0;
}

}  // namespace

void SourceExport::add(const LaunchGroup& launch_group, std::size_t kernel) {
  Maps& maps = maps_[kernel];
  const auto add_map = [&](const KernelProbing* probing) {
    if (std::ranges::count(maps, probing->source) == 0) maps.push_back(probing->source);
  };
  if (launch_group.node_sums) {
    std::ranges::for_each(launch_group.node_sums->kernels, add_map);
  } else {
    add_map(&launch_group.kernel().probing);
  }
}

void SourceExport::describe(Profile& profile) const {
  std::size_t room = 8 * SourceMap::largest;
  for (const auto& [kernel, maps] : maps_) {
    if (maps.empty() || std::ranges::any_of(maps, std::logical_not{})) continue;
    profile.sources.push_back({kernel, joined(maps, std::min(room, SourceMap::largest))});
    room -= profile.sources.back().map.size();
  }
}

void SourceDigests::fill_in(Profile& profile) {
  for (SourceRecord& record : profile.sources) {
    for (SourceFile& file : record.map.files) {
      const auto [known, is_new] = digests_.try_emplace(file);
      if (is_new) known->second = digest_of(file);
      file.digest = known->second;
    }
  }
}

}  // namespace flopstat
