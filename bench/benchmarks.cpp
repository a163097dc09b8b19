// tumble_bench [Google Benchmark's flags] [CLIP]: each part of the path, on one core.
#include <benchmark/benchmark.h>
#include <tbb/global_control.h>

#include <cstdio>

#include "host/core/files.h"
#include "host/formats/bvh.h"
#include "host/sim/backend.h"
#include "host/store/chunks.h"
#include "kernels/cpu/launcher.h"

namespace tumble::bench {
namespace {

constexpr int kEpisodes = 32;

struct Workload {
  Workload(const std::string& clip, const std::string& preset)
      : job(resolve_job({preset, "", {{"duration", "4", ""}}, {clip}})) {
    const std::shared_ptr<const Source> source = load_source(clip, job);
    for (int number = 0; number < kEpisodes; ++number) {
      episodes.push_back(EpisodeMaker(job).make(source, number));
    }
  }

  Piece simulate(const std::string& set) const {
    return make_cpu_backend(job, set)->start(episodes)->collect(0);
  }

  Job job;
  std::vector<Episode> episodes;
};

/// With the default fields stored in memory.
void stepping(benchmark::State& state, const std::string& clip, const std::string& preset,
              const std::string& set) {
  const Workload work(clip, preset);
  double steps = 0;
  for ([[maybe_unused]] auto iteration : state) {
    steps += static_cast<double>(work.simulate(set).rows) * work.job.steps_per_frame();
  }
  state.counters["steps"] = benchmark::Counter(steps, benchmark::Counter::kIsRate);
}

void reading(benchmark::State& state, const std::string& path) {
  const std::string bytes = read_file(path, kMaxClipBytes);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(parse_bvh(bytes, path).rows);
  }
  state.counters["bytes"] = benchmark::Counter(static_cast<double>(bytes.size()),
                                               benchmark::Counter::kIsIterationInvariantRate);
}

void fitting(benchmark::State& state, const std::string& path) {
  const Clip clip = parse_bvh(read_file(path, kMaxClipBytes), path);
  const Job job = resolve_job({});
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(fit_clip(clip, job.fit).motion.keys());
  }
  state.counters["rows"] =
      benchmark::Counter(clip.rows, benchmark::Counter::kIsIterationInvariantRate);
}

void compressing(benchmark::State& state, const std::string& clip) {
  const Workload work(clip, "drop");
  const Piece piece = work.simulate("");
  double bytes = 0;
  for ([[maybe_unused]] auto iteration : state) {
    for (Chunk& chunk : ChunkCutter(find_fields(work.job.fields)).cut(piece)) {
      bytes += static_cast<double>(chunk.in_piece.size_bytes());
      chunk.encode(Compression::kFast);
    }
  }
  state.counters["bytes"] = benchmark::Counter(bytes, benchmark::Counter::kIsRate);
}

void register_all(const std::string& clip) {
  for (const std::string preset : {"drop", "track", "keyframe"}) {
    for (const kernel::cpu::InstructionSet& set : kernel::cpu::instruction_sets()) {
      const std::string name = "step/" + preset + "/" + std::string(set.name);
      benchmark::RegisterBenchmark(name.c_str(), stepping, clip, preset, std::string(set.name));
    }
  }
  benchmark::RegisterBenchmark("read", reading, clip);
  benchmark::RegisterBenchmark("fit", fitting, clip);
  benchmark::RegisterBenchmark("compress", compressing, clip);
}

}  // namespace
}  // namespace tumble::bench

int main(int argc, char** argv) {
  try {
    const tbb::global_control one_core(tbb::global_control::max_allowed_parallelism, 1);
    benchmark::Initialize(&argc, argv);
    tumble::bench::register_all(argc > 1 ? argv[1] : TUMBLE_SAMPLE_CLIP);
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tumble_bench: %s\n", error.what());
    return 1;
  }
}
