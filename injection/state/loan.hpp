#pragma once

#include <mutex>
#include <optional>
#include <type_traits>

namespace flopstat {

// Lets the holder of a lock lend what it guards while it waits for the GPU. Launches stay out meanwhile, and
// the profile is still written.
class Loan {
 public:
  class Scope {
   public:
    explicit Scope(Loan& loan) : loan_(loan) { loan_.offer(); }
    ~Scope() { loan_.recall(); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Loan& loan_;
  };

  void offer() { set_offered(true); }
  // Waits for a borrower to finish.
  void recall() { set_offered(false); }

  // Nothing unless the loan is on offer.
  template <class Use>
  std::optional<std::invoke_result_t<Use>> borrow(const Use& use) {
    const std::scoped_lock lock(mutex_);
    if (!offered_) return std::nullopt;
    return use();
  }

 private:
  void set_offered(bool offered) {
    const std::scoped_lock lock(mutex_);
    offered_ = offered;
  }

  std::mutex mutex_;
  bool offered_ = false;
};

}  // namespace flopstat
