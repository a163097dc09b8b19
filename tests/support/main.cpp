#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // Properties are seeded and quick, unless the environment asks for another search.
  setenv("RC_PARAMS", "seed=1 max_success=100", 0);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
