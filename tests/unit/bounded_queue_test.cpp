#include "timing/bounded_queue.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace flopstat {
namespace {

TEST(BoundedQueue, RefusesWhenFullAndDrainsInSteps) {
  BoundedQueue<int, 4> queue;
  std::vector<int> drained;
  const auto keep = [&](int item) { drained.push_back(item); };
  for (int item = 0; item < 4; ++item) EXPECT_TRUE(queue.push(item));
  EXPECT_FALSE(queue.push(9));
  EXPECT_EQ(queue.drain(keep, 1), 1U);
  EXPECT_TRUE(queue.push(4));
  EXPECT_FALSE(queue.push(9));
  EXPECT_EQ(queue.drain(keep), 4U);
  EXPECT_EQ(drained, (std::vector{0, 1, 2, 3, 4}));
}

TEST(BoundedQueue, GivesEachItemOfManyThreadsOnce) {
  constexpr std::size_t threads = 4;
  constexpr std::size_t each = 20'000;
  BoundedQueue<std::size_t, 256> queue;
  std::vector<std::jthread> adders;
  adders.reserve(threads);
  for (std::size_t thread = 0; thread < threads; ++thread) {
    adders.emplace_back([&queue, thread] {
      for (std::size_t item = thread * each; item < (thread + 1) * each; ++item) {
        while (!queue.push(item)) std::this_thread::yield();
      }
    });
  }
  std::vector<int> seen(threads * each);
  for (std::size_t drained = 0; drained < seen.size(); std::this_thread::yield())
    drained += queue.drain([&](std::size_t item) { ++seen.at(item); });
  EXPECT_EQ(seen, std::vector<int>(seen.size(), 1));
}

}  // namespace
}  // namespace flopstat
