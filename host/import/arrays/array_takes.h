// Finds the motions in a file of arrays, by the keys and shapes that researchers' tools use.
#pragma once

#include "host/import/arrays/datum.h"

namespace tumble {

inline constexpr int kFeatureColumns = 263;  // HumanML3D's
inline constexpr int kBareSmplColumns = 69;  // PHUMA's

/// One motion. A file has several if it holds a batch of samples, or several people.
struct ArrayTake {
  enum Kind {
    kSmpl,      // `array` is the pose, or the body's part of it; the rest is in `dict`
    kBareSmpl,  // [rows, 69]
    kJoints,    // [rows, joints, 3]
    kFeatures,  // [rows, 263]
    kUnclear,   // [rows, a width that several kinds of motion have]
  };

  Kind kind;
  arrays::Array array;
  std::string name = {};                // its keys in the file, or its number in a batch
  std::string_view key = {};            // of `array` in `dict`
  const arrays::Datum* dict = nullptr;  // null for a bare array
  std::int64_t sample = -1;             // its index in a batch, or −1

  /// The first of the keys that `dict` has, or null.
  const arrays::Datum* find(std::initializer_list<std::string_view> keys) const;
  /// The rate that the file states, or zero.
  double stored_rate() const;
};

/// Throws ContentError past 4,096 takes.
std::vector<ArrayTake> find_takes(const arrays::Datum& root);

}  // namespace tumble
