#include "host/imports.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "host/libraries.hpp"

namespace flopstat {
namespace {

using Address = ElfW(Addr);

// How many libraries have been loaded and unloaded so far.
struct Generation {
  std::uint64_t loads = 0;
  std::uint64_t unloads = 0;
  bool operator==(const Generation&) const = default;
};

struct Slot {
  Import import;
  const Redirection* redirection;
  Address address;
  bool is_read_only;
  void* replacement = nullptr;
};

struct State {
  std::vector<Redirection> redirections;
  std::atomic<std::uint64_t> loads_done = 0;
  std::mutex mutex;                     // taken after the loader's lock
  std::map<Address, std::string> done;  // the libraries' paths, by their dynamic sections
  std::uint64_t unloads = 0;            // when `done` was begun
};

State& state() {
  static auto* const only = new State;
  return *only;
}

Generation generation_of(const dl_phdr_info& any) { return {any.dlpi_adds, any.dlpi_subs}; }

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers
Address page_of(Address address) {
  const auto page_size = static_cast<Address>(sysconf(_SC_PAGESIZE));
  return address / page_size * page_size;
}

class Library {
 public:
  explicit Library(const dl_phdr_info& info) : info_(info), segments_(info.dlpi_phdr, info.dlpi_phnum) {
    const auto dynamic = std::ranges::find(segments_, PT_DYNAMIC, &ElfW(Phdr)::p_type);
    if (dynamic != segments_.end()) dynamic_ = info.dlpi_addr + dynamic->p_vaddr;
  }

  [[nodiscard]] Address dynamic() const { return dynamic_; }

  [[nodiscard]] bool holds(Address address, unsigned flags = PF_R) const {
    return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & flags) != 0 &&
             address - (info_.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    });
  }

  void find_slots(std::span<const Redirection> redirections, std::vector<Slot>& slots) const {
    const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(address(DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
    if (symbols == nullptr || names == nullptr) return;
    const auto table = [&](ElfW(Sxword) start, ElfW(Sxword) bytes) {
      return std::span(reinterpret_cast<const ElfW(Rela)*>(address(start)),
                       value(bytes) / sizeof(ElfW(Rela)));
    };
    // Relative relocations come first, name nothing, and number millions in a large library.
    for (const auto relocations :
         {table(DT_JMPREL, DT_PLTRELSZ), table(DT_RELA, DT_RELASZ).subspan(value(DT_RELACOUNT))}) {
      for (const ElfW(Rela) & relocation : relocations) {
        const ElfW(Sym) & symbol = symbols[ELF64_R_SYM(relocation.r_info)];
        // With a value, the importer's own stub is the function's address for every library, ours included.
        if (symbol.st_shndx != SHN_UNDEF || symbol.st_value != 0 || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC)
          continue;
        const std::string_view name = names + symbol.st_name;
        const auto wanted =
            std::ranges::find_if(redirections, [&](auto& each) { return each.may_apply(name); });
        const Address slot = info_.dlpi_addr + relocation.r_offset;
        if (wanted == redirections.end() || !holds(slot, PF_W)) continue;
        void* target = std::atomic_ref(*reinterpret_cast<void**>(slot)).load();
        if (target == nullptr) continue;  // a weak symbol that nothing defines
        if (holds(reinterpret_cast<Address>(target))) target = nullptr;
        slots.push_back(
            {{std::string(name), info_.dlpi_name, needed(names), target}, &*wanted, slot, is_sealed(slot)});
      }
    }
  }

 private:
  [[nodiscard]] const ElfW(Dyn) * entries() const { return reinterpret_cast<const ElfW(Dyn)*>(dynamic_); }

  [[nodiscard]] Address value(ElfW(Sxword) tag) const {
    const ElfW(Dyn)* entry = entries();
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  // The loader makes these absolute, unless the table is read-only.
  [[nodiscard]] Address address(ElfW(Sxword) tag) const {
    return value(tag) + (value(tag) < info_.dlpi_addr ? info_.dlpi_addr : 0);
  }

  [[nodiscard]] std::vector<std::string> needed(const char* names) const {
    std::vector<std::string> list;
    for (const ElfW(Dyn)* entry = entries(); entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_NEEDED) list.emplace_back(names + entry->d_un.d_val);
    }
    return list;
  }

  // Made read-only once it was relocated.
  [[nodiscard]] bool is_sealed(Address slot) const {
    return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
      const Address start = info_.dlpi_addr + segment.p_vaddr;
      return segment.p_type == PT_GNU_RELRO && slot >= page_of(start) &&
             slot < page_of(start + segment.p_memsz);
    });
  }

  const dl_phdr_info& info_;
  std::span<const ElfW(Phdr)> segments_;
  Address dynamic_ = 0;
};

void overwrite(const Slot& slot) {
  void* const page = reinterpret_cast<void*>(page_of(slot.address));
  if (slot.replacement == nullptr || (slot.is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0))
    return;
  std::atomic_ref(*reinterpret_cast<void**>(slot.address)).store(slot.replacement);
  if (slot.is_read_only) mprotect(page, 1, PROT_READ);
}
// NOLINTEND(performance-no-int-to-ptr)

// It opens none of the libraries, since from inside a constructor that would run the others out of order.
// False if one came or went meanwhile, or no walk could be made.
bool try_to_redirect(Generation before) {
  State& all = state();
  // A library is listed before it is relocated. This waits for another thread's load to end.
  Dl_info unused{};
  dladdr(&all, &unused);

  std::vector<Slot> slots;
  std::map<Address, std::string> read;
  bool is_current = false;
  for_each_library([&](const dl_phdr_info& info) {
    is_current = generation_of(info) == before;
    const Library library(info);
    const std::scoped_lock lock(all.mutex);
    if (std::exchange(all.unloads, info.dlpi_subs) != info.dlpi_subs) all.done.clear();
    const bool is_ours = library.holds(reinterpret_cast<Address>(&overwrite));
    if (is_current && !is_ours && library.dynamic() != 0 && !all.done.contains(library.dynamic())) {
      library.find_slots(all.redirections, slots);
      read.emplace(library.dynamic(), info.dlpi_name);
    }
    return is_current;
  });
  if (!is_current) return false;

  for (Slot& slot : slots) slot.replacement = slot.redirection->replacement(slot.import);
  bool is_done = false;
  for_each_library([&](const dl_phdr_info& any) {
    is_done = any.dlpi_subs == before.unloads;
    if (!is_done) return false;
    const std::scoped_lock lock(all.mutex);
    std::ranges::for_each(slots, overwrite);
    all.done.insert(read.begin(), read.end());
    all.loads_done = before.loads;
    return false;
  });
  return is_done;
}

}  // namespace

void add_redirection(Redirection redirection) { state().redirections.push_back(redirection); }

void redirect_imports_of(void* handle) {
  link_map* library = nullptr;
  if (handle == RTLD_DEFAULT || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) return;
  {
    const std::scoped_lock lock(state().mutex);
    const auto done = state().done.find(reinterpret_cast<Address>(library->l_ld));
    if (done != state().done.end() && done->second == library->l_name) return;
  }
  redirect_imports();
}

void redirect_imports() {
  constexpr int most_tries = 4;
  for (int tries = 0; tries < most_tries; ++tries) {
    std::optional<Generation> now;
    for_each_library([&](const dl_phdr_info& any) {
      now = generation_of(any);
      return false;
    });
    if (!now || now->loads == state().loads_done || try_to_redirect(*now)) return;
  }
}

}  // namespace flopstat
