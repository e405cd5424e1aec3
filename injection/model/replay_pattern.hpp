#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "model/launch_group.hpp"

namespace flopstat {

// What one traced launch of a graph ran, and when. Untraced ones are taken to repeat it.
class ReplayPattern {
 public:
  struct Node {
    LaunchGroup* launch_group;  // that it was filed under
    double start;
    std::optional<double> seconds;
  };
  struct Copy {
    int device;
    Route route;
    double bytes;
    double start;
    std::optional<double> seconds;
  };
  // When another launch of the graph ran.
  struct Span {
    double end;
    double seconds;
    double launching = 0;  // of those, when the host had yet to finish the launch
  };

  struct Placing {
    double start;
    double seconds;
    double busy_scale;
    double idle_scale;
  };

  // In the order of their starts.
  void add(const Node& node);
  void add(const Copy& copy);
  // For a record that cannot stand for another.
  void spoil() { is_spoilt_ = true; }

  // True if its nodes are so brief that tracing them costs half a percent.
  [[nodiscard]] bool is_worth_repeating() const;
  [[nodiscard]] bool has_nodes_of(const ReplayPattern& other) const {
    return nodes_hash_ == other.nodes_hash_;
  }
  // True if an untraced launch that took so long may have done the same.
  [[nodiscard]] bool fits(Span span) const;
  // How it is taken to have run then. Tracing mostly widens the gaps, so those shrink first.
  [[nodiscard]] Placing place_in(Span span) const;
  [[nodiscard]] double time_in(const Placing& placing, double time) const;

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Copy>& copies() const { return copies_; }
  [[nodiscard]] double end() const { return end_; }
  [[nodiscard]] double seconds() const { return end_ - start_; }
  [[nodiscard]] double busy_seconds() const { return busy_; }
  [[nodiscard]] bool has_times() const { return busy_ > 0; }

 private:
  // When at least one node ran.
  struct Burst {
    double start;
    double end;
    double busy_before;
  };

  void extend(double start, double seconds);

  std::vector<Node> nodes_;
  std::vector<Copy> copies_;
  std::vector<Burst> bursts_;
  std::uint64_t nodes_hash_ = 0;  // whatever their order
  double start_ = HUGE_VAL;
  double end_ = 0;
  double busy_ = 0;
  bool is_spoilt_ = false;
};

}  // namespace flopstat
