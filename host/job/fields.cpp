#include "host/job/fields.h"

#include <algorithm>

namespace tumble {

const std::array<Field, 11> kFields = {{
    {"body_pos", kernel::kBodyPos, "m", "The body's origin, which is its joint to its parent."},
    {"body_quat", kernel::kBodyQuat, "1", "w x y z; turns the body's axes into the world's."},
    {"body_vel", kernel::kBodyVel, "m/s", "Velocity of the body's origin, in world axes."},
    {"body_ang_vel", kernel::kBodyAngVel, "rad/s", "Angular velocity, in world axes."},
    {"motor_torque", kernel::kMotorTorque, "N m",
     "The motor's torque on the body from its parent, in world axes; mean since the frame before."},
    {"ground_force", kernel::kGroundForce, "N",
     "Force from the floor, in world axes; mean since the frame before."},
    {"ground_torque", kernel::kGroundTorque, "N m",
     "Torque from the floor about the body's origin, in world axes; mean since the frame before."},
    {"push_force", std::nullopt, "N",
     "Force from the job's events, in world axes; mean since the frame before."},
    {"push_torque", std::nullopt, "N m",
     "Torque from the job's events about the body's origin, in world axes; mean since the frame "
     "before."},
    {"assist_force", kernel::kAssistForce, "N",
     "Force of all outside help, in world axes; mean since the frame before."},
    {"assist_torque", kernel::kAssistTorque, "N m",
     "Torque of all outside help about the body's origin, in world axes; mean since the frame "
     "before."},
}};

std::vector<std::string> field_names() {
  std::vector<std::string> names;
  std::ranges::transform(kFields, std::back_inserter(names), &Field::name);
  return names;
}

std::vector<Field> find_fields(const std::vector<std::string>& names) {
  std::vector<Field> fields;
  std::ranges::copy_if(kFields, std::back_inserter(fields), [&](const Field& field) {
    return std::ranges::find(names, field.name) != names.end();
  });
  return fields;
}

}  // namespace tumble
