#pragma once

#include <map>

#include "analysis/report.hpp"
#include "analysis/stack_shares.hpp"

namespace flopstat {

// Sums a job's work by the stacks that launched it.
class AttributionMeter {
 public:
  void add(const Profile& profile, std::span<const StackWork> parts);

  // For op, module or line. Work that has none, or whose stack is not known, has a row in parentheses.
  [[nodiscard]] std::vector<Row> rows(Grouping grouping) const;
  [[nodiscard]] std::vector<TreeNode> trees() const;

  [[nodiscard]] bool has_stacks() const { return !stacks_.empty(); }
  [[nodiscard]] bool has_modules() const;
  [[nodiscard]] bool has_lines() const;

 private:
  struct Leaf {
    const StackRecord* stack;  // null if it is not known
    const std::string& symbol;
    std::string kernel;
    const Figures& figures;
  };

  const StackRecord* intern(const StackRecord& stack, const Profile& profile);
  [[nodiscard]] std::vector<Leaf> leaves() const;
  [[nodiscard]] Row row_of(const Leaf& leaf, Grouping grouping) const;
  [[nodiscard]] std::vector<std::string> callers_of(const Leaf& leaf) const;

  std::vector<FrameRecord> frames_;
  std::map<FrameRecord, std::size_t> frame_ids_;
  std::set<StackRecord> stacks_;
  std::map<std::string, std::map<const StackRecord*, Figures>> by_symbol_;
};

}  // namespace flopstat
