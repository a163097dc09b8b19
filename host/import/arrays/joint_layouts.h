// The orders in which well-known datasets and models list their joints.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace tumble {

struct JointLayout {
  const char* key;  // as `clip.joints` names it
  const char* title;
  double usual_rate;
  std::vector<std::string> names;
};

/// Several layouts may share a key, and differ in their number of joints.
std::span<const JointLayout> joint_layouts();

}  // namespace tumble
