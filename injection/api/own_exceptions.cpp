// An unwinder that was built for a glibc before 2.35 finds each frame's library with dl_iterate_phdr, and so
// could wait for ever: see LibraryWalk. Our exceptions pass only our frames, so it is first shown this
// library.
#include <link.h>

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming): the linker's names
extern "C" {
[[gnu::visibility("hidden")]] extern const ElfW(Ehdr) __ehdr_start;
decltype(dl_iterate_phdr) __real_dl_iterate_phdr;

int __wrap_dl_iterate_phdr(int (*visit)(dl_phdr_info*, std::size_t, void*), void* argument) {
  dl_phdr_info ours{};
  ours.dlpi_addr = reinterpret_cast<ElfW(Addr)>(&__ehdr_start);
  ours.dlpi_name = "";
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  ours.dlpi_phdr = reinterpret_cast<const ElfW(Phdr)*>(ours.dlpi_addr + __ehdr_start.e_phoff);
  ours.dlpi_phnum = __ehdr_start.e_phnum;
  // Without the later fields, the unwinder leaves its cache alone, which the loader's lock guards.
  const int result = visit(&ours, offsetof(dl_phdr_info, dlpi_adds), argument);
  return result != 0 ? result : __real_dl_iterate_phdr(visit, argument);
}
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming)
