// A Simulator's state as it is stored: arrays by name, which outlast changes to a tile's layout.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "kernels/data/topology.h"

namespace tumble {

/// Each array is [character][item][number], in 32-bit words.
using NamedArrays = std::map<std::string, std::vector<float>>;

/// Where a named array lies among one character's words.
struct WordRun {
  std::string name;
  int first, items, stride, width;
};

struct WordLayout {
  int words;  // for each character
  std::vector<WordRun> runs;
};

/// All that changes in a tile. The rest follows from the job, the clip and the episode's number.
WordLayout tile_layout(const kernel::RigSize& rig);
WordLayout result_layout();

/// The same for a state of version 1, which held raw words. Its tiles give no memory of contacts.
WordLayout version_1_tile_layout(const kernel::RigSize& rig);
WordLayout version_1_result_layout();

void add_named(const WordLayout& layout, std::span<const float> words, NamedArrays& to);

/// Overwrites the words that the arrays have. Returns false if one of them is of the wrong size.
bool put_named(const WordLayout& layout, const NamedArrays& arrays, std::span<float> words);

}  // namespace tumble
