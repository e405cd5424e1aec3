// How launches are grouped: a kernel has shapes, a shape has kinds of work, a kind has bands of duration.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "flopstat/profile.hpp"
#include "flopstat/tally.hpp"
#include "policy/code_traits.hpp"
#include "policy/timeline.hpp"

namespace flopstat {

struct Kind;
struct Kernel;

// A launch's arguments, with addresses blanked.
using Words = std::vector<std::uint32_t>;

struct Shape {
  Kernel* kernel = nullptr;
  std::optional<Geometry> geometry;
  double most_tracing_overhead = 0;  // seconds a launch
  std::vector<std::uint32_t> noise;  // sorted indexes of the argument words that do not change the work
  bool learning = true;
  std::unordered_map<std::uint64_t, Kind*> kinds;  // by the hash of the other words
  Kind* overflow = nullptr;
};

struct Kernel {
  std::string symbol;
  CodeTraits code;
  std::optional<Obstacle> never_counted;
  bool rehearsed = false;
  bool is_graph = false;  // stands for a whole graph
  std::map<Geometry, Shape> shapes;
  Shape overflow;
};

// The launches of a kind that took about the same time.
struct Band {
  std::uint64_t launches = 0;
  std::uint64_t lost = 0;
  std::uint64_t visits = 0;  // traced launches that followed one in another band
  Stats traced;
  Stats from_counters;  // durations read by hardware passes, for work that was never traced
  Tallies tallies;
  Timeline timeline;
  int recounts = 0;

  [[nodiscard]] const Stats& time() const { return traced.count > 0 ? traced : from_counters; }
  void merge(const Band& other);
};

// The passes that a kind lacks.
struct Needs {
  PassSet for_flops = 0;
  PassSet for_bytes = 0;
  PassSet to_confirm = 0;  // worth reading again, but not worth a change of epoch
  bool recount = false;
  bool urgent = true;  // FLOPs are missing, and no like launch can stand in

  [[nodiscard]] PassSet required() const { return for_flops | for_bytes; }
};

// What the sampler remembers about a kind.
struct Schedule {
  std::uint64_t launches = 0;     // submitted, whether or not they have finished
  std::uint64_t last_launch = 0;  // numbered among all the context's launches
  std::uint64_t longest_gap = 0;
  std::uint64_t deferred_until = 0;  // a value of `launches`
  int passed_over = 0;
  int failed_rehearsals = 0;
  bool rehearsed = false;
  bool listed = false;
};

struct Kind {
  Shape* shape = nullptr;
  Words arguments;
  std::uint64_t key = 0;  // see KindRecord
  bool folded = false;    // stands for all the arguments, or all the geometries, beyond the cap
  Kind* merged_into = nullptr;
  Kind* twin = nullptr;  // for a graph's nodes: the ordinary launches of the same work
  std::vector<Band> bands;
  std::size_t current = 0;  // the band of the latest timed launch
  std::uint64_t stay = 0;   // traced launches in a row in that band
  std::optional<double> last_seconds;
  Needs needs;
  bool needs_stale = false;
  Schedule schedule;
  Obstacle obstacle = Obstacle::too_rare;

  [[nodiscard]] Kernel& kernel() const { return *shape->kernel; }

  // The kind that now stands for this one.
  Kind& successor();

  void add_time(double start, double seconds);
  // For a launch that was not traced, and takes its neighbours' duration.
  Band& add_untraced();
  void add_lost() { ++add_untraced().lost; }
  // Returns the duration that the launch is taken to have.
  double add_sample(double start, Sample sample);
  // Takes over the launches of a kind that turned out to be the same work.
  void absorb(Kind& other);

  [[nodiscard]] Tallies pooled() const;
  [[nodiscard]] double total_seconds() const;
  // Over all its bands.
  [[nodiscard]] std::uint64_t visits() const;
  [[nodiscard]] std::uint64_t traced_launches() const;
  [[nodiscard]] bool is_erratic() const;

 private:
  std::size_t band_for(double seconds);
};

}  // namespace flopstat
