// From a request to what a Simulator is made of, for Python and the C++ library.
#pragma once

#include "host/run/request.h"
#include "host/simulator/simulator.h"

namespace tumble {

struct SimulatorSetup {
  Job job;
  std::vector<std::shared_ptr<const Source>> sources;
  Simulator::Options options;
};

/// Reads the request's clips. By default there is a character for each of the job's episodes.
/// Throws InputError.
SimulatorSetup prepare_simulator(const RunRequest& request, std::optional<std::int64_t> characters,
                                 const RunListener& listener);

}  // namespace tumble
