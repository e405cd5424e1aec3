#include "session/decision_cache.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "model/hash.hpp"
#include "model/ignored_arguments.hpp"

namespace flopstat {
namespace {

std::uint64_t hash_of(const DecisionCache::Site& site) {
  struct Key {
    const void* context;
    const void* function;
    std::uint64_t library_call;
    Geometry geometry;
    std::array<std::uint32_t, 3> cluster;
    RangeId range;
  };
  const LaunchCall& call = site.call;
  return hash_value(
      Key{site.context, call.function, site.library_call, call.geometry, call.cluster, site.range});
}

}  // namespace

void DecisionCache::keep_only(std::uint64_t revision) {
  if (std::exchange(revision_, revision) != revision) clear();
}

void DecisionCache::clear() {
  layouts_.clear();
  decided_.clear();
  latest_ = nullptr;
  sizes_.clear();
  ignored_.clear();
}

std::uint64_t DecisionCache::hash_arguments(const LaunchCall& call, const Layout& layout,
                                            const MemoryMap& memory) {
  if (!layout.matter) return 0;
  read_arguments(call, std::span(sizes_).subspan(layout.first_size, layout.sizes), words_);
  memory.blank_unmistakable_addresses(words_);
  return key_of(words_, std::span(ignored_).subspan(layout.first_ignored, layout.ignored));
}

DecisionCache::Decided* DecisionCache::find(const Site& site, const MemoryMap& memory) {
  const std::uint64_t key = hash_of(site);
  const Layout* layout = layouts_.find(key);
  Kept* kept = layout == nullptr ? nullptr : decided_.find(key + hash_arguments(site.call, *layout, memory));
  if (Kept* before = std::exchange(latest_, kept)) before->next = {layout, kept};
  if (kept == nullptr) return nullptr;
  for (const void* place : kept->next) __builtin_prefetch(place);
  return &kept->decided;
}

void DecisionCache::add(const Site& site, const Arguments& arguments, const MemoryMap& memory,
                        const Decided& decided) {
  if (layouts_.is_full() || decided_.is_full()) clear();
  const std::uint64_t key = hash_of(site);
  Layout* layout = layouts_.find(key);
  if (layout == nullptr) {
    layout = &layouts_[key];
    // The driver takes at most 32 KiB of arguments.
    *layout = {static_cast<std::uint32_t>(sizes_.size()), static_cast<std::uint32_t>(ignored_.size()),
               static_cast<std::uint16_t>(arguments.sizes.size()),
               static_cast<std::uint16_t>(arguments.ignored.size()), arguments.matter};
    sizes_.insert(sizes_.end(), arguments.sizes.begin(), arguments.sizes.end());
    ignored_.insert(ignored_.end(), arguments.ignored.begin(), arguments.ignored.end());
  }
  Decided& kept = decided_[key + hash_arguments(site.call, *layout, memory)].decided;
  const std::uint16_t probe_one_in = std::max(kept.probe_one_in, decided.probe_one_in);
  (kept = decided).probe_one_in = probe_one_in;
}

}  // namespace flopstat
