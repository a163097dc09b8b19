#include "host/dataset/choice.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>

#include "host/core/error.h"
#include "host/core/hash.h"
#include "host/core/text.h"
#include "host/dataset/array_names.h"
#include "kernels/data/batch.h"

namespace tumble {

std::vector<std::int64_t> chosen_episodes(const Dataset& data, const EpisodeChoice& choice) {
  std::vector<std::int64_t> all;
  std::vector<bool> is_taken(data.episodes());
  const auto take = [&](std::int64_t first, std::int64_t last) {
    data.locate(first);
    data.locate(last);
    for (std::int64_t episode = first; episode <= last; ++episode) {
      if (!is_taken[episode]) {
        is_taken[episode] = true;
        all.push_back(episode);
      }
    }
  };
  for (const std::string& text : choice.numbers) {
    if (text == "all") {
      take(0, data.episodes() - 1);
      continue;
    }
    const char* end = text.data() + text.size();
    std::int64_t first = -1;
    const char* rest = std::from_chars(text.data(), end, first).ptr;
    std::int64_t last = first;
    if (rest != end && *rest == '-') {
      last = -1;
      rest = std::from_chars(rest + 1, end, last).ptr;
    }
    if (rest != end || first < 0 || last < first) {
      throw InputError("--episode {}: write a number from 0, a range such as 0-9, or all",
                       excerpt(text));
    }
    take(first, last);
  }
  for (const std::int64_t id : choice.ids) {
    const std::int64_t episode = data.find_id(id);
    take(episode, episode);
  }
  return all;
}

std::vector<std::int64_t> sample_episodes(const Dataset& data, std::int64_t wanted) {
  using enum kernel::Status;
  const std::vector<kernel::Status> status = data.statuses();
  const std::vector<double> error = data.column<double>(array_names::kEpisodeTrackingError, -1);
  std::vector<std::int64_t> order(status.size());
  std::iota(order.begin(), order.end(), 0);
  if (wanted >= std::ssize(order)) {
    return order;
  }
  std::set<std::int64_t> taken;
  // Takes the episodes of highest positive `badness`, until `until` have been taken in all.
  const auto take_worst = [&](std::int64_t until, const auto& badness) {
    std::ranges::partial_sort(order, order.begin() + wanted, std::greater(),
                              [&](std::int64_t e) { return std::pair(badness(e), -e); });
    for (auto e = order.begin(); std::ssize(taken) < until && badness(*e) > 0; ++e) {
      taken.insert(*e);
    }
  };
  take_worst((wanted + 7) / 8,
             [&](std::int64_t e) { return status[e] != kWhole && status[e] != kLost ? 1 : 0; });
  take_worst((wanted + 3) / 4,
             [&](std::int64_t e) { return status[e] != kWhole ? 2 + error[e] : 0; });
  take_worst(std::min((wanted + 1) / 2, std::ssize(taken) + (wanted + 3) / 4),
             [&](std::int64_t e) { return error[e]; });

  // One from each equal slice of the dataset, at a random place so as not to alias with the clips.
  const std::int64_t rest = wanted - std::ssize(taken);
  for (std::int64_t i = 0; i < rest; ++i) {
    const std::int64_t first = i * data.episodes() / rest;
    const auto width = static_cast<std::uint64_t>((i + 1) * data.episodes() / rest - first);
    std::int64_t episode =
        first + static_cast<std::int64_t>(i == 0 ? 0 : hash64(std::to_string(i)) % width);
    while (!taken.insert(episode).second) {
      episode = (episode + 1) % data.episodes();
    }
  }
  return {taken.begin(), taken.end()};
}

}  // namespace tumble
