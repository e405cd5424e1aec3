// What NVTX calls. Each library and program that uses NVTX has a copy of it, and attaches on its own.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <bit>
#include <exception>

#include "state/open_ranges.hpp"
#include "state/range_names.hpp"

namespace flopstat::nvtx {
namespace {

using Attributes = const nvtxEventAttributes_t*;

constexpr int not_tracked = -2;  // as NVTX answers with no tool

// Only a lack of memory can throw.
template <class Result, class Step>
Result or_else(Result otherwise, const Step& step) noexcept {
  try {
    return step();
  } catch (const std::exception&) {
    return otherwise;
  }
}

std::uintptr_t number(const void* handle) { return std::bit_cast<std::uintptr_t>(handle); }

using nvtx::range_name;

std::string range_name(Attributes attributes) {
  switch (attributes == nullptr ? NVTX_MESSAGE_UNKNOWN : attributes->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return range_name(attributes->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return range_name(attributes->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return name_of(number(attributes->message.registered));
    default:
      return range_name("");
  }
}

template <class Message>
int push_in(nvtxDomainHandle_t domain, Message message) {
  if (number(domain) == library_domain) return not_tracked;
  return or_else(not_tracked, [&] { return open_ranges::push(number(domain), range_name(message)); });
}

int pop_in(nvtxDomainHandle_t domain) {
  if (number(domain) == library_domain) return not_tracked;
  return or_else(not_tracked, [&] { return open_ranges::pop(number(domain)); });
}

template <class Message>
nvtxRangeId_t start_in(nvtxDomainHandle_t domain, Message message) {
  if (number(domain) == library_domain) return 0;
  return or_else(nvtxRangeId_t{0}, [&] { return open_ranges::start(range_name(message)); });
}

void end_in(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t range) {
  if (range != 0) open_ranges::end(range);
}

template <class Text>
nvtxDomainHandle_t create_domain(Text name) {
  return std::bit_cast<nvtxDomainHandle_t>(
      or_else(library_domain, [&] { return domain_named(range_name(name)); }));
}

template <class Text>
nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, Text text) {
  constexpr std::uintptr_t unused = 1;
  const auto handle = [&] { return number(domain) == library_domain ? unused : handle_of(range_name(text)); };
  return std::bit_cast<nvtxStringHandle_t>(or_else(unused, handle));
}

// One copy's function pointers. Those that we leave alone do nothing.
class Slots {
 public:
  Slots(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned id, Function* function) const {
    if (id < size_ && table_[id] != nullptr) *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

void attach(const NvtxExportTableCallbacks& callbacks) {
  using Narrow = const char*;
  using Wide = const wchar_t*;
  const Slots core(callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushA, +[](Narrow message) { return push_in(nullptr, message); });
  core.set(NVTX_CBID_CORE_RangePushW, +[](Wide message) { return push_in(nullptr, message); });
  core.set(NVTX_CBID_CORE_RangePushEx, +[](Attributes message) { return push_in(nullptr, message); });
  core.set(NVTX_CBID_CORE_RangePop, +[] { return pop_in(nullptr); });
  core.set(NVTX_CBID_CORE_RangeStartA, +[](Narrow message) { return start_in(nullptr, message); });
  core.set(NVTX_CBID_CORE_RangeStartW, +[](Wide message) { return start_in(nullptr, message); });
  core.set(NVTX_CBID_CORE_RangeStartEx, +[](Attributes message) { return start_in(nullptr, message); });
  core.set(NVTX_CBID_CORE_RangeEnd, +[](nvtxRangeId_t range) { end_in(nullptr, range); });
  const Slots domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, &push_in<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, &pop_in);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, &start_in<Attributes>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &end_in);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, &create_domain<Narrow>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, &create_domain<Wide>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &register_string<Narrow>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, &register_string<Wide>);
}

// What an extension of NVTX hands its tool. Toolkits before CUDA 13 have no header for it.
struct Extension {
  struct Segment {
    std::size_t id;
    std::size_t size;
    std::intptr_t* slots;
  };

  std::uint16_t nvtx_version;
  std::uint16_t struct_size;
  std::uint16_t module;
  std::uint16_t layout;
  std::size_t segment_count;
  Segment* segments;
};

std::uint8_t is_enabled(nvtxDomainHandle_t domain) { return number(domain) == library_domain ? 0 : 1; }

// Python's nvtx asks the payload extension whether a domain is enabled. In 0.2.12, no answer means no.
void attach(const Extension& extension) {
  constexpr std::uint16_t payload_module = 2;
  constexpr std::uint16_t known_layout = 0x0104;
  constexpr std::size_t is_enabled_slot = 7;
  if (extension.module == payload_module && extension.layout == known_layout && extension.segment_count > 0 &&
      extension.segments->size > is_enabled_slot) {
    extension.segments->slots[is_enabled_slot] = std::bit_cast<std::intptr_t>(&is_enabled);
  }
}

}  // namespace
}  // namespace flopstat::nvtx

// NVTX calls this at its first use, if NVTX_INJECTION64_PATH names this library.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t table) {
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(table(NVTX_ETID_CALLBACKS));
  if (callbacks != nullptr) flopstat::nvtx::attach(*callbacks);
  return callbacks != nullptr ? 1 : 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtxExtension(
    const void* extension) {
  flopstat::nvtx::attach(*static_cast<const flopstat::nvtx::Extension*>(extension));
  return 1;
}
