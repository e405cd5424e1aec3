// Where in the program launches came from. docs/internals/stacks.md gives the method.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace flopstat {

struct FrameRecord {
  std::string function;  // a mangled symbol, in compiled code
  std::string file;      // empty in compiled code
  std::uint32_t line = 0;
  auto operator<=>(const FrameRecord&) const = default;
};

struct StackRecord {
  std::vector<std::size_t> frames;  // into Profile::frames: outermost first, without those of frameworks
  std::string model;                // the class of the outermost PyTorch module; empty outside any
  std::string module;               // the path from there to the innermost
  std::string op;                   // PyTorch's innermost operator, if any
  bool is_backward = false;         // the frames and module are then the forward operation's
  bool is_compiled = false;         // by torch.compile, which hides the modules and lines inside
  bool is_in_optimizer = false;
  auto operator<=>(const StackRecord&) const = default;
};

// The launches that one stack made. Only the proportions among a record's shares matter.
struct StackShare {
  std::size_t stack = 0;      // into Profile::stacks
  double launches = 0;        // an estimate, if it is more than `sampled`
  std::uint64_t sampled = 0;  // whose stacks were read
  double seconds = 0;         // 0 in all of the shares if no launch was timed
  double flop = 0;            // that their library calls asked for

  void merge(const StackShare& other) {
    launches += other.launches;
    sampled += other.sampled;
    seconds += other.seconds;
    flop += other.flop;
  }
};

// Of the work records with that launch group and range.
struct AttributionRecord {
  std::uint64_t launch_group = 0;
  std::string range;
  std::vector<StackShare> shares;
};

// The copies to the host that one stack asked for.
struct ReadBackRecord {
  std::size_t stack = 0;
  std::uint64_t copies = 0;
};

}  // namespace flopstat
