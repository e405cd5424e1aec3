// A routine with too few parameters would be passed garbage, and one with a misplaced name miscounted.
#include <gtest/gtest.h>

#include <fstream>
#include <regex>
#include <sstream>

#include "common/typed_text.hpp"
#include "counting/calls/routine.hpp"

namespace flopstat::calls {
namespace {

std::string all_headers() {
  std::ostringstream text;
  for (const char* name :
       {"cublas_api.h", "cublasLt.h", "cufft.h", "cufftXt.h", "cusparse.h", "cusolverDn.h"})
    text << std::ifstream(std::string(TOOLKIT_HEADERS "/") + name).rdbuf();
  for (const char* name : {"cudnn_graph.h", "cudnn_ops.h", "cudnn_cnn.h", "cudnn_adv.h"})
    text << std::ifstream(std::string(CUDNN_HEADERS "/") + name).rdbuf();
  return text.str();
}

// Each with its type.
std::vector<std::string> declared_parameters(const std::string& headers, const std::string& function) {
  std::size_t start = 0;
  do {
    start = headers.find(function + "(", start + 1);
  } while (start != std::string::npos && headers.compare(start + function.size(), 2, "()") == 0);
  if (start == std::string::npos) return {};
  start += function.size() + 1;
  static const std::regex noise(R"(/\*[^*]*\*/|//.*)");
  const std::string text = std::regex_replace(headers.substr(start, 2000), noise, "");
  std::istringstream list(text.substr(0, text.find(')')));
  std::vector<std::string> parameters;
  for (std::string each; std::getline(list, each, ',');) parameters.emplace_back(trimmed(each));
  return parameters;
}

TEST(Routines, HaveTheParametersThatTheHeadersDeclare) {
  const std::string headers = all_headers();
  const std::regex last_word(R"((\w+)\s*(\[\])?\s*$)");
  const std::regex floating_value(R"((float|double|Complex) \w+$)");
  const std::regex size_name("m|n|k|k[lu]|nrhs|batch.*|n[xyz]|._array|group_.*");
  ASSERT_GT(all_routines().size(), 400);
  for (const Routine& routine : all_routines()) {
    SCOPED_TRACE(routine.name);
    const std::vector<std::string> declared = declared_parameters(headers, routine.name);
    EXPECT_EQ(routine.parameters.size(), declared.size());
    EXPECT_LE(declared.size(), most_parameters);
    for (std::size_t place = 0; place < std::min(declared.size(), routine.parameters.size()); ++place) {
      EXPECT_FALSE(std::regex_search(declared[place], floating_value)) << declared[place];
      const std::string name(routine.parameters[place]);
      std::smatch found;
      if (name == "_" || !std::regex_search(declared[place], found, last_word)) continue;
      EXPECT_EQ(name, found[1].str());
      const bool wide = declared[place].find("int64_t") != std::string::npos ||
                        declared[place].find("long long") != std::string::npos;
      EXPECT_TRUE(!std::regex_match(name, size_name) || wide == routine.has_wide_sizes) << name;
    }
  }
}

}  // namespace
}  // namespace flopstat::calls
