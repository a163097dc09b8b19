#include "host/analysis/ground_loads.h"

#include <algorithm>
#include <cmath>

#include "host/analysis/contacts.h"
#include "host/analysis/load_sharing.h"
#include "host/analysis/needed_loads.h"

namespace tumble {

std::vector<PointLoad> GroundLoads::at(double time) const {
  const double place = std::clamp(time / kInterval, 0.0, static_cast<double>(keys.size() - 1));
  const std::size_t first = std::min(static_cast<std::size_t>(place), keys.size() - 2);
  std::vector<PointLoad> loads;
  for (const std::size_t key : {first, first + 1}) {
    for (const PointLoad& load : keys[key]) {
      loads.push_back(
          {load.point, load.force * (1 - std::abs(place - static_cast<double>(key))), load.level});
    }
  }
  return loads;
}

GroundLoads estimate_ground_loads(const Ragdoll& ragdoll, const Trajectory& motion,
                                  const Scene& scene) {
  using namespace thresholds;
  static_assert(GroundLoads::kInterval == 1 / kFineRate);
  const SampledMotion sampled(ragdoll, motion, kFineRate);
  const std::vector<Wrench> needed = needed_loads(sampled, kSharpLoads);
  const ContactDetector detector(sampled, scene);
  GroundLoads loads;
  loads.keys.resize(sampled.count());
  std::vector<std::vector<double>> surfaces(sampled.count());  // under each sample's contacts
  const auto make = [&](int k) {
    const Vector centre = centre_of_mass(ragdoll, sampled.pose(k));
    LoadSample sample{needed[k]};
    surfaces[k].clear();
    for (const Contact& contact : detector.at(k)) {
      sample.contacts.push_back({contact.point, sampled.points()[contact.point].body,
                                 contact.place - centre, contact.normal,
                                 kContactWeight / std::pow(contact.belief(), 2)});
      surfaces[k].push_back(contact.surface);
    }
    return sample;
  };
  share_loads(sampled.count(), kLikeliestLoads, make, [&](int k, const LoadSample& sample) {
    for (std::size_t c = 0; c < sample.contacts.size(); ++c) {
      if (const LoadContact& contact = sample.contacts[c]; contact.force.z() > 0) {
        loads.keys[k].push_back({contact.point, contact.force, surfaces[k][c]});
      }
    }
  });
  // The motion may end between two keys.
  loads.keys.push_back(loads.keys.back());
  return loads;
}

}  // namespace tumble
