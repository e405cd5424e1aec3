// cuDNN's convolutions and recurrent networks, outside its graph interface.
#include <algorithm>
#include <numeric>

#include "counting/calls/tensor.hpp"

namespace flopstat::calls {
namespace {

constexpr int most_axes = 8;
constexpr int fma_math = 3;  // the cudnnMathType_t that forbids TF32

std::optional<Tensor> read_tensor(const Arguments& arguments, std::string_view parameter, bool is_filter) {
  void* const descriptor = arguments.pointer(parameter);
  int type = 0;
  int format = 0;
  int axes = 0;
  std::array<int, most_axes> sizes{};
  std::array<int, most_axes> strides{};
  if (descriptor == nullptr) return std::nullopt;
  const bool known =
      is_filter
          ? arguments.ask(get_filter, descriptor, most_axes, &type, &format, &axes, sizes.data())
          : arguments.ask(get_tensor, descriptor, most_axes, &type, &axes, sizes.data(), strides.data());
  if (!known) return std::nullopt;
  return Tensor{cudnn_type(type), {sizes.begin(), sizes.begin() + std::clamp(axes, 0, most_axes)}};
}

template <Result result>
std::optional<Call> convolve(const Arguments& arguments) {
  const auto input = read_tensor(arguments, result == Result::input_gradient ? "dxDesc" : "xDesc", false);
  const auto weights = read_tensor(arguments, result == Result::weight_gradient ? "dwDesc" : "wDesc", true);
  const auto output = read_tensor(arguments, result == Result::output ? "yDesc" : "dyDesc", false);
  void* const descriptor = arguments.pointer("convDesc");
  int math = 0;
  if (!input || !weights || !output || descriptor == nullptr ||
      !arguments.ask(get_convolution_math, descriptor, &math))
    return std::nullopt;
  return convolution(*input, *weights, *output, result, math != fma_math);
}

struct Network {
  int cell = 0;
  int bidirectional = 0;
  int skips_input = 0;
  int type = 0;
  int math = 0;
  int input = 0;
  int hidden = 0;
  int projection = 0;  // equal to `hidden` if there is none
  int layers = 0;

  [[nodiscard]] double weights() const {
    constexpr int lstm = 2;
    constexpr int gru = 3;
    const double gates = 1 + (cell == lstm ? 3 : 0) + (cell == gru ? 2 : 0);
    const double directions = bidirectional != 0 ? 2 : 1;
    const double inputs = (skips_input != 0 ? 0 : input) + ((layers - 1) * directions * projection);
    const double projected = projection < hidden ? 1.0 * layers * hidden * projection : 0;
    return directions * ((gates * hidden * (inputs + (1.0 * layers * projection))) + projected);
  }
};

std::optional<Network> read_network(const Arguments& arguments) {
  void* const descriptor = arguments.pointer("rnnDesc");
  Network net;
  int unused = 0;
  void* dropout = nullptr;
  if (descriptor == nullptr ||
      !arguments.ask(get_rnn, descriptor, &unused, &net.cell, &unused, &net.bidirectional, &net.skips_input,
                     &net.type, &unused, &net.math, &net.input, &net.hidden, &net.projection, &net.layers,
                     &dropout, &unused)) {
    return std::nullopt;
  }
  if (net.projection == 0) net.projection = net.hidden;
  return net;
}

// Over all the sequences of the batch.
std::optional<std::int64_t> read_steps(const Arguments& arguments) {
  void* const descriptor = arguments.pointer("xDesc");
  std::vector<int> lengths;
  int batch = 0;
  int unused = 0;
  double padding = 0;
  const auto read = [&] {
    return arguments.ask(get_rnn_data, descriptor, &unused, &unused, &unused, &batch, &unused,
                         static_cast<int>(lengths.size()), lengths.data(), &padding);
  };
  if (descriptor == nullptr || !read() || batch <= 0) return std::nullopt;
  lengths.resize(static_cast<std::size_t>(batch));
  return read() ? std::optional(std::reduce(lengths.begin(), lengths.end(), std::int64_t{0})) : std::nullopt;
}

// Each of the three passes multiplies by every weight once a step.
std::optional<Call> recur(const Arguments& arguments) {
  const std::optional<Network> net = read_network(arguments);
  const std::optional<std::int64_t> steps = read_steps(arguments);
  const DataType* type = net ? cudnn_type(net->type) : nullptr;
  if (!net || !steps || type == nullptr) return std::nullopt;
  const auto tokens = static_cast<double>(*steps);
  return Call{.routine = arguments.routine().name,
              .type = type->name,
              .sizes = {{{"input", net->input},
                         {"hidden", net->hidden},
                         {"layers", net->layers},
                         {"tokens", *steps}}},
              .precision = type->product_precision(net->math != fma_math),
              .flop = 2 * tokens * net->weights(),
              .read_bytes = type->bytes * (net->weights() + (tokens * net->input)),
              .written_bytes = type->bytes * tokens * net->projection,
              .is_products = true};
}

}  // namespace

void add_cudnn(std::vector<Routine>& routines) {
  const auto add = [&](const char* name, std::string_view parameters, Routine::Describe describe) {
    routines.push_back({cudnn(), name, Parameters(parameters), describe});
  };
  add("cudnnConvolutionForward", "_ _ xDesc _ wDesc _ convDesc _ _ _ _ yDesc _", convolve<Result::output>);
  add("cudnnConvolutionBiasActivationForward", "_ _ xDesc _ wDesc _ convDesc _ _ _ _ _ _ _ _ _ yDesc _",
      convolve<Result::output>);
  add("cudnnConvolutionBackwardData", "_ _ wDesc _ dyDesc _ convDesc _ _ _ _ dxDesc _",
      convolve<Result::input_gradient>);
  add("cudnnConvolutionBackwardFilter", "_ _ xDesc _ dyDesc _ convDesc _ _ _ _ dwDesc _",
      convolve<Result::weight_gradient>);
  add("cudnnRNNForward", "_ rnnDesc _ _ xDesc _ _ _ _ _ _ _ _ _ _ _ _ _ _ _", recur);
  add("cudnnRNNBackwardData_v8", "_ rnnDesc _ _ _ _ xDesc _ _ _ _ _ _ _ _ _ _ _ _ _ _ _", recur);
  add("cudnnRNNBackwardWeights_v8", "_ rnnDesc _ _ xDesc _ _ _ _ _ _ _ _ _ _ _", recur);
}

}  // namespace flopstat::calls
