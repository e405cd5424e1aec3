#include "stacks/autograd.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "stacks/python_api.hpp"

namespace flopstat {
namespace {

// A function's name does not show its result's type, but this one's shows how nodes are held.
constexpr auto with_shared_nodes =
    "_ZN5torch8autograd15AnomalyMetadata13assign_parentERKSt10shared_ptrINS0_4NodeEE";
constexpr auto with_intrusive_nodes =
    "_ZN5torch8autograd15AnomalyMetadata13assign_parentERKN3c1013intrusive_ptrINS0_4NodeENS2_"
    "6detail34intrusive_"
    "target_default_null_typeIS4_EEEE";

// `fields` is the offset of sequence_nr_, after the base class.
std::optional<Autograd::Node> read(const void* node, std::size_t fields) {
  using python::field;
  constexpr std::size_t thread_id = 24;
  if (node == nullptr) return std::nullopt;
  return {{field<const void*>(node, 0), field<std::uint64_t>(node, fields),
           field<std::uint64_t>(node, fields + thread_id)}};
}

}  // namespace

struct Autograd::IntrusivePointer {
  struct Target {
    const void* kind;
    std::atomic<std::uint64_t> references;
  };
  Target* target;

  IntrusivePointer(const IntrusivePointer&) = delete;
  IntrusivePointer& operator=(const IntrusivePointer&) = delete;
  // The engine holds two more, so nothing else is due.
  ~IntrusivePointer() {
    if (target != nullptr) --target->references;
  }
};

std::unique_ptr<Autograd> Autograd::open(const char* path) {
  void* const library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);  // never closed
  if (library == nullptr) return nullptr;
  auto autograd = std::make_unique<Autograd>();
  autograd->peek_ = reinterpret_cast<decltype(peek_)>(dlsym(library, "_ZN2at15sequence_number4peekEv"));
  autograd->thread_id_ =
      reinterpret_cast<decltype(thread_id_)>(dlsym(library, "_ZN2at14RecordFunction15currentThreadIdEv"));
  autograd->get_current_node_ = dlsym(library, "_ZN5torch8autograd16get_current_nodeEv");
  autograd->is_intrusive_ = dlsym(library, with_intrusive_nodes) != nullptr;
  const bool is_known = autograd->peek_ != nullptr && autograd->thread_id_ != nullptr &&
                        autograd->get_current_node_ != nullptr &&
                        (autograd->is_intrusive_ || dlsym(library, with_shared_nodes) != nullptr);
  return is_known ? std::move(autograd) : nullptr;
}

std::pair<std::size_t, std::uint32_t> Autograd::index_and_tag(std::uint64_t thread, std::uint64_t number) {
  constexpr std::uint64_t golden_share = slots * 618 / 1000;
  return {(number + (thread * golden_share)) % slots,
          static_cast<std::uint32_t>((thread << 20U) + (number / slots))};
}

void Autograd::made(std::uint64_t first, std::uint64_t end, Origin origin) {
  const std::uint64_t thread = thread_id_();
  for (std::uint64_t number = end - std::min<std::uint64_t>(end - first, slots); number < end; ++number) {
    const auto [index, tag] = index_and_tag(thread, number);
    origins_.at(index).store({tag, number + 1 == end ? Origin{origin.place, origin.place} : origin},
                             std::memory_order_relaxed);
  }
}

std::optional<Autograd::Node> Autograd::current_node() const {
  if (is_intrusive_) return read(reinterpret_cast<IntrusivePointer (*)()>(get_current_node_)().target, 16);
  return read(reinterpret_cast<std::shared_ptr<void> (*)()>(get_current_node_)().get(), 24);
}

Autograd::Origin Autograd::origin_of(const Node& node) const {
  const auto [index, tag] = index_and_tag(node.thread, node.number);
  const Slot slot = origins_.at(index).load(std::memory_order_relaxed);
  return slot.tag == tag ? slot.origin : Origin{};
}

}  // namespace flopstat
