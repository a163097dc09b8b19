// Each gives a whole file's bytes. docs/export.md describes them.
#pragma once

#include <cstdint>
#include <span>

#include "host/motion/animation.h"

namespace tumble {

/// A root's OFFSET is zero, and position channels replace OFFSET.
std::string to_bvh(const Animation& animation);

// These take metres with Y up, and bones whose names differ.
std::string to_glb(const Animation& animation, const Skin& skin);
std::string to_fbx(const Animation& animation, const Skin& skin);

/// Rows from the top, three bytes to a pixel.
std::string to_png(std::span<const std::uint8_t> pixels, int width, int height);

/// NumPy's archive of arrays. An empty shape is one value's.
class NpzWriter {
 public:
  using Shape = std::vector<std::size_t>;

  void add(const std::string& name, const Shape& shape, const std::vector<float>& values);
  void add(const std::string& name, const Shape& shape, const std::vector<double>& values);
  void add(const std::string& name, const Shape& shape, const std::vector<std::int64_t>& values);
  void add(const std::string& name, const Shape& shape, const std::vector<std::string>& values);
  std::string finish() const;

 private:
  template <class T>
  void add_array(const std::string& name, const Shape& shape, const std::string& type,
                 std::span<const T> values);

  std::string entries_, directory_;
  std::uint16_t count_ = 0;
};

}  // namespace tumble
