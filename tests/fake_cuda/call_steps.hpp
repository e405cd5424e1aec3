#pragma once

#include <dlfcn.h>

#include <functional>
#include <iostream>
#include <stdexcept>

#include "cublas.hpp"
#include "step.hpp"
#include "work.hpp"

// The steps that call the fake cuBLAS, whose routine then launches what the step's other settings say.
// "via" is linked, dlsym, default (for RTLD_DEFAULT) or plugin. With "grow", M grows by that at each call.
class CallSteps {
 public:
  // False if the step is none of these.
  static bool run(const Step& step, const std::function<void(const Step&)>& launch) {
    if (step.verb == "plugin_exit") from_plugin<void()>("plugin_exit")();
    if (step.verb == "look_up") {
      look_up();
      return true;
    }
    if (step.verb != "sgemm" && step.verb != "bf16_gemm") return false;
    Step first = step;
    first.settings["times"] = step.text("launches", "1");
    Step second = first;
    second.settings["kernel"] = step.text("then", "");
    second.settings["us"] = step.text("then_us", "10");
    second.settings["readable"] = step.text("then_readable", "1");
    second.settings["bf16"] = step.text("then_bf16", "0");
    const std::function<int()> body = [&] {
      launch(first);
      if (step.settings.contains("then")) launch(second);
      return step.number("status", 0);
    };
    fake_set_routine_body([](const void* call) { return (*static_cast<decltype(&body)>(call))(); }, &body);
    for (int time = 0; time < step.number("times", 1); ++time) {
      if (call(step, step.number("m", 1) + (time * step.number("grow", 0))) != step.number("status", 0))
        throw std::runtime_error("the routine's status changed");
    }
    return true;
  }

 private:
  template <class Function>
  static Function* from_plugin(const char* name) {
    return reinterpret_cast<Function*>(dlsym(dlopen("libfake_plugin.so", RTLD_LAZY), name));
  }

  static int call(const Step& step, int m) {
    const int n = step.number("n", 1);
    const int k = step.number("k", 1);
    const int math_mode = step.number("math", 0);
    if (step.verb == "bf16_gemm") {
      constexpr int bf16 = 14;
      constexpr int compute_fp32 = 68;
      return cublasGemmStridedBatchedEx(&math_mode, 0, 0, m, n, k, nullptr, nullptr, bf16, m, 1, nullptr,
                                        bf16, k, 1, nullptr, nullptr, bf16, m, 1, step.number("batch", 1),
                                        compute_fp32, -1);
    }
    const std::string via = step.text("via", "linked");
    if (via == "linked")
      return cublasSgemm_v2(&math_mode, 0, 0, m, n, k, nullptr, nullptr, m, nullptr, k, nullptr, nullptr, m);
    if (via == "plugin")
      return from_plugin<int(const int*, int, int, int)>("plugin_sgemm")(&math_mode, m, n, k);
    void* const library = via == "dlsym" ? dlopen("libcublas.so", RTLD_NOW) : RTLD_DEFAULT;
    auto* const sgemm = reinterpret_cast<decltype(&cublasSgemm_v2)>(dlsym(library, "cublasSgemm_v2"));
    if (dlerror() != nullptr) throw std::runtime_error("dlsym left an error");
    return sgemm(&math_mode, 0, 0, m, n, k, nullptr, nullptr, m, nullptr, k, nullptr, nullptr, m);
  }

  static void look_up() {
    const bool missing = dlsym(dlopen("libcublas.so", RTLD_NOW), "cublasDgemm_v2") == nullptr;
    std::cout << "missing " << (missing && dlerror() != nullptr) << '\n';
    std::cout << "own " << from_plugin<int()>("plugin_finds_its_own")() << '\n';
  }
};
