#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <filesystem>
#include <random>

#include "host/core/error.h"
#include "host/motion/geometry.h"

namespace tumble::test {

inline const std::string kWalk = TUMBLE_ROOT "/datasets/walk.bvh";

/// Random values from a seed that RapidCheck chose.
class Random {
 public:
  Random() : engine_(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>())) {}

  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(engine_);
  }
  int below(int end) { return std::uniform_int_distribution(0, end - 1)(engine_); }
  Vector vector(double most) {
    return {between(-most, most), between(-most, most), between(-most, most)};
  }
  Rotation rotation() { return from_rotation_vector(vector(2)); }

 private:
  std::mt19937 engine_;
};

/// The message of the InputError that `work` throws.
template <class Work>
std::string refusal(const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(nothing was refused)";
}

inline testing::AssertionResult says(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos)
         << "looked for \"" << part << "\" in: " << text;
}

class TemporaryFolder {
 public:
  TemporaryFolder()
      : path_(std::filesystem::temp_directory_path() /
              fmt::format("tumble-test-{}", std::random_device()())) {
    std::filesystem::create_directory(path_);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string operator/(const std::string& name) const { return path_ / name; }
  long entries() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  std::filesystem::path path_;
};

}  // namespace tumble::test
