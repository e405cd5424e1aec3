#pragma once

#include <pthread.h>

#include <functional>
#include <semaphore>
#include <string>
#include <thread>

// A named thread that runs one job at a time, while the caller waits.
class Worker {
 public:
  explicit Worker(const std::string& name)
      : thread_([this, name] {
          pthread_setname_np(pthread_self(), name.c_str());
          for (given_.acquire(); job_; given_.acquire()) {
            job_();
            done_.release();
          }
        }) {}
  ~Worker() {
    job_ = nullptr;
    given_.release();
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void run(std::function<void()> job) {
    job_ = std::move(job);
    given_.release();
    done_.acquire();
  }

 private:
  std::function<void()> job_;
  std::binary_semaphore given_{0};
  std::binary_semaphore done_{0};
  std::jthread thread_;
};
