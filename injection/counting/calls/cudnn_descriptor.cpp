// cuDNN's graph interface cannot be asked what a plan does, so its descriptors are followed as they are made.
#include "counting/calls/cudnn_descriptor.hpp"

#include <mutex>
#include <unordered_map>

#include "counting/calls/tensor.hpp"

namespace flopstat::calls {
namespace {

// Of cudnnBackendAttributeType_t.
constexpr int data_type = 1;
constexpr int boolean = 2;
constexpr int int64 = 3;
constexpr int pointwise_mode = 14;
constexpr int descriptor_type = 15;

// Of cudnnBackendAttributeName_t.
constexpr int heuristics_graph = 201;
constexpr int heuristics_results = 202;
constexpr int configuration_engine = 300;
constexpr int plan_configuration = 401;
constexpr int plan_as_json = 405;
constexpr int graph_operations = 801;
constexpr int engine_graph = 1300;
// A variant pack can give a plan other sizes than it was made for.
constexpr int first_of_variant_pack = 1000;
constexpr int pack_overrides = 1010;

struct Descriptors {
  std::mutex mutex;
  std::unordered_map<const void*, std::shared_ptr<Descriptor>> live;
  std::unordered_map<std::size_t, Call> saved_plans;  // by the hash of their JSON

  std::shared_ptr<Descriptor>& operator[](const void* handle) {
    std::shared_ptr<Descriptor>& found = live[handle];
    if (!found) found = std::make_shared<Descriptor>();
    return found;
  }
};

Descriptors& descriptors() {
  static auto* const all = new Descriptors;
  return *all;
}

template <class Element>
std::span<const Element> elements(const Arguments& arguments, std::int64_t count) {
  const auto* first = arguments.pointer<const Element>("arrayOfElements");
  return {first, first == nullptr ? 0 : static_cast<std::size_t>(std::max<std::int64_t>(count, 0))};
}

std::size_t hash_of_json(const Arguments& arguments, std::int64_t count) {
  const std::span<const char> text = elements<char>(arguments, count);
  const std::string_view json(text.data(), text.size());
  return std::hash<std::string_view>{}(json.substr(0, json.find('\0')));
}

void set_parts(Descriptors& all, Descriptor& descriptor, int attribute, std::span<void* const> handles) {
  std::vector<std::shared_ptr<const Descriptor>> parts;
  for (const void* handle : handles) parts.push_back(all[handle]);
  if (attribute == graph_operations) {
    descriptor.work = work_of_graph(parts);
  } else if (attribute == heuristics_graph || attribute == engine_graph ||
             attribute == configuration_engine || attribute == plan_configuration) {
    descriptor.work = parts.empty() ? std::nullopt : parts.front()->work;
  } else {
    descriptor.parts[attribute] = std::move(parts);
  }
}

void set(const Arguments& arguments) {
  const int attribute = arguments.code("attributeName");
  if (attribute >= first_of_variant_pack && attribute < pack_overrides) return;  // set at every call
  const int type = arguments.code("attributeType");
  const std::int64_t count = arguments.wide("elementCount");
  Descriptors& all = descriptors();
  const std::scoped_lock lock(all.mutex);
  Descriptor& descriptor = *all[arguments.pointer("descriptor")];
  const auto keep = [&](auto values) { descriptor.numbers[attribute].assign(values.begin(), values.end()); };
  if (type == int64) keep(elements<std::int64_t>(arguments, count));
  if (type == data_type || type == pointwise_mode) keep(elements<int>(arguments, count));
  if (type == boolean) keep(elements<std::uint8_t>(arguments, count));
  if (type == descriptor_type) set_parts(all, descriptor, attribute, elements<void*>(arguments, count));
  if (attribute == plan_as_json) {
    const auto saved = all.saved_plans.find(hash_of_json(arguments, count));
    descriptor.work = saved == all.saved_plans.end() ? std::nullopt : std::optional(saved->second);
  }
}

// What is taken out of a descriptor is made from the same graph.
void get(const Arguments& arguments) {
  constexpr std::size_t most_saved_plans = 4096;
  const int attribute = arguments.code("attributeName");
  if (attribute != heuristics_results && attribute != configuration_engine &&
      attribute != plan_configuration && attribute != plan_as_json) {
    return;
  }
  std::int64_t count = arguments.wide("requestedElementCount");
  if (const auto* given = arguments.pointer<const std::int64_t>("elementCount"))
    count = std::min(count, *given);
  Descriptors& all = descriptors();
  const std::scoped_lock lock(all.mutex);
  const std::optional<Call> work = all[arguments.pointer("descriptor")]->work;
  if (attribute != plan_as_json) {
    for (const void* handle : elements<void*>(arguments, count)) all[handle]->work = work;
  } else if (work && !elements<char>(arguments, count).empty()) {
    if (all.saved_plans.size() == most_saved_plans) all.saved_plans.clear();
    all.saved_plans[hash_of_json(arguments, count)] = *work;
  }
}

void forget(const void* handle) {
  const std::scoped_lock lock(descriptors().mutex);
  descriptors().live.erase(handle);
}

// The descriptor that had this address may have been destroyed by a call that went unseen.
void created(const Arguments& arguments) { forget(*arguments.pointer<void*>("descriptor")); }

// Before it is destroyed, since another thread may be given its address at once.
std::optional<Call> destroy(const Arguments& arguments) {
  forget(arguments.pointer("descriptor"));
  return std::nullopt;
}

std::optional<Call> execute(const Arguments& arguments) {
  Descriptors& all = descriptors();
  const std::scoped_lock lock(all.mutex);
  const auto plan = all.live.find(arguments.pointer("executionPlan"));
  if (plan == all.live.end() || all.live.contains(arguments.pointer("variantPack"))) return std::nullopt;
  return plan->second->work;
}

}  // namespace

void add_cudnn_graphs(std::vector<Routine>& routines) {
  const auto add = [&](const char* name, std::string_view parameters, Routine::Describe before,
                       Routine::Remember after = nullptr) {
    routines.push_back({cudnn(), name, Parameters(parameters), before, after});
  };
  add("cudnnBackendCreateDescriptor", "_ descriptor", nullptr, created);
  add("cudnnBackendSetAttribute", "descriptor attributeName attributeType elementCount arrayOfElements",
      nullptr, set);
  add("cudnnBackendGetAttribute",
      "descriptor attributeName _ requestedElementCount elementCount arrayOfElements", nullptr, get);
  add("cudnnBackendDestroyDescriptor", "descriptor", destroy);
  add("cudnnBackendExecute", "_ executionPlan variantPack", execute);
}

}  // namespace flopstat::calls
