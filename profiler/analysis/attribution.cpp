#include "analysis/attribution.hpp"

#include <fmt/format.h>

#include <ranges>

#include "analysis/callers.hpp"
#include "analysis/kernel_names.hpp"

namespace flopstat {
namespace {

constexpr const char* unknown = "(unknown)";

std::string outside_modules(const StackRecord& stack) {
  if (stack.is_in_optimizer) return "(optimizer)";
  return stack.frames.empty() ? unknown : "(no module)";
}

std::vector<std::string> modules_of(const StackRecord& stack) {
  if (stack.model.empty()) return {outside_modules(stack)};
  std::vector<std::string> path = {stack.model};
  for (const auto part : std::views::split(stack.module, '.')) {
    const std::string name(part.begin(), part.end());
    name == "*" ? path.back() += ".*" : path.emplace_back(name);
  }
  if (stack.is_compiled) path.emplace_back("(compiled)");
  return path;
}

// The length of the folders that two paths start with.
std::size_t shared_folders(const std::string& one, const std::string& other) {
  return std::string_view(one.begin(), std::ranges::mismatch(one, other).in1).rfind('/') + 1;
}

void add_to_tree(TreeNode& root, const std::vector<std::string>& path, const Figures& figures) {
  TreeNode* node = &root;
  node->figures.merge(figures);
  for (const std::string& name : path) {
    const auto child = std::ranges::find(node->children, name, &TreeNode::name);
    node = child != node->children.end() ? &*child : &node->children.emplace_back(name);
    node->figures.merge(figures);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): a path has a few dozen steps at most
void sort_by_time(TreeNode& node) {
  std::ranges::stable_sort(node.children, std::greater{},
                           [](const TreeNode& each) { return each.figures.seconds; });
  for (TreeNode& child : node.children) sort_by_time(child);
}

}  // namespace

const StackRecord* AttributionMeter::intern(const StackRecord& stack, const Profile& profile) {
  StackRecord ours = stack;
  for (std::size_t& frame : ours.frames) {
    const auto [entry, is_new] = frame_ids_.try_emplace(profile.frames[frame], frames_.size());
    if (is_new) frames_.push_back(entry->first);
    frame = entry->second;
  }
  return &*stacks_.insert(std::move(ours)).first;
}

void AttributionMeter::add(const Profile& profile, std::span<const StackWork> parts) {
  std::map<const StackRecord*, const StackRecord*> interned = {{nullptr, nullptr}};
  for (const auto& [stack, kernel, figures] : parts) {
    const auto [entry, is_new] = interned.try_emplace(stack);
    if (is_new && *stack != StackRecord{}) entry->second = intern(*stack, profile);
    by_symbol_[profile.kernels[kernel].symbol][entry->second].merge(figures);
  }
}

bool AttributionMeter::has_modules() const {
  return !std::ranges::all_of(stacks_, &std::string::empty, &StackRecord::model);
}

bool AttributionMeter::has_lines() const {
  return !std::ranges::all_of(frames_, &std::string::empty, &FrameRecord::file);
}

// In an order that does not depend on addresses, so that sums round the same way each time.
std::vector<AttributionMeter::Leaf> AttributionMeter::leaves() const {
  const auto keys = std::views::keys(by_symbol_);
  const std::vector<std::string> names = readable_names(std::vector(keys.begin(), keys.end()));
  std::vector<Leaf> all;
  auto name = names.begin();
  for (const auto& [symbol, by_stack] : by_symbol_) {
    std::vector<const StackRecord*> stacks(std::views::keys(by_stack).begin(),
                                           std::views::keys(by_stack).end());
    std::ranges::sort(
        stacks, [](auto* one, auto* other) { return other != nullptr && (one == nullptr || *one < *other); });
    for (const StackRecord* stack : stacks) all.push_back({stack, symbol, *name, by_stack.at(stack)});
    ++name;
  }
  return all;
}

// Its `variant` tells it from others of that name.
Row AttributionMeter::row_of(const Leaf& leaf, Grouping grouping) const {
  if (leaf.stack == nullptr) return {.name = unknown};
  const StackRecord& stack = *leaf.stack;
  if (grouping == Grouping::op) return {.name = stack.op.empty() ? leaf.kernel : stack.op};
  if (grouping == Grouping::module) {
    if (stack.model.empty()) return {.name = outside_modules(stack)};
    return {.name = module_label(stack), .variant = stack.model};
  }
  const FrameRecord* frame = users_frame(stack, frames_, leaf.symbol);
  if (frame == nullptr) return {.name = unknown};
  return {.name = label(*frame), .variant = frame->file, .frame = *frame};
}

std::vector<Row> AttributionMeter::rows(Grouping grouping) const {
  std::map<std::string, std::map<std::string, Row>> by_name;
  for (const Leaf& leaf : leaves()) {
    const Row row = row_of(leaf, grouping);
    by_name[row.name].try_emplace(row.variant, row).first->second.figures.merge(leaf.figures);
  }
  std::vector<Row> all;
  for (auto& [name, namesakes] : by_name) {
    const std::size_t shared = shared_folders(namesakes.begin()->first, namesakes.rbegin()->first);
    for (auto& [owner, row] : namesakes) {
      if (namesakes.size() > 1) {
        row.name = row.frame ? fmt::format("{}:{}", owner.substr(shared), row.frame->line)
                             : fmt::format("{}.{}", owner, name);
      }
      row.variant.clear();
      all.push_back(std::move(row));
    }
  }
  std::ranges::stable_sort(all, std::greater{}, [](const Row& row) { return row.figures.seconds; });
  return all;
}

std::vector<std::string> AttributionMeter::callers_of(const Leaf& leaf) const {
  std::vector<std::string> path;
  for (const std::size_t index : leaf.stack->frames) {
    const FrameRecord& frame = frames_[index];
    // A package's decorators can outnumber the functions that they wrap.
    if (is_installed(frame.file) && frame.function.find(".<locals>") != std::string::npos) continue;
    if (!frame.file.empty()) {
      path.push_back(label(frame) + (frame.function == "<module>" ? "" : " " + frame.function));
    } else if (!is_host_function(frame, leaf.symbol)) {
      path.push_back(label(frame));
    }
  }
  return path;
}

std::vector<TreeNode> AttributionMeter::trees() const {
  if (!has_stacks()) return {};
  TreeNode by_module{"By module"};
  TreeNode by_caller{"By caller"};
  for (const Leaf& leaf : leaves()) {
    const auto add_to = [&](TreeNode& tree, std::vector<std::string> path) {
      if (leaf.stack != nullptr && leaf.stack->is_backward) path.emplace_back("backward");
      if (leaf.stack != nullptr && !leaf.stack->op.empty()) path.push_back(leaf.stack->op);
      path.push_back(leaf.kernel);
      add_to_tree(tree, path, leaf.figures);
    };
    const std::vector<std::string> nowhere = {unknown};
    add_to(by_module, leaf.stack != nullptr ? modules_of(*leaf.stack) : nowhere);
    add_to(by_caller, leaf.stack != nullptr ? callers_of(leaf) : nowhere);
  }
  std::vector<TreeNode> all;
  if (has_modules()) all.push_back(std::move(by_module));
  all.push_back(std::move(by_caller));
  std::ranges::for_each(all, sort_by_time);
  return all;
}

}  // namespace flopstat
