// tumble/envs.py checks types and shapes.
#include "host/core/error.h"
#include "host/python/simulator.h"
#include "host/simulator/imitation_task.h"

namespace tumble::python {
namespace {

void make_task(ImitationTask* place, Simulator& simulator, bool acts_by_torque, float action_scale,
               float fall_height, float max_distance, const std::vector<int>& future,
               std::int64_t starts, int max_frames) {
  if (future.size() > kernel::kMaxFutureFrames) {
    throw InputError("future has {} frames; give at most {}", future.size(),
                     kernel::kMaxFutureFrames);
  }
  kernel::ImitationSettings settings{acts_by_torque, action_scale, fall_height, max_distance,
                                     static_cast<int>(future.size())};
  std::ranges::copy(future, settings.future);
  new (place) ImitationTask(simulator, {settings, starts, max_frames});
}

/// Calls one of the task's methods without the GIL, and gives its results by name.
template <class... Arguments>
auto with_results(ImitationTask::Results (ImitationTask::*method)(Arguments...)) {
  return [method](ImitationTask& task, Arguments... arguments) {
    ImitationTask::Results results;
    {
      const nb::gil_scoped_release unlocked;
      results = (task.*method)(arguments...);
    }
    const Simulator& simulator = task.simulator();
    const auto count = static_cast<std::size_t>(simulator.size());
    const kernel::ImitationOutputs& out = results.arrays;
    const auto column = [&](auto* data) {
      return device_view(simulator, data, {count}, results.other_memory);
    };
    nb::dict all;
    all["observations"] =
        device_view(simulator, out.observations, {count, std::size_t(task.observation_width())},
                    results.observation_memory);
    all["errors"] =
        device_view(simulator, out.errors, {count, kernel::kImitationErrors}, results.other_memory);
    all["rewards"] = column(out.rewards);
    all["terminated"] = column(out.terminated);
    all["truncated"] = column(out.truncated);
    all["ended"] = column(out.ended);
    all["clip"] = column(out.clips);
    all["time"] = column(out.clip_times);
    return all;
  };
}

}  // namespace

void bind_imitation(nb::module_& module) {
  nb::class_<ImitationTask>(module, "ImitationTask")
      .def("__init__", make_task, nb::keep_alive<1, 2>())
      .def("observation_width", &ImitationTask::observation_width)
      .def("reset", with_results(&ImitationTask::reset))
      .def("restart", with_results(&ImitationTask::restart))
      .def("restart_ended", with_results(&ImitationTask::restart_ended))
      .def("step", with_results(&ImitationTask::step));
}

}  // namespace tumble::python
