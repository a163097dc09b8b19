#include "host/fit/supports/swept_space.h"

#include <algorithm>

#include "host/model/humanoid.h"

namespace tumble::supports {
namespace {

// Lengths are in metres.
constexpr double kSphereSpacing = 0.06;
constexpr double kSweep = 0.03;      // a sphere that moves further between samples is sweeping
constexpr double kLeastRoom = 1e-3;  // from an outline to any sphere's centre
constexpr double kRoundingSlack = 1e-6;
constexpr std::size_t kRunSpheres = 16;

/// One sphere of the body, and the places that it has had.
struct SphereTrack {
  int body;
  Vector own;
  double radius;
  Vector last = Vector::Zero();
  std::vector<Sphere> run = {};
};

std::vector<SphereTrack> sphere_tracks(const Ragdoll& ragdoll) {
  std::vector<SphereTrack> tracks;
  for (const Shape& shape : ragdoll.shapes) {
    const Shape capsule = as_capsule(shape);
    const int gaps = 1 + static_cast<int>(2 * capsule.size[1] / kSphereSpacing);
    for (int i = 0; i <= gaps; ++i) {
      const Vector along(0, 0, capsule.size[1] * (2.0 * i / gaps - 1));
      tracks.push_back({shape.body, capsule.position + capsule.rotation * along, capsule.size[0]});
    }
  }
  return tracks;
}

}  // namespace

SphereSet::SphereSet(std::vector<Sphere> spheres) : spheres_(std::move(spheres)) {
  std::vector<Box> boxes((spheres_.size() + kRunSpheres - 1) / kRunSpheres);
  for (std::size_t r = 0; r < boxes.size(); ++r) {
    for (const Sphere& sphere : run(r)) {
      const Vector half = Vector::Constant(sphere.radius + kRoundingSlack);
      boxes[r].extend(Box(sphere.centre - half, sphere.centre + half));
    }
  }
  runs_ = BoxTree(boxes);
}

std::span<const Sphere> SphereSet::run(std::size_t index) const {
  const std::span contact = std::span(spheres_).subspan(index * kRunSpheres);
  const std::size_t count = std::min(kRunSpheres, contact.size());
  spheres_read_ += count;
  return contact.first(count);
}

std::vector<Sphere> SphereSet::near(const Placement& top, const Rectangle& outline, double reach,
                                    double depth) const {
  const Matrix to_local = top.rotation.conjugate().toRotationMatrix();
  const auto may_be_near = [&](const Box& box) {
    const Box local = seen_from(top, to_local, box);
    return local.min().z() < -depth &&
           outline.squaredExteriorDistance(footprint(local)) <= reach * reach;
  };
  std::vector<Sphere> found;
  runs_.for_each(may_be_near, [&](int r) {
    for (const auto& [centre, radius, is_hand, is_sweeping] : run(r)) {
      const Vector at = to_local * (centre - top.position);
      if (at.z() - radius < -depth &&
          outline.squaredExteriorDistance(at.head<2>()) < (reach + radius) * (reach + radius)) {
        found.push_back({at, radius, is_hand, is_sweeping});
      }
    }
  });
  return found;
}

bool SphereSet::is_clear(const Rectangle& outline, double gap) const {
  const auto may_block = [&, reach = std::max(gap, kLeastRoom)](const Box& box) {
    return outline.squaredExteriorDistance(footprint(box)) <= reach * reach;
  };
  const auto blocks = [&](const Sphere& sphere) {
    const double room = std::max(sphere.radius + gap, kLeastRoom);
    return outline.squaredExteriorDistance(sphere.centre.head<2>()) < room * room;
  };
  return !runs_.any_of(may_block, [&](int r) { return std::ranges::any_of(run(r), blocks); });
}

SphereSet swept_space(const SampledMotion& samples) {
  std::vector<SphereTrack> tracks = sphere_tracks(samples.ragdoll());
  std::vector<Sphere> spheres;
  const auto end_run = [&](SphereTrack& track) {
    spheres.insert(spheres.end(), track.run.begin(), track.run.end());
    track.run.clear();
  };
  for (int k = 0; k < samples.count(); ++k) {
    const Pose& pose = samples.pose(k);
    for (SphereTrack& track : tracks) {
      const Vector centre = pose[track.body].position + pose[track.body].rotation * track.own;
      const Vector step = k == 0 ? Vector::Zero() : Vector(centre - track.last);
      if (k == 0 || step.norm() > kSweep / 2) {
        track.last = centre;
        track.run.push_back(
            {centre, track.radius, humanoid::is_hand(track.body), step.head<2>().norm() > kSweep});
      }
      if (track.run.size() == kRunSpheres) {
        end_run(track);
      }
    }
  }
  std::ranges::for_each(tracks, end_run);
  return SphereSet(std::move(spheres));
}

Box seen_from(const Placement& top, const Matrix& to_local, const Box& box) {
  const Vector centre = to_local * (box.center() - top.position);
  const Vector half = to_local.cwiseAbs() * box.sizes() / 2 + Vector::Constant(kRoundingSlack);
  return {centre - half, centre + half};
}

}  // namespace tumble::supports
