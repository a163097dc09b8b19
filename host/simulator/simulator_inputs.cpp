// The Simulator's targets, torques and forces. An array that is on the GPU is checked and used
// there.
#include "host/core/error.h"
#include "host/simulator/simulator.h"

namespace tumble {
namespace {

void require_motors(const Job& job) {
  if (job.step_settings().drive != kernel::Drive::kPowered) {
    throw InputError("no body of the preset {} is powered; choose one with motors", job.preset);
  }
}

}  // namespace

void Simulator::check(const Argument& argument, Indices characters) const {
  const auto& [name, input, width, bodies, first_body] = argument;
  const int items = static_cast<int>(characters.size()) * bodies;
  if (input.values.empty()) {
    return;
  }
  if (std::ssize(input.values) != std::int64_t{items} * width) {
    throw InputError("{} has {} numbers; give {} for each character", name, input.values.size(),
                     width * bodies);
  }
  kernel::GivenArray array{input.values.data(), width, bodies};
  std::vector<float> copy;
  if (input.is_on_gpu) {
    if (stepper_->is_valid(array, static_cast<int>(characters.size()))) {
      return;
    }
    copy.resize(input.values.size());
    copy_to_host(array.values, 4 * std::ssize(copy), copy.data());
    array.values = copy.data();
  }
  for (int item = 0; item < items; ++item) {
    if (array.is_valid(item)) {
      continue;
    }
    const std::string place = fmt::format("body {} of character {}", first_body + item % bodies,
                                          characters[item / bodies]);
    if (array.is_in_range(item)) {
      throw InputError("the {} of {} is zero; give a quaternion, w x y z", name, place);
    }
    const float* wrong = std::find_if(array.at(item), array.at(item + 1), [](float value) {
      return !(std::abs(value) < kernel::kLargestGiven);
    });
    throw InputError("{} has {} for {}; give numbers under {:g}", name, *wrong, place,
                     kernel::kLargestGiven);
  }
}

/// An argument that must be copied to the device stays there until `slot` is next used.
kernel::GivenArray Simulator::on_device(const Argument& argument, int slot) {
  const std::span<const float> values = argument.input.values;
  kernel::GivenArray array{values.empty() ? nullptr : values.data(), argument.width,
                           argument.bodies};
  if (gpu() >= 0 && !argument.input.is_on_gpu && !values.empty()) {
    Array& staged = staged_[slot];
    if (!staged.memory) {
      staged = make_array(std::int64_t{4} * rig_->bodies);
    }
    write({staged.memory, std::ssize(values)}, first_indices(1), values.data());
    array.values = static_cast<const float*>(staged.memory.get());
  }
  return array;
}

/// Sets each body's two groups, as kernels/data/action_layout.h has them, in one of the arrays.
/// `pad` goes before a vector of `second`.
void Simulator::give(int array, Indices characters, const Argument& first, const Argument& second,
                     float pad) {
  check(characters);
  check(first, characters);
  check(second, characters);
  if (characters.empty()) {
    return;
  }
  const bool is_all = std::ssize(characters) == size_ && std::ranges::is_sorted(characters);
  kernel::GivenRows rows{on_device(first, 0), on_device(second, 1), floats(array),
                         is_all ? nullptr : characters.data()};
  rows.second.pad = pad;
  stepper_->give(rows, static_cast<int>(characters.size()));
}

void Simulator::set_motor_targets(Indices characters, const Input& quats,
                                  const Input& angular_velocities) {
  require_motors(job_);
  give(kActions, characters, {"target", quats, 4, rig_->bodies},
       {"velocity", angular_velocities, 3, rig_->bodies});
  settings_.features.actions = true;
}

void Simulator::set_motor_torques(Indices characters, const Input& torques, bool is_in_world) {
  require_motors(job_);
  give(kActions, characters, {"target", {}, 4, rig_->bodies}, {"torque", torques, 3, rig_->bodies},
       is_in_world ? kernel::kInWorldAxes : kernel::kInParentAxes);
  settings_.features.actions = settings_.features.torques = true;
}

void Simulator::set_forces(Indices characters, const Input& forces, const Input& torques) {
  if (settings_.drive == kernel::Drive::kKeyframed) {
    throw InputError("no force can move a keyframed character; choose another preset");
  }
  give(kForces, characters, {"torque", torques, 3, rig_->bodies},
       {"force", forces, 3, rig_->bodies});
  settings_.features.given_forces = true;
}

}  // namespace tumble
