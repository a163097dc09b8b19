// The shortcut in cmake/wide_accesses.c hides no bad access from AddressSanitizer.
#include <gtest/gtest.h>
#include <sanitizer/asan_interface.h>

#include <vector>

namespace {

/// Eight floats that are loaded and stored at once, at any float's address.
using WideVector = float __attribute__((vector_size(32), aligned(4), may_alias));

float load_wide(const float* from) {
  const WideVector values = *reinterpret_cast<const volatile WideVector*>(from);
  return values[7];
}

void store_wide(float* to) { *reinterpret_cast<volatile WideVector*>(to) = WideVector{}; }

TEST(Sanitizer, ReportsAWideAccessThatPassesEitherEnd) {
  std::vector<float> floats(15, 1);
  EXPECT_EQ(load_wide(floats.data() + 7), 1);
  EXPECT_DEATH(load_wide(floats.data() + 8), "READ of size 32");
  EXPECT_DEATH(store_wide(floats.data() + 8), "WRITE of size 32");
  EXPECT_DEATH(load_wide(floats.data() - 1), "READ of size 32");
}

TEST(Sanitizer, ReportsAWideAccessOverAHole) {
  std::vector<float> floats(8);
  ASAN_POISON_MEMORY_REGION(floats.data() + 2, 2 * sizeof(float));
  EXPECT_DEATH(load_wide(floats.data()), "READ of size 32");
  ASAN_UNPOISON_MEMORY_REGION(floats.data() + 2, 2 * sizeof(float));
}

}  // namespace
