#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace flopstat {

// Launches that wait for their trace record, by correlation id. Launches and records both come nearly in
// order, so a sorted vector is walked once, where a hash table would miss the cache twice a launch.
template <class Launch>
class InFlight {
 public:
  Launch& add(std::uint32_t correlation) {
    const bool in_order = entries_.empty() || entries_.back().correlation < correlation;
    Entry& entry = in_order ? entries_.emplace_back() : *entries_.emplace(first_from(correlation));
    entry.correlation = correlation;
    return entry.launch.emplace();
  }

  // Null if there is none.
  Launch* find(std::uint32_t correlation) {
    const auto entry = first_from(correlation);
    const bool found = entry != entries_.end() && entry->correlation == correlation;
    return found && entry->launch ? &*entry->launch : nullptr;
  }

  // Leaves a gap until `compact`.
  std::optional<Launch> take(std::uint32_t correlation) {
    const bool in_order = next_ < entries_.size() && entries_[next_].correlation == correlation;
    const auto entry =
        in_order ? entries_.begin() + static_cast<std::ptrdiff_t>(next_) : first_from(correlation);
    if (entry == entries_.end() || entry->correlation != correlation) return std::nullopt;
    next_ = static_cast<std::size_t>(entry - entries_.begin()) + 1;
    return std::exchange(entry->launch, std::nullopt);
  }

  // Shows each launch before that call, once until `compact`, and takes those for which `use` is true. False
  // if it stopped after `most`.
  template <class Use>
  bool offer_before(std::uint32_t correlation, const Use& use, std::size_t most = SIZE_MAX) {
    for (; offered_ < entries_.size() && entries_[offered_].correlation < correlation; ++offered_) {
      if (most-- == 0) return false;
      std::optional<Launch>& launch = entries_[offered_].launch;
      if (launch && use(*launch)) launch.reset();
    }
    return true;
  }

  // Of the first launch for which `test` is true, or else beyond any.
  template <class Test>
  [[nodiscard]] std::uint32_t first_where(const Test& test) const {
    const auto found =
        std::ranges::find_if(entries_, [&](const Entry& each) { return each.launch && test(*each.launch); });
    return found == entries_.end() ? UINT32_MAX : found->correlation;
  }

  void compact() {
    std::erase_if(entries_, [](const Entry& entry) { return !entry.launch; });
    next_ = offered_ = 0;
  }
  void clear() {
    entries_.clear();
    offered_ = 0;
  }

  // Gaps included.
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Entry& entry : entries_) {
      if (entry.launch) visit(*entry.launch);
    }
  }

 private:
  struct Entry {
    std::uint32_t correlation = 0;
    std::optional<Launch> launch;
  };

  auto first_from(std::uint32_t correlation) {
    return std::ranges::lower_bound(entries_, correlation, {}, &Entry::correlation);
  }

  std::vector<Entry> entries_;
  std::size_t offered_ = 0;
  std::size_t next_ = 0;  // after the one last taken
};

}  // namespace flopstat
