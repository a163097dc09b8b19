// A batch in a file, so that a program with no HDF5 or Eigen can step real characters. It is raw
// memory, and is read only by a program built from the same source.
#pragma once

#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/search/search.h"

namespace tumble::bench {

struct Scene {
  std::vector<kernel::Topology> topology;      // one
  std::vector<kernel::StepSettings> settings;  // one
  std::vector<kernel::EpisodeSpec> specs;
  std::vector<float> records, references;
  std::vector<kernel::RampInterval> intervals;
  std::vector<kernel::ParameterRamp> ramps;
  std::vector<kernel::SearchSettings> search;  // one if the scene is to be planned
  std::vector<float> actions;
  std::vector<kernel::GuideEntry> guide;

  template <class Visit>
  void for_each_array(const Visit& visit) {
    visit(topology);
    visit(settings);
    visit(specs);
    visit(records);
    visit(references);
    visit(intervals);
    visit(ramps);
    visit(search);
    visit(actions);
    visit(guide);
  }

  kernel::Batch view() const {
    kernel::Batch batch{.rig = topology.data(),
                        .settings = settings.at(0),
                        .episodes = static_cast<int>(specs.size()),
                        .records = records.data(),
                        .specs = specs.data(),
                        .references = references.data(),
                        .intervals = intervals.empty() ? nullptr : intervals.data(),
                        .ramps = ramps.data(),
                        .actions = actions.data()};
    if (!guide.empty()) {
      batch.guide = guide.data();
    }
    return batch;
  }
};

inline void save_scene(Scene scene, const std::string& path) {
  std::ofstream out(path, std::ios::binary);
  scene.for_each_array([&](const auto& array) {
    const auto bytes = static_cast<std::streamsize>(array.size() * sizeof array[0]);
    out.write(reinterpret_cast<const char*>(&bytes), sizeof bytes);
    out.write(reinterpret_cast<const char*>(array.data()), bytes);
  });
  if (!out.flush()) {
    throw std::runtime_error(path + ": cannot write it");
  }
}

inline Scene load_scene(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  Scene scene;
  scene.for_each_array([&](auto& array) {
    std::streamsize bytes = 0;
    in.read(reinterpret_cast<char*>(&bytes), sizeof bytes);
    if (in && bytes >= 0 && bytes < std::streamsize{1} << 32 && bytes % sizeof array[0] == 0) {
      array.resize(bytes / sizeof array[0]);
      in.read(reinterpret_cast<char*>(array.data()), bytes);
    } else {
      in.setstate(std::ios::failbit);
    }
  });
  if (!in || scene.topology.size() != 1 || scene.specs.empty()) {
    throw std::runtime_error(path + ": this is not a scene; make it again with make_scene");
  }
  return scene;
}

}  // namespace tumble::bench
