#pragma once

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

// Stands for a collective among processes in one working directory. Each adds a byte to a file.
class Barrier {
 public:
  void wait(int ranks) {
    std::ofstream("barrier", std::ios::app) << '.';
    arrivals_ += static_cast<std::uintmax_t>(ranks);
    while (std::filesystem::file_size("barrier") < arrivals_)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

 private:
  std::uintmax_t arrivals_ = 0;
};
