#include "tumble/simulator.h"

#include <numeric>

#include "host/api/boundary.h"
#include "host/job/fields.h"
#include "host/library/simulator_job.h"

namespace tumble::api {

struct Simulator::State {
  State(const Request& request, std::int64_t characters)
      : State(prepare_simulator(to_run_request(request, false), characters, listener_of(request))) {
  }
  explicit State(SimulatorSetup setup)
      : inner(std::move(setup.job), std::move(setup.sources), setup.options), all(inner.size()) {
    std::iota(all.begin(), all.end(), 0);
  }

  Characters or_all(Characters named) const { return named.empty() ? Characters(all) : named; }

  tumble::Simulator inner;
  std::vector<std::int64_t> all;
};

Simulator::Simulator(const Request& request, std::int64_t characters)
    : state_(guarded([&] { return std::make_unique<State>(request, characters); })) {}
Simulator::Simulator(Simulator&&) noexcept = default;
Simulator& Simulator::operator=(Simulator&&) noexcept = default;
Simulator::~Simulator() = default;

std::int64_t Simulator::size() const { return state_->inner.size(); }

double Simulator::fps() const { return state_->inner.job().fps; }

std::vector<std::string> Simulator::bodies() const {
  std::vector<std::string> names;
  std::ranges::transform(state_->inner.sources()[0]->fit.ragdoll.bodies, std::back_inserter(names),
                         &Body::name);
  return names;
}

std::vector<Status> Simulator::statuses() const {
  std::vector<Status> all;
  for (const kernel::EpisodeResult& result : state_->inner.results()) {
    all.push_back(static_cast<Status>(result.status));
  }
  return all;
}

Array Simulator::field(const std::string& name) const {
  const tumble::Simulator& inner = state_->inner;
  const std::vector<Field> fields = find_fields(inner.job().fields);
  const auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    throw InputError(
        fmt::format("the job has no field \"{}\"; it has {}, and its flag \"fields\" adds others",
                    excerpt(name), joined(inner.job().fields)));
  }
  Array rows{row_extents(*found, inner.frame_dims()), {}};
  rows.shape.insert(rows.shape.begin(), size());
  rows.values.resize(
      std::reduce(rows.shape.begin(), rows.shape.end(), std::size_t{1}, std::multiplies()));
  inner.copy_to_host(inner.output(found->output).get(),
                     std::ssize(std::as_bytes(std::span(rows.values))), rows.values.data());
  return rows;
}

void Simulator::step(int frames) {
  guarded([&] { state_->inner.step(frames); });
}

void Simulator::reset(Characters characters) {
  guarded([&] { state_->inner.reset(state_->or_all(characters), {}, {}); });
}

void Simulator::set_motor_targets(std::span<const float> rotations,
                                  std::span<const float> angular_velocities,
                                  Characters characters) {
  guarded([&] {
    state_->inner.set_motor_targets(state_->or_all(characters), {rotations}, {angular_velocities});
  });
}

void Simulator::set_motor_torques(std::span<const float> torques, Characters characters) {
  guarded([&] { state_->inner.set_motor_torques(state_->or_all(characters), {torques}, false); });
}

void Simulator::set_forces(std::span<const float> forces, std::span<const float> torques,
                           Characters characters) {
  guarded([&] { state_->inner.set_forces(state_->or_all(characters), {forces}, {torques}); });
}

Simulator::Snapshot Simulator::save(Characters characters) const {
  Snapshot snapshot;
  snapshot.state_ = guarded([&] {
    return std::make_shared<const tumble::Simulator::Snapshot>(
        state_->inner.save(state_->or_all(characters)));
  });
  return snapshot;
}

void Simulator::restore(const Snapshot& snapshot, Characters characters) {
  const auto* saved = static_cast<const tumble::Simulator::Snapshot*>(snapshot.state_.get());
  if (saved == nullptr) {
    throw InputError("the snapshot is empty; take one from Simulator::save");
  }
  guarded([&] { state_->inner.restore(*saved, state_->or_all(characters)); });
}

}  // namespace tumble::api
