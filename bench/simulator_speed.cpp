// simulator_speed CLIP PRESET CHARACTERS FRAMES: steps a second on one thread, with no Python.
#include <fmt/format.h>

#include <chrono>

#include "host/run/clip_reader.h"
#include "host/simulator/simulator.h"

int main(int argc, char** argv) try {
  using namespace tumble;
  if (argc != 5) {
    throw std::runtime_error("usage: simulator_speed CLIP PRESET CHARACTERS FRAMES");
  }
  Job job = load_job({argv[2], "", {{"episodes", argv[3], ""}}, {argv[1]}});
  const int frames = std::stoi(argv[4]);
  job.duration = frames / job.fps;

  Simulator simulator(job, read_job_clips(job, {}), {.characters = job.episodes, .threads = 1});
  const auto start = std::chrono::steady_clock::now();
  for (int frame = 0; frame < frames; ++frame) {
    simulator.step(1);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

  RunOptions options;
  options.device = DeviceChoice::kCpu;
  options.threads = 1;
  const RunSummary run = run_job(job, options);
  fmt::print(R"({{"the same in C++": {}, "a run with no file": {}}})",
             static_cast<double>(job.episodes * frames * job.steps_per_frame()) / took.count(),
             static_cast<double>(run.steps) / run.seconds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
