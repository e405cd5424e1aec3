#pragma once

#include <map>

#include "analysis/findings/stake.hpp"
#include "common/profile.hpp"

namespace flopstat {

// Where in one process's Python code its work comes from.
class Whereabouts {
 public:
  // The profile must outlive it.
  explicit Whereabouts(const Profile& profile);

  // Of most of that work record.
  [[nodiscard]] InCode of_record(std::size_t index) const;
  // The line that made most launches of that kernel, or with no symbol, of all. Empty if none did.
  [[nodiscard]] std::string line_of(const std::string& symbol) const;
  // The line that asked for most copies to the host, if any is known.
  [[nodiscard]] std::string line_of_read_backs() const;

 private:
  [[nodiscard]] std::string line_in(const StackRecord& stack) const;

  const Profile& profile_;
  std::vector<const StackRecord*> main_stacks_;
};

}  // namespace flopstat
