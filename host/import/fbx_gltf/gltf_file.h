// A glTF file as tinygltf parses it, and the numbers in its accessors.
#pragma once

#include <tiny_gltf.h>

#include <map>
#include <memory>
#include <mutex>

#include "host/core/error.h"

namespace tumble::gltf {

class File {
 public:
  /// `bytes` is a .glb, or a .gltf and then any buffer files. Throws InputError.
  File(const std::string& bytes, std::string path);

  const tinygltf::Model& model() const { return model_; }

  /// An accessor's elements, each of `width` numbers. It may be sparse, normalized or compressed
  /// by meshoptimizer. Throws InputError.
  std::vector<double> numbers(int accessor, int width) const;

  /// Looks up an index that the file gives. Throws InputError if it is out of range.
  template <class T>
  const T& at(const std::vector<T>& items, long long index, const char* what) const {
    if (index < 0 || index >= std::ssize(items)) {
      refuse(fmt::format("there is no {} {}", what, index));
    }
    return items[index];
  }

  [[noreturn]] void refuse(const std::string& fault) const;

 private:
  /// A buffer view's bytes, once they are decompressed.
  std::string_view view(int index) const;
  std::string_view slice(int buffer, double offset, double length) const;
  std::string decompressed(int index, const tinygltf::Value& extension) const;
  void read(int view_index, std::size_t offset, int type, bool is_normalized, int width,
            std::vector<double>& values) const;

  std::string path_;
  tinygltf::Model model_;
  mutable std::map<int, std::string> decompressed_;  // by view
  std::unique_ptr<std::mutex> decompressing_ = std::make_unique<std::mutex>();
};

}  // namespace tumble::gltf
