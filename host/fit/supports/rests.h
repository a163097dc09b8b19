// Where a person's feet, hands, seat, back and knees stay still, and what the motion needs of them.
#pragma once

#include "host/model/humanoid.h"
#include "host/model/scene.h"

namespace tumble::supports {

inline constexpr double kRate = 30;  // Hz, at which a motion is sampled

/// In the order in which they are asked to explain a motion.
/// A foot that is far from level is on its toes.
enum Part { kFoot, kSeat, kBack, kKnee, kHand, kToes };
inline constexpr const char* kPartNames[] = {"foot", "seat", "back", "knee", "hand", "foot"};

/// In m. Captures often put a hand that is flat on the floor this far above it.
inline constexpr double kHandReach = 0.2;

inline bool is_hand(int body) {
  return body == humanoid::kLeftHand || body == humanoid::kRightHand;
}

struct Rest {
  Part part;
  int body;
  int first, end;              // samples
  std::vector<Vector> points;  // under the part, with the lowest first

  const Vector& place() const { return points[0]; }
};

/// A humanoid's motion, sampled at `kRate`. Poses are made on demand, and only recent ones are
/// kept, so the ragdoll and the motion must not change while this is in use.
class Samples {
 public:
  Samples(const Ragdoll& human, const Trajectory& motion);

  int count() const { return count_; }
  /// The reference holds until the next call.
  const Pose& pose(int sample) const;
  Vector position(int sample, int body) const { return pose(sample)[body].position; }

  const Ragdoll& ragdoll;
  std::vector<FloorPoint> points;

 private:
  const Trajectory& motion_;
  int count_;
  mutable std::vector<std::pair<int, Pose>> kept_;  // each with its sample's number
};

/// In order of their start.
std::vector<Rest> find_rests(const Samples& samples);

/// How much of the force that a motion needs cannot come from the contacts that are known so far.
///
/// The needed force and moment give a line of action. Forces at the contacts can make them only if
/// that line passes among the contacts, as a centre of pressure lies within the base of support.
class Shortfall {
 public:
  /// The first contacts are the points within `reach` of the floor or of a known support.
  Shortfall(const Samples& samples, const Scene& scene, double reach);

  /// In body weights times metres.
  double at(int sample) const;
  /// By how much a support under a rest would lower that, integrated over seconds.
  double gain(const Rest& rest) const;
  /// The share of a rest in which the body has no other contact.
  double share_alone(const Rest& rest) const;
  void add(const Rest& rest);

 private:
  struct Need {
    Vector centre, force;  // the centre of mass, and the force in weights
    Vector aim;            // where the line of action passes the centre's height, from the centre
    std::vector<Vector> contacts = {};  // dropped once the need is met
    bool has_contact = false, is_met = false;

    void add(const std::vector<Vector>& more);
  };

  static double shortfall(const Need& need, const std::vector<Vector>& more);

  std::vector<Need> needs_;
};

}  // namespace tumble::supports
