#include <cmath>
#include <mutex>

#include "counting/calls/routine.hpp"

namespace flopstat::calls {
namespace {

// cuFFT cannot be asked for a plan's sizes, so they are noted when it is made.
struct Plans {
  std::mutex mutex;
  std::map<int, Call> by_handle;
};

Plans& plans() {
  static auto* const all = new Plans;
  return *all;
}

struct Transform {
  const DataType* input = nullptr;
  const DataType* output = nullptr;
};

Transform transform_of(const Arguments& arguments) {
  if (!arguments.has("type")) return {arguments.type("inputtype"), arguments.type("outputtype")};
  constexpr std::array<std::pair<int, std::string_view>, 6> types = {
      {{0x29, "CC"}, {0x2a, "SC"}, {0x2c, "CS"}, {0x69, "ZZ"}, {0x6a, "DZ"}, {0x6c, "ZD"}}};
  for (const auto& [code, letters] : types) {
    if (code == arguments.code("type")) return {blas_type(letters[0]), blas_type(letters[1])};
  }
  return {};
}

std::optional<Call> planned(const Arguments& arguments) {
  constexpr std::array<std::string_view, 3> axes = {"nx", "ny", "nz"};
  const auto [input, output] = transform_of(arguments);
  if (input == nullptr || output == nullptr) return std::nullopt;
  const bool real = !input->is_complex || !output->is_complex;
  const DataType& type = input->is_complex ? *output : *input;
  Call call{.type = type.name,
            .precision = type.in_products == Precision::tensor_fp16 ? Precision::fp16 : type.elsewhere};
  auto* next = call.sizes.begin();
  double points = 1;
  for (int axis = 0; const std::string_view label : axes) {
    const std::int64_t length =
        axis < arguments.code("rank") ? arguments.size_at("n", axis) : arguments.size(label);
    ++axis;
    if (length == 0) continue;
    *next++ = {label, length};
    points *= static_cast<double>(length);
  }
  const std::int64_t batch = arguments.size("batch", 1);
  if (batch > 1) *next = {"batch", batch};
  call.flop = (real ? 2.5 : 5) * points * std::log2(points) * static_cast<double>(batch);
  // Half of a real transform's spectrum is stored.
  call.read_bytes = call.written_bytes = type.bytes * points * static_cast<double>(batch);
  return call;
}

void remember(int handle, const std::optional<Call>& call) {
  const std::scoped_lock lock(plans().mutex);
  plans().by_handle.erase(handle);
  if (call) plans().by_handle.emplace(handle, *call);
}

void created(const Arguments& arguments) { remember(*arguments.pointer<int>("plan"), planned(arguments)); }
void made(const Arguments& arguments) { remember(arguments.code("plan"), planned(arguments)); }

// Before it is destroyed, since another thread may be given its handle at once.
std::optional<Call> destroy(const Arguments& arguments) {
  remember(arguments.code("plan"), std::nullopt);
  return std::nullopt;
}

std::optional<Call> execute(const Arguments& arguments) {
  const std::scoped_lock lock(plans().mutex);
  const auto found = plans().by_handle.find(arguments.code("plan"));
  if (found == plans().by_handle.end()) return std::nullopt;
  Call call = found->second;
  call.routine = arguments.routine().name;
  return call;
}

}  // namespace

void add_cufft(std::vector<Routine>& routines) {
  static const auto* const library = new Library{"libcufft", {}};
  const auto plan = [&](const char* name, std::string_view parameters, Routine::Remember note,
                        bool wide = false) {
    routines.push_back({library, name, Parameters(parameters), nullptr, note, nullptr, wide});
  };
  plan("cufftPlan1d", "plan nx type batch", created);
  plan("cufftPlan2d", "plan nx ny type", created);
  plan("cufftPlan3d", "plan nx ny nz type", created);
  plan("cufftPlanMany", "plan rank n _ _ _ _ _ _ type batch", created);
  plan("cufftMakePlan1d", "plan nx type batch _", made);
  plan("cufftMakePlan2d", "plan nx ny type _", made);
  plan("cufftMakePlan3d", "plan nx ny nz type _", made);
  plan("cufftMakePlanMany", "plan rank n _ _ _ _ _ _ type batch _", made);
  plan("cufftMakePlanMany64", "plan rank n _ _ _ _ _ _ type batch _", made, true);
  plan("cufftXtMakePlanMany", "plan rank n _ _ _ inputtype _ _ _ outputtype batch _ _", made, true);
  routines.push_back({library, "cufftDestroy", Parameters("plan"), destroy});
  for (const char* name : {"cufftExecC2C", "cufftExecZ2Z", "cufftXtExec"})
    routines.push_back({library, name, Parameters("plan _ _ _"), execute});
  for (const char* name : {"cufftExecR2C", "cufftExecC2R", "cufftExecD2Z", "cufftExecZ2D"})
    routines.push_back({library, name, Parameters("plan _ _"), execute});
}

}  // namespace flopstat::calls
