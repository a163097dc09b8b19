#include "tumble/dataset.h"

#include "host/api/boundary.h"
#include "host/dataset/stored_episode.h"

namespace tumble::api {

struct Dataset::State {
  explicit State(const std::string& path) : data(path) {}

  tumble::Dataset data;
};

struct Episode::State {
  std::shared_ptr<const void> dataset;  // which `stored` points into
  StoredEpisode stored;

  /// The path of an array in a group. Throws InputError unless the episode has it.
  std::string require(const std::string& group, const std::string& name) const {
    std::string array = group + "/" + name;
    if (!stored.has(array) || stored.file().type(stored.path(array)) == ArrayType::kGroup ||
        stored.file().type(stored.path(array)) == ArrayType::kText) {
      throw tumble::InputError("{}: it has no numbers called \"{}\"; its {}/ has {}",
                               stored.file().path(), excerpt(name), group,
                               joined(stored.file().arrays(stored.path(group))));
    }
    return array;
  }
};

Dataset::Dataset(const std::string& path)
    : state_(guarded([&] { return std::make_shared<const State>(path); })) {}

std::int64_t Dataset::size() const { return state_->data.episodes(); }

std::string Dataset::job() const {
  return guarded([&] { return state_->data.job(); });
}

Episode Dataset::episode(std::int64_t index) const {
  return guarded([&] {
    return Episode(
        std::make_shared<const Episode::State>(Episode::State{state_, {state_->data, index}}));
  });
}

Episode::Episode(std::shared_ptr<const State> state) : state_(std::move(state)) {}

int Episode::length() const { return state_->stored.length(); }

double Episode::fps() const {
  return guarded([&] { return state_->stored.fps(); });
}

Status Episode::status() const {
  return guarded([&] { return static_cast<Status>(state_->stored.status()); });
}

std::string Episode::clip() const {
  return guarded([&] { return state_->stored.value<std::string>(array_names::kClipPath); });
}

std::vector<std::string> Episode::bodies() const {
  const StoredEpisode& stored = state_->stored;
  return guarded(
      [&] { return stored.file().read<std::string>(stored.path(array_names::kBodyName)); });
}

std::vector<std::string> Episode::fields() const {
  return guarded([&] { return state_->stored.file().arrays(state_->stored.path("frames")); });
}

Array Episode::frames(const std::string& field) const {
  return guarded([&] {
    const StoredEpisode& stored = state_->stored;
    const std::string array = state_->require("frames", field);
    const h5::Dims whole = stored.file().shape(stored.path(array));
    Array rows{{whole.begin(), whole.end()},
               stored.file().read_frames(stored.path(array), stored.rows_of(array))};
    rows.shape.at(0) = length();
    return rows;
  });
}

std::vector<double> Episode::column(const std::string& name) const {
  return guarded([&] { return state_->stored.read<double>(state_->require("episodes", name)); });
}

}  // namespace tumble::api
