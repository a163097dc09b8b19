#include "host/library/simulator_job.h"

#include "host/core/threads.h"
#include "host/run/clip_reader.h"

namespace tumble {

SimulatorSetup prepare_simulator(const RunRequest& request, std::optional<std::int64_t> characters,
                                 const RunListener& listener) {
  const RunOptions& given = request.options;
  SimulatorSetup setup{load_job(request.job), {}, {}};
  const int threads = usable_threads(given.threads, listener.warning);
  with_threads(threads, listener.warning,
               [&] { setup.sources = read_job_clips(setup.job, listener); });
  setup.options = {characters.value_or(std::ssize(setup.sources) * setup.job.episodes),
                   given.device == DeviceChoice::kCuda, given.gpu, threads, given.instruction_set};
  return setup;
}

}  // namespace tumble
