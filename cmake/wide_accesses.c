// A shortcut for AddressSanitizer's check of accesses wider than 16 bytes, such as a vector's.
//
// GCC sends those to a routine for ranges of any size, which takes a third of a sanitized run.
// The linker sends them here first. An access whose memory is all valid returns at once, and any
// other goes on to that routine, which judges and reports it.
#include <sanitizer/asan_interface.h>
#include <stdbool.h>
#include <stdint.h>

void __real___asan_loadN(uintptr_t address, size_t bytes);
void __real___asan_storeN(uintptr_t address, size_t bytes);

static size_t scale;
static size_t offset;
static bool is_mapped;

__attribute__((constructor)) static void find_shadow(void) {
  __asan_get_shadow_mapping(&scale, &offset);
  is_mapped = true;
}

/// ASan has a shadow byte for each few bytes of memory, which is zero if they are all valid.
static inline bool is_valid(uintptr_t address, size_t bytes) {
  if (!is_mapped || bytes == 0 || bytes > 256) {
    return false;
  }
  const uintptr_t last = ((address + bytes - 1) >> scale) + offset;
  uint8_t marks = 0;
  for (uintptr_t shadow = (address >> scale) + offset; shadow <= last; ++shadow) {
    marks |= *(const uint8_t*)shadow;
  }
  return marks == 0;
}

void __wrap___asan_loadN(uintptr_t address, size_t bytes) {
  if (!is_valid(address, bytes)) {
    __real___asan_loadN(address, bytes);
  }
}

void __wrap___asan_storeN(uintptr_t address, size_t bytes) {
  if (!is_valid(address, bytes)) {
    __real___asan_storeN(address, bytes);
  }
}
