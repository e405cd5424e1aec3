#include "analysis/sweeps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <ranges>

#include "common/kernel_roles.hpp"
#include "common/symbols.hpp"

namespace flopstat {
namespace {

// Each loaded copy of a kernel, by its index, with the size that it took longest at.
using Copies = std::map<std::size_t, Geometry>;

// The kernels that only the trace shows, as in a graph with probes, have an entry of their own.
bool can_be_a_variant(const WorkRecord& work) {
  return work.geometry && !work.call && !work.probes_shared &&
         work.skip_reason != SkipReason::legacy_launch &&
         (work.node || work.skip_reason != SkipReason::graph);
}

std::string label_among(const Geometry& own, const Copies& all) {
  const auto differs = [&](auto member) {
    return std::ranges::any_of(std::views::values(all),
                               [&](const Geometry& other) { return other.*member != own.*member; });
  };
  std::vector<std::string> parts;
  if (differs(&Geometry::grid)) {
    const std::size_t sides =
        own.grid[2] > 1 ? 3 : (own.grid[1] > 1 ? 2 : 1);  // NOLINT(*-nested-conditional-operator)
    parts.push_back(fmt::format("grid {}", fmt::join(std::span(own.grid).first(sides), "x")));
  }
  if (differs(&Geometry::block))
    parts.push_back(fmt::format("{:.0f} threads", 1.0 * own.block[0] * own.block[1] * own.block[2]));
  if (differs(&Geometry::shared_bytes)) parts.push_back(fmt::format("{:.4g} KiB", own.shared_bytes / 1024.0));
  return fmt::format("{}", fmt::join(parts, ", "));
}

// "product<>" for product<64, 32>, or nothing unless its template has numbers for arguments.
std::string without_numbers(const std::string& name) {
  const std::size_t open = std::min(name.find('<'), name.size());
  std::string arguments = name.substr(open);
  const std::size_t digits = std::erase_if(arguments, [](char c) { return c >= '0' && c <= '9'; });
  return digits == 0 ? "" : name.substr(0, open) + arguments;
}

struct Member {
  std::size_t record;
  double flop_each;
  std::string variant;
};

double seconds_to_win(const Figures& figures) {
  return std::reduce(figures.judgement.seconds_to_win.values.begin(),
                     figures.judgement.seconds_to_win.values.end());
}

// One that moves more bytes than it need is near a roof of its own making.
void judge_alike(std::span<const Member> members, std::span<Figures> figures) {
  double least = HUGE_VAL;
  for (const Member& member : members) {
    const Figures& own = figures[member.record];
    if (own.verdict())
      least = std::min(least, (own.seconds - seconds_to_win(own)) / static_cast<double>(own.launches));
  }
  for (const Member& member : members) {
    Figures& own = figures[member.record];
    if (const std::optional<Verdict> verdict = own.verdict()) {
      own.judgement.seconds_to_win[verdict->bound] =
          std::max(own.seconds - (least * static_cast<double>(own.launches)), 0.0);
    }
  }
}

std::vector<Sweep::Entry> ranking_of(std::span<const Member> members, std::span<const Figures> figures) {
  std::map<std::string, Sweep::Entry> by_variant;
  for (const auto& [record, flop_each, variant] : members) {
    Sweep::Entry& entry = by_variant[variant];
    entry = {variant, entry.launches + figures[record].launches, entry.seconds + figures[record].seconds,
             entry.flop + (flop_each * static_cast<double>(figures[record].launches))};
  }
  std::vector<Sweep::Entry> ranking;
  std::ranges::move(std::views::values(by_variant), std::back_inserter(ranking));
  std::ranges::stable_sort(ranking, {}, &Sweep::Entry::seconds_each);
  return ranking;
}

using Families = std::map<std::pair<std::string, Precision>, std::vector<Member>>;

Families families_in(const Profile& profile, std::span<const std::string> labels,
                     std::span<const Figures> figures) {
  std::map<std::size_t, std::string> names;
  Families families;
  for (std::size_t index = 0; index < profile.work.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    const std::string& symbol = profile.kernels[work.kernel].symbol;
    // A template's instances that take turns in a loop do different work.
    const bool is_instance = !profile.devices[work.device].steps && !work.call && symbol.starts_with("_Z") &&
                             !is_from_a_framework(symbol);
    if (labels[work.kernel].empty() && !is_instance) continue;
    const std::vector<Precision> used = figures[index].known_precisions();
    if (used.empty() || !figures[index].timed() || work.launches == 0) continue;
    const auto [name, is_new] = names.try_emplace(work.kernel);
    if (is_new) name->second = without_parameters(demangle(symbol));
    const std::string family = is_instance ? without_numbers(name->second) : name->second;
    if (family.empty()) continue;
    families[{family, used.front()}].push_back(
        {index, figures[index].done()[used.front()] / static_cast<double>(work.launches),
         is_instance ? name->second.substr(name->second.find('<')) : labels[work.kernel]});
  }
  return families;
}

}  // namespace

std::vector<std::string> variant_labels(const Profile& profile) {
  std::map<std::pair<std::size_t, std::string_view>, Copies> by_symbol;  // on each device
  std::vector<double> longest(profile.kernels.size(), -1);
  for (const WorkRecord& work : profile.work) {
    // A C++ kernel's variants differ in their names, and its copies in several files are the same code.
    const std::string& symbol = profile.kernels[work.kernel].symbol;
    if (!can_be_a_variant(work) || symbol.starts_with("_Z") || work.time.sum <= longest[work.kernel])
      continue;
    longest[work.kernel] = work.time.sum;
    by_symbol[{work.device, symbol}][work.kernel] = work.geometry.value_or(Geometry{});
  }
  std::vector<std::string> labels(profile.kernels.size());
  for (const Copies& copies : std::views::values(by_symbol)) {
    std::map<std::string, int> uses;
    for (const auto& [kernel, geometry] : copies) {
      // If nothing differs, one module was loaded several times.
      std::string& label = labels[kernel] = label_among(geometry, copies);
      if (const int use = ++uses[label]; use > 1 && !label.empty()) label += fmt::format(" #{}", use);
    }
  }
  return labels;
}

std::vector<Sweep> rank_variants(const Profile& profile, std::span<const std::string> labels,
                                 std::span<Figures> figures) {
  // Tiles that overhang the problem add a little.
  constexpr double same_problem = 1.1;
  std::vector<Sweep> sweeps;
  for (auto& [family, members] : families_in(profile, labels, figures)) {
    std::ranges::stable_sort(members, {}, &Member::flop_each);
    for (auto first = members.begin(), end = first; first != members.end(); first = end) {
      end = std::ranges::upper_bound(first + 1, members.end(), same_problem * first->flop_each, {},
                                     &Member::flop_each);
      std::vector<Sweep::Entry> ranking = ranking_of({first, end}, figures);
      if (ranking.size() < 2) continue;
      judge_alike({first, end}, figures);
      sweeps.push_back({family.first.substr(0, family.first.find('<')), family.second, std::move(ranking)});
    }
  }
  return sweeps;
}

}  // namespace flopstat
