// make_scene OUT PRESET|JOB.toml EPISODES CLIP...: saves that run's batch for kernel_check.
#include <cstdio>

#include "bench/scene.h"
#include "host/planner/guide.h"
#include "host/planner/planner.h"

int main(int argc, char** argv) {
  using namespace tumble;
  if (argc < 5) {
    std::fputs("usage: make_scene OUT PRESET|JOB.toml EPISODES CLIP...\n", stderr);
    return 2;
  }
  try {
    const bool is_file = std::string_view(argv[2]).ends_with(".toml");
    const Job job = load_job({is_file ? "" : argv[2],
                              is_file ? argv[2] : "",
                              {{"episodes", argv[3], "EPISODES"}, {"duration", "4", ""}},
                              {argv + 4, argv + argc}});
    const EpisodeMaker maker(job);
    std::vector<Episode> episodes;
    for (const std::string& path : job.inputs) {
      const std::shared_ptr<const Source> source = load_source(path, job);
      for (std::int64_t number = 0; number < job.episodes; ++number) {
        episodes.push_back(maker.make(source, number));
      }
    }
    const HostBatch batch = job.planner.enabled
                                ? make_guided_batch(job, episodes, search_settings(job))
                                : make_batch(job, episodes);
    bench::save_scene({{*batch.topology},
                       {batch.settings},
                       batch.specs,
                       batch.records,
                       batch.references,
                       batch.schedule.intervals,
                       batch.schedule.ramps,
                       std::vector(job.planner.enabled ? 1 : 0, search_settings(job)),
                       batch.actions,
                       batch.guide},
                      argv[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "make_scene: %s\n", error.what());
    return 1;
  }
}
