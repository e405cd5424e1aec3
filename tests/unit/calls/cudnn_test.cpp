#include <cudnn.h>

#include <deque>

#include "calling.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace flopstat::calls {
namespace {

TEST(Cudnn, AConvolutionUsesEachOutputsFilterOnce) {
  cudnnTensorDescriptor_t x = nullptr;
  cudnnTensorDescriptor_t y = nullptr;
  cudnnFilterDescriptor_t w = nullptr;
  cudnnConvolutionDescriptor_t how = nullptr;
  ASSERT_EQ(cudnnCreateTensorDescriptor(&x), CUDNN_STATUS_SUCCESS);
  cudnnCreateTensorDescriptor(&y);
  cudnnCreateFilterDescriptor(&w);
  cudnnCreateConvolutionDescriptor(&how);
  cudnnSetTensor4dDescriptor(x, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, 2, 8, 10, 10);
  cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, 2, 6, 5, 5);
  cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, 6, 4, 3, 3);
  const Call forward = CALLING(cudnnConvolutionForward)({}, {}, x, {}, w, {}, how, {}, {}, 0, {}, y, {});
  EXPECT_EQ(forward.flop, 2 * (2 * 6 * 5 * 5) * (4 * 3 * 3));
  EXPECT_EQ(sizes_of(forward), "N=2 C=8 K=6 H=10 W=10 R=3 S=3 Q=5 groups=2 fp32");
  EXPECT_EQ(forward.precision, Precision::tensor_tf32);
  cudnnSetConvolutionMathType(how, CUDNN_FMA_MATH);
  const Call backward =
      CALLING(cudnnConvolutionBackwardFilter)({}, {}, x, {}, y, {}, how, {}, {}, 0, {}, w, {});
  EXPECT_EQ(backward.flop, forward.flop);
  EXPECT_EQ(backward.precision, Precision::fp32);
  EXPECT_EQ(backward.written_bytes, 4 * 6 * 4 * 3 * 3);
  cudnnDestroyConvolutionDescriptor(how);
  cudnnDestroyFilterDescriptor(w);
  cudnnDestroyTensorDescriptor(y);
  cudnnDestroyTensorDescriptor(x);
}

TEST(Cudnn, ARecurrentNetworkUsesEachWeightOnceAToken) {
  cudnnRNNDescriptor_t net = nullptr;
  cudnnRNNDataDescriptor_t x = nullptr;
  ASSERT_EQ(cudnnCreateRNNDescriptor(&net), CUDNN_STATUS_SUCCESS);
  cudnnCreateRNNDataDescriptor(&x);
  ASSERT_EQ(
      cudnnSetRNNDescriptor_v8(net, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS,
                               CUDNN_BIDIRECTIONAL, CUDNN_LINEAR_INPUT, CUDNN_DATA_HALF, CUDNN_DATA_FLOAT,
                               CUDNN_TENSOR_OP_MATH, 16, 32, 32, 2, nullptr, CUDNN_RNN_PADDED_IO_ENABLED),
      CUDNN_STATUS_SUCCESS);
  const std::array lengths = {5, 3, 2};
  cudnnSetRNNDataDescriptor(x, CUDNN_DATA_HALF, CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, 5, 3, 16,
                            lengths.data(), nullptr);
  const Call call =
      CALLING(cudnnRNNForward)({}, net, {}, {}, x, {}, {}, {}, {}, {}, {}, {}, {}, {}, 0, {}, 0, {}, 0, {});
  EXPECT_EQ(call.flop, 2 * 10 * 2 * 4 * 32 * ((16 + 32) + (64 + 32)));
  EXPECT_EQ(call.precision, Precision::tensor_fp16);
  cudnnDestroyRNNDataDescriptor(x);
  cudnnDestroyRNNDescriptor(net);
}

// Makes the calls that cuDNN's front end does.
class CudnnGraph : public testing::Test {
 protected:
  using Handle = cudnnBackendDescriptor_t;
  using Parts = std::vector<std::pair<cudnnBackendAttributeName_t, Handle>>;

  template <class Value>
  static void set(Handle of, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                  const std::vector<Value>& values) {
    CALLING(cudnnBackendSetAttribute)(of, name, type, std::ssize(values),
                                      static_cast<const void*>(values.data()));
  }

  Handle make(const Parts& parts = {}) {
    Handle made = &handles_.emplace_back();
    CALLING(cudnnBackendCreateDescriptor)({}, &made);
    for (const auto& [name, part] : parts) set<Handle>(made, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, {part});
    return made;
  }

  Handle tensor(const std::vector<std::int64_t>& sizes, cudnnDataType_t type = CUDNN_DATA_BFLOAT16) {
    Handle made = make();
    set(made, CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, sizes);
    set<cudnnDataType_t>(made, CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, {type});
    set<std::int64_t>(made, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, {std::ssize(handles_)});
    return made;
  }

  Handle add_matmul(std::int64_t m, std::int64_t n, std::int64_t k) {
    return operations_.emplace_back(make({{CUDNN_ATTR_OPERATION_MATMUL_ADESC, tensor({2, 4, m, k})},
                                          {CUDNN_ATTR_OPERATION_MATMUL_BDESC, tensor({2, 1, k, n})},
                                          {CUDNN_ATTR_OPERATION_MATMUL_CDESC, tensor({2, 4, m, n})}}));
  }

  Handle add_pointwise(cudnnPointwiseMode_t mode, Handle x = nullptr, Handle b = nullptr) {
    Handle how = make();
    set<cudnnPointwiseMode_t>(how, CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, {mode});
    Handle y = tensor({1});
    operations_.push_back(make({{CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, how},
                                {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x},
                                {CUDNN_ATTR_OPERATION_POINTWISE_BDESC, b},
                                {CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y}}));
    return y;
  }

  Handle add_attention() {
    add_matmul(128, 128, 64);
    add_pointwise(CUDNN_POINTWISE_EXP);
    return add_matmul(128, 64, 128);
  }

  // By way of the heuristics, and with the graph destroyed before the plan is used.
  Handle plan() {
    Handle graph = make();
    set(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, operations_);
    Handle heuristics = make({{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph}});
    Handle configuration = make();
    std::int64_t count = 1;
    CALLING(cudnnBackendGetAttribute)(heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                      CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count,
                                      static_cast<void*>(&configuration));
    CALLING(cudnnBackendDestroyDescriptor)(graph);
    return make({{CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration}});
  }

  Call execute(Handle planned) {
    Handle pack = make();
    set<std::int64_t>(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, {1, 2});
    return CALLING(cudnnBackendExecute)({}, planned, pack);
  }

  static constexpr double full_attention = 2 * 4 * 4 * 128 * 128 * 64;
  std::vector<Handle> operations_;
  std::deque<int> handles_;
};

TEST_F(CudnnGraph, AConvolutionIsFollowedFromItsGraphToItsPlan) {
  operations_.push_back(make({{CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, tensor({2, 8, 10, 10})},
                              {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, tensor({6, 8, 3, 3})},
                              {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, tensor({2, 6, 5, 5})}}));
  add_pointwise(CUDNN_POINTWISE_RELU_BWD);
  const Call call = execute(plan());
  EXPECT_EQ(call.routine, "convolution_backward_data");
  EXPECT_EQ(call.flop, 2 * (2 * 6 * 5 * 5) * (8 * 3 * 3));
  EXPECT_EQ(call.precision, Precision::tensor_bf16);
}

TEST_F(CudnnGraph, AGraphWithoutProductsIsLeftToTheCounters) {
  add_pointwise(CUDNN_POINTWISE_ADD);
  EXPECT_EQ(execute(plan()).flop, 0);
}

TEST_F(CudnnGraph, AttentionIsTwoProductsAndItsBackwardPassFour) {
  add_attention();
  EXPECT_EQ(execute(plan()).flop, full_attention);
  add_attention();
  add_matmul(128, 64, 128);
  EXPECT_EQ(execute(plan()).flop, 2 * full_attention);
}

TEST_F(CudnnGraph, CausalAttentionIsHalfAndOtherMasksAreUnknown) {
  add_attention();
  Handle row = add_pointwise(CUDNN_POINTWISE_GEN_INDEX);
  add_pointwise(CUDNN_POINTWISE_CMP_GE, row, add_pointwise(CUDNN_POINTWISE_GEN_INDEX));
  EXPECT_EQ(execute(plan()).flop, full_attention / 2);
  add_pointwise(CUDNN_POINTWISE_CMP_GT, row, add_pointwise(CUDNN_POINTWISE_GEN_INDEX));
  EXPECT_EQ(execute(plan()).flop, 0);
}

TEST_F(CudnnGraph, LengthsInTheGpusMemoryAreUnknown) {
  set<Handle>(add_attention(), CUDNN_ATTR_OPERATION_MATMUL_GEMM_M_OVERRIDE_DESC,
              CUDNN_TYPE_BACKEND_DESCRIPTOR, {tensor({2})});
  EXPECT_EQ(execute(plan()).flop, 0);
}

TEST_F(CudnnGraph, APlanKeepsItsWorkThroughJson) {
  add_attention();
  std::vector<char> json = {'{', '}', '\0'};
  std::int64_t count = 3;
  CALLING(cudnnBackendGetAttribute)(plan(), CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, 3,
                                    &count, json.data());
  Handle loaded = make();
  set(loaded, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, json);
  EXPECT_EQ(execute(loaded).flop, full_attention);
}

}  // namespace
}  // namespace flopstat::calls
