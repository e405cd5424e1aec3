#include "model/stack_tallies.hpp"

#include <algorithm>

namespace flopstat {

// Beyond the cap, stacks fold into one that says nothing.
StackTallies::Tally& StackTallies::tally_of(std::uint64_t key) {
  constexpr std::size_t most_stacks = 256;
  if (tallies_.size() >= most_stacks && !std::ranges::binary_search(tallies_, key, {}, &Tally::key)) key = 0;
  const auto found = std::ranges::lower_bound(tallies_, key, {}, &Tally::key);
  return found != tallies_.end() && found->key == key ? *found : *tallies_.insert(found, {key});
}

void StackTallies::add(const StackSample& sample, std::optional<double> seconds) {
  if (sample.choice == StackChoice::skipped) {
    ++skipped_;
    return;
  }
  Tally& tally = tally_of(sample.key.number());
  ++tally.sampled;
  tally.drawn += sample.choice == StackChoice::drawn ? 1 : 0;
  tally.timed += seconds ? 1 : 0;
  tally.seconds += seconds.value_or(0);
  tally.flop += sample.flop;
}

void StackTallies::merge(const StackTallies& other) {
  skipped_ += other.skipped_;
  for (const Tally& more : other.tallies_) {
    Tally& tally = tally_of(more.key);
    tally = {tally.key,
             tally.sampled + more.sampled,
             tally.drawn + more.drawn,
             tally.timed + more.timed,
             tally.seconds + more.seconds,
             tally.flop + more.flop};
  }
}

std::vector<StackShare> StackTallies::shares() const {
  Tally all;
  for (const Tally& tally : tallies_) {
    all.sampled += tally.sampled;
    all.drawn += tally.drawn;
    all.timed += tally.timed;
    all.seconds += tally.seconds;
  }
  const auto ratio = [](auto part, std::uint64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  std::vector<StackShare> shares;
  for (const Tally& tally : tallies_) {
    const double of_skipped =
        all.drawn > 0 ? ratio(tally.drawn, all.drawn) : ratio(tally.sampled, all.sampled);
    const double launches = static_cast<double>(tally.sampled) + (of_skipped * static_cast<double>(skipped_));
    const Tally& timed = tally.timed > 0 ? tally : all;
    shares.push_back({tally.key, launches, tally.sampled,
                      timed.timed > 0 ? launches * ratio(timed.seconds, timed.timed) : 0,
                      launches * ratio(tally.flop, tally.sampled)});
  }
  return shares;
}

std::vector<StackShare> StackTallies::shares_of_nodes(std::uint64_t nodes) const {
  std::vector<StackShare> all = shares();
  std::uint64_t captures = 0;
  for (const StackShare& share : all) captures += share.sampled;
  // Other graphs have such nodes too, and nothing tells which of the stacks made this one's.
  if (all.size() > 1 && captures != nodes) {
    for (StackShare& share : all) share.sampled = 0;
  }
  return all;
}

}  // namespace flopstat
