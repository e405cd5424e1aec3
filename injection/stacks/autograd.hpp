// Ties a backward launch to the forward one whose gradient it computes. PyTorch numbers the nodes of its
// autograd graph as each thread makes them, and says which node a thread is evaluating.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "model/stack_tallies.hpp"

namespace flopstat {

class Autograd {
 public:
  // Where a node was made: at `place`, or somewhere between `earlier` and it.
  struct Origin {
    PlaceId place = no_place;
    PlaceId earlier = no_place;
  };

  struct Node {
    const void* kind;  // its table of virtual functions
    std::uint64_t number;
    std::uint64_t thread;

    // AccumulateGrad has no forward operation, and runs right after the node that gave it a gradient.
    [[nodiscard]] bool only_accumulates() const { return number == UINT64_MAX; }
  };

  // Null unless that library is a PyTorch that we can read. It calls the loader.
  static std::unique_ptr<Autograd> open(const char* path);

  // By this thread.
  [[nodiscard]] std::uint64_t nodes_made() const { return peek_(); }
  // A node is made just before its forward kernels are launched. Those before the last launched nothing.
  void made(std::uint64_t first, std::uint64_t end, Origin origin);

  [[nodiscard]] std::optional<Node> current_node() const;
  [[nodiscard]] Origin origin_of(const Node& node) const;

 private:
  struct Slot {
    std::uint32_t tag;
    Origin origin;
  };
  // It has a destructor, and so is returned as c10::intrusive_ptr is.
  struct IntrusivePointer;

  static constexpr std::size_t slots = 1U << 18U;
  static std::pair<std::size_t, std::uint32_t> index_and_tag(std::uint64_t thread, std::uint64_t number);

  std::uint64_t (*peek_)() = nullptr;
  std::uint64_t (*thread_id_)() = nullptr;
  void* get_current_node_ = nullptr;
  bool is_intrusive_ = false;
  std::array<std::atomic<Slot>, slots> origins_{};
};

}  // namespace flopstat
