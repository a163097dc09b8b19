#include "host/feedback/plan_rows.h"

#include <algorithm>

#include "host/episode/instance.h"
#include "host/sim/record.h"
#include "kernels/data/character.h"

namespace tumble {

PlanRows::PlanRows(const Job& job, const kernel::cpu::InstructionSet& set, Episode planned)
    : job_(job),
      planned_(std::move(planned)),
      batch_(make_batch(job, std::span(&planned_, 1))),
      tile_(view(), set, 0) {
  const kernel::WorldModel<float>& world =
      *kernel::view_record(*batch_.topology, batch_.records.data()).world;
  scale_ = to_float(std::sqrt(world.mass / world.inertia) * kernel::kHumanGyration * world.size);
}

const CharacterInstance& PlanRows::character() const { return planned_.instance->character(); }

kernel::Batch PlanRows::view() {
  kernel::Batch batch = batch_.view();
  batch.results = &result_;
  return batch;
}

Rotation PlanRows::target(int frames, int body) const {
  const int row = std::clamp(frames, 1, planned_.frames) - 1;
  const float* action =
      planned_.actions->data() +
      (std::int64_t{row} * batch_.topology->bodies + body) * kernel::ActionLayout::kWidth;
  Rotation quat(action[0], action[1], action[2], action[3]);
  if (frames == 0) {
    const float* omega = action + kernel::ActionLayout::kVector;
    quat = from_rotation_vector(Vector(omega[0], omega[1], omega[2]) / -job_.fps) * quat;
  }
  return body == 0 ? character().heading.conjugate() * quat : quat;
}

void PlanRows::add_row(const kernel::PolicyLayout& layout, std::vector<float>& rows) {
  rows.resize(rows.size() + layout.row);
  float* out = &*(rows.end() - layout.row);
  const auto put = [&](double first, const Vector& rest) {
    for (const double number : {first, rest.x(), rest.y(), rest.z()}) {
      *out++ = to_float(number);
    }
  };
  const Ragdoll& ragdoll = character().ragdoll;
  const Rotation back = character().heading.conjugate();
  const auto turned = [&](const kernel::Vec3<float>& v) { return back * Vector(v.x, v.y, v.z); };
  const double per_metre = scale_ / character().size;
  const std::vector<kernel::BodyState<float>> bodies = tile_.bodies(*batch_.topology);
  for (std::size_t b = 0; b < bodies.size(); ++b) {
    const kernel::BodyState<float>& body = bodies[b];
    const Rotation quat = back * Rotation(body.quat.w, body.quat.v.x, body.quat.v.y, body.quat.v.z);
    put(body.angle, turned(body.pos) * per_metre);
    put(body.rate, turned(body.vel) * per_metre);
    put(quat.w(), quat.vec());
    put(ragdoll.bodies[b].mass / ragdoll.mass(), turned(body.angular_velocity));
  }
  const int period = job_.frames_per_period();
  for (int frames = frame_; frames <= frame_ + period; ++frames) {
    for (int b = 0; b < std::ssize(bodies); ++b) {
      const Rotation quat = target(frames, b);
      put(quat.w(), quat.vec());
    }
  }
  tile_.run(view(), period);
  frame_ += period;
}

}  // namespace tumble
