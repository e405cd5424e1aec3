#include "sass/catalog.hpp"

#include "sass/cubin.hpp"

namespace flopstat {

void CodeCatalog::add_module(const sass::ElfFile& file) {
  const Cubin module = read_cubin(file);
  const std::scoped_lock lock(mutex_);
  has_managed_variables_ |= module.has_managed_variables;
  for (const CubinKernel& kernel : module.kernels) {
    Entry& entry = entries_[std::hash<std::string_view>{}(kernel.symbol)];
    if (entry.loads++ == 0) entry.traits = {};
    entry.traits |= kernel.traits;
  }
}

CodeCatalog::Entry CodeCatalog::find(std::string_view symbol) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(std::hash<std::string_view>{}(symbol));
  return found == entries_.end() ? Entry{} : found->second;
}

bool CodeCatalog::has_managed_variables() const {
  const std::scoped_lock lock(mutex_);
  return has_managed_variables_;
}

}  // namespace flopstat
