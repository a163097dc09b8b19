// The values in a NumPy file or a pickle, as plain data.
#pragma once

#include <deque>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>

#include "host/import/arrays/array.h"

namespace tumble::arrays {

/// The most values, such as numbers, lists and arrays, in one file.
inline constexpr std::size_t kMaxValues = 2'000'000;

struct Datum {
  /// An instance of any class is a kDict of its attributes, with the class's name in `text`.
  enum Kind { kNone, kNumber, kText, kArray, kList, kDict };

  Kind kind = kNone;
  double number = 0;
  std::string_view text = {};
  const Array* array = nullptr;
  std::vector<Datum*> items = {};  // a list's items, or a dict's keys and values by turns
  /// If set, this stands for a member of an archive, and reads it when it is first needed.
  const std::function<Datum*()>* load = nullptr;

  const Datum& loaded() const { return load != nullptr ? *(*load)() : *this; }

  /// A dict's value for a key, or null. A value of None counts as absent.
  const Datum* find(std::string_view key) const;
  /// The first of the keys that a dict has, or an empty text.
  std::string_view first_key(std::initializer_list<std::string_view> keys) const;

  /// An array, or a number or nested lists of numbers as one.
  std::optional<Array> as_array() const;
  /// A text, or the texts in a list or an array.
  std::vector<std::string> as_texts() const;
};

/// Owns a file's values, which may refer to one another in circles.
class Heap {
 public:
  /// Counts values that are about to be made or copied. Throws ContentError past kMaxValues.
  void charge(std::size_t count);
  Datum* add(Datum datum);
  Datum* add(Array array);
  /// `load` is called at most once.
  Datum* add_lazily(std::function<Datum*()> load);
  /// Throws ContentError once the texts that are kept reach 2 GiB.
  std::string_view keep(std::string bytes);
  /// Whether to read the file afresh for its next motion: it has passed one of those two limits, or
  /// the members that were unpacked since `mark_needed` take several times what any motion needs.
  bool is_full() const;
  /// Notes that every motion needs all that is kept so far.
  void mark_needed() { needed_bytes_ = text_bytes_; }

  /// Whatever is read from the file on demand is read under this lock.
  std::unique_lock<std::recursive_mutex> lock() const { return std::unique_lock(mutex_); }

 private:
  mutable std::recursive_mutex mutex_;
  std::deque<Datum> values_;
  std::deque<Array> arrays_;
  std::deque<std::function<Datum*()>> loaders_;
  std::deque<std::string> texts_;
  std::size_t value_count_ = 0, text_bytes_ = 0;
  std::size_t needed_bytes_ = 0;  // as marked, or the largest text
};

}  // namespace tumble::arrays
