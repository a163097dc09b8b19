// Which of a dataset's episodes to export or to show.
#pragma once

#include "host/dataset/dataset.h"

namespace tumble {

struct EpisodeChoice {
  std::vector<std::string> numbers;  // each "all", a number, or a range such as "0-9"
  std::vector<std::int64_t> ids;

  bool empty() const { return numbers.empty() && ids.empty(); }
};

/// The chosen episodes, each once, in the order given. Throws InputError.
std::vector<std::int64_t> chosen_episodes(const Dataset& data, const EpisodeChoice& choice);

/// Up to `wanted` episodes, in order. Up to half are the worst: those that failed or strayed
/// furthest from their clips. The rest are spread over the dataset.
std::vector<std::int64_t> sample_episodes(const Dataset& data, std::int64_t wanted);

}  // namespace tumble
