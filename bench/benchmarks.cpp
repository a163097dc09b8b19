// tumble_bench [Google Benchmark's flags] [CLIP]: each part of the path, on one core.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <tbb/global_control.h>

#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "host/core/files.h"
#include "host/devices/backends.h"
#include "host/import/bvh/bvh.h"
#include "host/recording/writer.h"
#include "host/sim/backend.h"
#include "kernels/cpu/launcher.h"

namespace tumble::bench {
namespace {

constexpr int kEpisodes = 32;

struct Workload {
  Workload(const std::string& clip, const std::string& preset)
      : job(load_job({preset, "", {{"duration", "4", ""}}, {clip}})) {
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
  const Job job = load_job({});
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(fit_clip(clip, job.fit).motion.keys());
  }
  state.counters["rows"] =
      benchmark::Counter(clip.rows, benchmark::Counter::kIsIterationInvariantRate);
}

void compressing(benchmark::State& state, const std::string& clip) {
  const Workload work(clip, "drop");
  double bytes = 0;
  for ([[maybe_unused]] auto iteration : state) {
    // Compressing overwrites the frames.
    state.PauseTiming();
    const Piece piece = work.simulate("");
    state.ResumeTiming();
    for (Chunk& chunk : ChunkCutter(find_fields(work.job.fields)).cut(piece)) {
      bytes += static_cast<double>(chunk.values.size_bytes());
      chunk.encode(Compression::kFast);
    }
  }
  state.counters["bytes"] = benchmark::Counter(bytes, benchmark::Counter::kIsRate);
}

constexpr int kPiecesWritten = 48;

std::filesystem::path scratch_file() {
  return std::filesystem::temp_directory_path() / fmt::format("tumble-bench-{}.h5", ::getpid());
}

void write_plainly(const Piece& piece) {
  PendingFile file(scratch_file(), true);
  std::ofstream out(file.path(), std::ios::binary);
  for (int i = 0; i < kPiecesWritten * kernel::kOutputCount; ++i) {
    const int output = i % kernel::kOutputCount;
    if (piece.outputs[output]) {
      out.write(reinterpret_cast<const char*>(piece.outputs[output].get()),
                piece.rows * piece.frame_dims().floats(output) * 4);
    }
  }
  out.close();
  file.publish();
}

void write_dataset(const Job& job, const Piece& piece) {
  DatasetWriter writer(scratch_file(), true, job, "none");
  ChunkCutter cutter(find_fields(job.fields));
  for (int i = 0; i < kPiecesWritten; ++i) {
    std::vector<Chunk> chunks = cutter.cut(piece);
    std::ranges::for_each(chunks, [&](Chunk& chunk) { chunk.encode(job.compress); });
    writer.add_episodes(piece);
    writer.add_chunks(chunks);
  }
  writer.finish();
}

/// With no compression, from frames in memory to a synced file; or as many bytes by `write` alone.
void writing(benchmark::State& state, const std::string& clip, bool is_plain) {
  Workload work(clip, "track");
  work.job.compress = Compression::kNone;
  const Piece piece = work.simulate("");
  double bytes = 0;
  for ([[maybe_unused]] auto iteration : state) {
    if (is_plain) {
      write_plainly(piece);
    } else {
      write_dataset(work.job, piece);
    }
    state.PauseTiming();
    bytes += static_cast<double>(std::filesystem::file_size(scratch_file()));
    std::filesystem::remove(scratch_file());
    state.ResumeTiming();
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
  benchmark::RegisterBenchmark("write/dataset", writing, clip, false)->UseRealTime()->Iterations(3);
  benchmark::RegisterBenchmark("write/plain", writing, clip, true)->UseRealTime()->Iterations(3);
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
