// How much of the force that a motion needs cannot come from the contacts that are known so far.
//
// The needed force and moment give a line of action. Forces at the contacts can make them only if
// that line passes among the contacts, as a centre of pressure lies within the base of support.
// This test is far quicker than sharing the loads, so it can be tried for every static contact.
#pragma once

#include "host/analysis/static_contacts.h"
#include "host/model/scene.h"

namespace tumble {

class SupportDeficit {
 public:
  /// The first contacts are a humanoid's points within `reach` of the floor or of a known support.
  SupportDeficit(const SampledMotion& motion, const Scene& scene, double reach);

  /// In body weights times metres.
  double at(int sample) const;
  /// By how much a support under a contact would lower that, integrated over seconds.
  double gain(const StaticContact& contact) const;
  /// The share of a contact's time in which the body has no other.
  double share_alone(const StaticContact& contact) const;
  void add(const StaticContact& contact);

 private:
  struct Need {
    Vector centre, force;  // the centre of mass, and the force in weights
    Vector aim;            // where the line of action passes the centre's height, from the centre
    std::vector<Vector> contacts = {};  // dropped once the need is met
    bool has_contact = false, is_met = false;

    void add(const std::vector<Vector>& more);
  };

  static double deficit(const Need& need, const std::vector<Vector>& more);

  double rate_;
  std::vector<Need> needs_;
};

}  // namespace tumble
