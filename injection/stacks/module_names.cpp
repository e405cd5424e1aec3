#include "stacks/module_names.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "host/manners.hpp"

namespace flopstat::python {
namespace {

constexpr std::size_t most_modules = 1U << 18U;
constexpr std::size_t most_names = 1U << 14U;
constexpr std::size_t longest_path = 250;
constexpr int most_askings = 4096;

bool is_number(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

// torch.compile, FSDP, checkpointing and DDP each put a module of their own around the user's.
bool is_wrapped(const Object* parent, const std::string& key) {
  return key == "_orig_mod" || key == "_fsdp_wrapped_module" || key == "_checkpoint_wrapped_module" ||
         (key == "module" && class_name(parent).ends_with("DataParallel"));
}

}  // namespace

bool ModuleNames::Known::is_still(const Object* module) const {
  constexpr std::size_t referent = 16;
  return weak_reference != nullptr ? field<const Object*>(weak_reference, referent) == module
                                   : type == type_of(module);
}

ModuleNames::ModuleNames(const Api& api, const StackReader& reader)
    : api_(api), reader_(reader), pid_(getpid()) {}

ModuleNames::Known ModuleNames::find(const ModuleCalls& calls) {
  const std::scoped_lock lock(mutex_);
  const Object* innermost = calls.all().front();
  if (const Known* known = named(innermost)) return *known;
  const auto earlier = stand_ins_.find(innermost);
  if (earlier != stand_ins_.end() && earlier->second.known.is_still(innermost)) return earlier->second.known;
  const auto parent =
      std::ranges::find_if(calls.all(), [&](const Object* one) { return named(one) != nullptr; });
  const ModuleName meanwhile =
      parent != calls.all().end()
          ? names_.at(named(*parent)->id)
          : ModuleName{class_name(calls.all().back()),
                       calls.all().size() > 1 ? "(" + class_name(innermost) + ")" : ""};
  // A loss or an activation that is made anew at each step must not use up the names.
  constexpr int few = 32;
  const bool may_be_temporary = parent != calls.all().end() || calls.all().size() == 1;
  if (times_asked_ >= most_askings || names_.size() >= most_names / 2 ||
      (may_be_temporary && tries_by_class_[class_name(innermost)] >= few))
    return {id_of(meanwhile)};
  ++tries_by_class_[class_name(innermost)];
  names_.push_back(meanwhile);
  const Known known{static_cast<Id>(names_.size() - 1), nullptr, type_of(innermost)};
  stand_ins_[innermost] = {known, calls};
  return known;
}

const ModuleNames::Known* ModuleNames::named(const Object* module) const {
  const auto found = known_.find(module);
  return found != known_.end() && found->second.is_still(module) ? &found->second : nullptr;
}

void ModuleNames::replace_stand_ins(const Object* top) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(stand_ins_, [&](const auto& each) {
    const auto& [known, calls] = each.second;
    const auto module =
        std::ranges::find_if(calls.all(), [&](const Object* one) { return named(one) != nullptr; });
    if (std::ranges::count(calls.all(), top) == 0 || module == calls.all().end()) return false;
    names_.at(known.id) = names_.at(named(*module)->id);
    if (*module == each.first && calls.all().size() > 1) --tries_by_class_[class_name(*module)];
    return true;
  });
  ++revision_;
}

void ModuleNames::ask() {
  if (times_asked_ >= most_askings || is_asked_.exchange(true)) return;
  ++times_asked_;
  if (api_.Py_AddPendingCall(answer, this) != 0) is_asked_ = false;
}

ModuleName ModuleNames::name(Id id) const {
  const std::scoped_lock lock(mutex_);
  return names_.at(id);
}

int ModuleNames::answer(void* self) {
  ModuleNames& names = *static_cast<ModuleNames*>(self);
  if (getpid() != names.pid_) return 0;
  run_unnoticed([&] {
    for (const Found& top : names.tops_to_name()) {
      for (const Found& found : names.tree_of(top)) {
        names.remember(found);
        names.api_.Py_DecRef(found.module);
      }
      names.replace_stand_ins(top.module);
    }
  });
  names.api_.PyErr_Clear();
  names.is_asked_ = false;
  return 0;
}

// With a reference to each. It allocates no object, so no other thread gets to run meanwhile.
std::vector<ModuleNames::Found> ModuleNames::tops_to_name() const {
  const std::scoped_lock lock(mutex_);
  std::map<Object*, ModuleName> tops;
  for (ThreadState* thread = api_.PyInterpreterState_ThreadHead(api_.PyInterpreterState_Main());
       thread != nullptr; thread = api_.PyThreadState_Next(thread)) {
    const StackHash stack = reader_.hash(thread);
    if (!stack.modules.all().empty() && named(stack.modules.all().back()) == nullptr)
      tops[stack.modules.all().back()] = {};
  }
  // These may have been given new children.
  for (const auto& [module, stand_in] : stand_ins_) {
    const auto calls = stand_in.calls.all();
    const auto parent = std::ranges::find_if(calls, [&](const Object* one) { return named(one) != nullptr; });
    if (parent != calls.end()) tops[*parent] = names_.at(named(*parent)->id);
  }
  std::vector<Found> found;
  for (const auto& [module, name] : tops) api_.Py_IncRef(found.emplace_back(module, name).module);
  return found;
}

// With a reference to each.
ModuleNames::Children ModuleNames::children_of(Object* module) const {
  Children children;
  Object* attributes = api_.PyObject_GenericGetDict(module, nullptr);
  Object* modules = attributes != nullptr ? api_.PyDict_GetItemString(attributes, "_modules") : nullptr;
  if (modules != nullptr && api_.PyType_IsSubtype(type_of(modules), api_.dict_type) != 0) {
    Object* key = nullptr;
    Object* child = nullptr;
    for (std::ptrdiff_t place = 0; api_.PyDict_Next(modules, &place, &key, &child) != 0;) {
      if (api_.PyType_IsSubtype(type_of(key), api_.string_type) != 0 && class_name(child) != "NoneType")
        api_.Py_IncRef(children.emplace_back(api_.text(key), child).second);
    }
  }
  api_.Py_DecRef(attributes);
  api_.PyErr_Clear();
  return children;
}

bool ModuleNames::are_repeated_blocks(const Children& children) const {
  if (children.size() < 2) return false;
  const Children inner = children_of(children.front().second);
  for (const auto& [key, child] : inner) api_.Py_DecRef(child);
  return !inner.empty() && std::ranges::all_of(children, [&](const auto& each) {
    return is_number(each.first) && class_name(each.second) == class_name(children.front().second);
  });
}

// It takes the reference to the top, and gives one to each. A top with no name is a model.
std::vector<ModuleNames::Found> ModuleNames::tree_of(const Found& top) const {
  std::vector<Found> tree = {top};
  std::set<const Object*> seen = {top.module};
  const Object* model = top.module;
  for (std::size_t index = 0; index < tree.size(); ++index) {
    const auto [parent, name] = tree[index];
    const auto children = children_of(parent);
    const bool are_blocks = are_repeated_blocks(children);
    for (const auto& [key, child] : children) {
      if (name.path.size() > longest_path || !seen.insert(child).second) {
        api_.Py_DecRef(child);
      } else if (is_wrapped(parent, key)) {
        if (parent == model) model = child;
        tree.push_back({child, name});
      } else {
        tree.push_back({child, {"", name.path + (name.path.empty() ? "" : ".") + (are_blocks ? "*" : key)}});
      }
    }
  }
  for (Found& found : tree) found.name.model = top.name.model.empty() ? class_name(model) : top.name.model;
  return tree;
}

void ModuleNames::remember(const Found& found) {
  const Object* weak_reference =
      weak_references_ < most_modules ? api_.PyWeakref_NewRef(found.module, nullptr) : nullptr;
  api_.PyErr_Clear();
  if (weak_reference == nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (named(found.module) == nullptr) ++weak_references_;
  known_[found.module] = {id_of(found.name), weak_reference};
}

ModuleNames::Id ModuleNames::id_of(const ModuleName& name) {
  const ModuleName& kept =
      names_.size() < most_names || ids_.contains(name) ? name : ModuleName{"(other modules)", ""};
  const auto [entry, is_new] = ids_.try_emplace(kept, names_.size());
  if (is_new) names_.push_back(kept);
  return entry->second;
}

}  // namespace flopstat::python
