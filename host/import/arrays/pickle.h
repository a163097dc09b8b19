// Reads Python's pickles as data. Nothing that a pickle names is imported or called.
#pragma once

#include "host/import/arrays/datum.h"

namespace tumble::arrays {

/// Returns the bytes of a PyTorch storage, which lie outside the pickle, by their key.
using ReadStorage = std::function<std::string_view(std::string_view key)>;

/// Reads protocols 0 to 5, with the arrays of NumPy, PyTorch and joblib. The values refer to
/// `bytes`, which must last as long as the heap. Throws ContentError.
Datum* unpickle(std::string_view bytes, Heap& heap, const ReadStorage& storage = nullptr);

/// A position in a pickle's bytes.
class PickleStream {
 public:
  explicit PickleStream(std::string_view bytes) : bytes_(bytes) {}

  std::string_view take(std::uint64_t count);
  /// An unsigned little-endian number.
  std::uint64_t integer(int bytes);
  std::string_view line();
  std::string_view rest() const { return bytes_.substr(at_); }

  [[noreturn]] void fail() const;

 private:
  std::string_view bytes_;
  std::size_t at_ = 0;
};

/// Reads one of several pickles that follow one another. `depth` counts the pickles around it.
Datum* unpickle_next(PickleStream& stream, Heap& heap, const ReadStorage& storage, int depth);

}  // namespace tumble::arrays
