// tumble_stages [Google Benchmark's flags] [CLIP]: each stage of the step on one tile of vectors,
// over the states of a real run; and the arithmetic that the step needs, beside the core's limit.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdio>
#include <functional>

#include "bench/counted.h"
#include "host/sim/batch.h"
#include "kernels/cpu/launcher.h"
#include "kernels/cpu/pack.h"
#include "kernels/episode/tile_run.h"

namespace tumble::bench {
namespace {

using namespace kernel;
using Pack = HWY_NAMESPACE::Pack;

constexpr int kFrames = 120;

HostBatch one_tile(const std::string& clip, const std::string& preset) {
  const Job job =
      load_job({preset, "", {{"duration", "4", ""}, {"physics.adaptive", "false", ""}}, {clip}});
  const std::shared_ptr<const Source> source = load_source(clip, job);
  std::vector<Episode> episodes;
  episodes.reserve(kLanes<Pack>);
  for (int number = 0; number < kLanes<Pack>; ++number) {
    episodes.push_back(EpisodeMaker(job).make(source, number));
  }
  return make_batch(job, episodes);
}

struct Stage {
  const char* name;
  std::function<void(const Character<Pack>&, const Clock<Pack>&)> run;
};

/// The step's own order, with one iteration of the solver. The settings must outlive the stages.
template <Variant V>
std::vector<Stage> list_stages(const StepSettings& settings) {
  using C = const Character<Pack>&;
  using T = const Clock<Pack>&;
  std::vector<Stage> stages{
      {"dynamics", [](C c, T) { begin_dynamics(c); }},
      {"limits", [](C c, T clock) { find_limits(c, clock); }},
      {"ground_contacts", [&](C c, T clock) { find_ground_contacts<V>(c, settings, clock); }},
      {"self_contacts", [](C c, T clock) { find_self_contacts(c, true, clock); }},
      {"factor", [&](C c, T clock) { factor<V>(c, settings, clock); }},
      {"self_masses", [](C c, T) { size_self_contacts(c); }},
      {"sweep_inward", [&](C c, T) { sweep_inward<V>(c, settings, Pack(0)); }},
      {"sweep_outward", [&](C c, T) { sweep_outward<V>(c, settings, Pack(1)); }},
      {"self_residuals", [](C c, T) { measure_self_contacts(c); }},
      {"settle", [&](C c, T clock) { settle_loads<V>(c, settings, clock); }},
      {"integrate", [](C c, T clock) { integrate(c, clock); }},
      {"place_bodies", [](C c, T) { place_bodies(c); }}};
  if (V == Variant::kPowered) {
    stages.insert(
        stages.begin() + 1,
        {{"targets", [](C c, T clock) { place_targets(c, false, clock); }},
         {"controller", [&](C c, T clock) { apply_outside_loads(c, settings.features, clock); }},
         {"motors", [](C c, T clock) { start_motors(c, c.joint_target, clock); }}});
  }
  return stages;
}

/// Runs the episodes from `first` on, after beginning them if `begins`.
template <class R>
void run_tile(const Batch& batch, int first, R* tile, bool begins, int frames) {
  const TileRun<R> run(batch, *batch.rig, cpu::episodes_from(first).data(), {tile});
  if (begins) {
    run.begin();
  }
  run.run(frames);
}

/// An iteration runs a frame, and then times the stage on a copy of the tile.
template <Variant V>
void time_stage(benchmark::State& state, const HostBatch* inputs, std::size_t timed) {
  const std::vector<Stage> stages = list_stages<V>(inputs->settings);
  std::vector<EpisodeResult> results(kLanes<Pack>);
  Batch batch = inputs->view();
  batch.results = results.data();
  std::vector<Pack> tile(tile_size(*batch.rig).whole, Pack(0));
  int frame = 0;
  for ([[maybe_unused]] auto iteration : state) {
    run_tile(batch, 0, tile.data(), frame == 0, 1);
    frame = (frame + 1) % kFrames;
    std::vector<Pack> copy = tile;
    const Character<Pack> c = view_tile(*batch.rig, copy.data());
    for (std::size_t i = 0; i <= timed; ++i) {
      const auto start = std::chrono::steady_clock::now();
      stages[i].run(c, Clock<Pack>(batch.settings.step_rate));
      if (i == timed) {
        state.SetIterationTime(
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      }
    }
  }
}

/// `operations` are those that a character needs alone, with no neighbour's contacts or passes.
void time_whole(benchmark::State& state, const HostBatch* inputs) {
  std::vector<EpisodeResult> results(kLanes<Pack>);
  Batch batch = inputs->view();
  batch.results = results.data();
  std::vector<Counted> counted(tile_size(*batch.rig).whole);
  Counted::operations = 0;
  for (int episode = 0; episode < batch.episodes; ++episode) {
    run_tile(batch, episode, counted.data(), true, kFrames);
  }
  std::vector<Pack> tile(counted.size(), Pack(0));
  for ([[maybe_unused]] auto iteration : state) {
    run_tile(batch, 0, tile.data(), true, kFrames);
  }
  const double steps = static_cast<double>(inputs->rows) * batch.settings.steps_per_frame;
  state.counters["steps"] =
      benchmark::Counter(steps, benchmark::Counter::kIsIterationInvariantRate);
  state.counters["operations"] =
      benchmark::Counter(Counted::operations, benchmark::Counter::kIsIterationInvariantRate);
  state.counters["per_step"] = Counted::operations / steps;
}

void time_multiply_adds(benchmark::State& state) {
  constexpr int kChains = 12;
  constexpr int kLength = 10000;
  Pack factor(0.5F);
  for ([[maybe_unused]] auto iteration : state) {
    Pack sums[kChains];
    for (int i = 0; i < kChains; ++i) {
      sums[i] = Pack(static_cast<float>(i));
    }
    benchmark::DoNotOptimize(factor);
    for (int round = 0; round < kLength; ++round) {
      TUMBLE_UNROLL
      for (Pack& sum : sums) {
        sum = madd(sum, factor, factor);
      }
    }
    benchmark::DoNotOptimize(sums);
  }
  state.counters["operations"] = benchmark::Counter(kChains * kLength * kLanes<Pack>,
                                                    benchmark::Counter::kIsIterationInvariantRate);
}

template <Variant V>
void register_stages(const std::string& preset, const HostBatch& inputs) {
  const std::vector<Stage> stages = list_stages<V>(inputs.settings);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    benchmark::RegisterBenchmark((preset + "/" + stages[i].name).c_str(), time_stage<V>, &inputs, i)
        ->UseManualTime()
        ->Iterations(benchmark::IterationCount{10} * kFrames);
  }
  benchmark::RegisterBenchmark((preset + "/whole").c_str(), time_whole, &inputs);
}

}  // namespace
}  // namespace tumble::bench

int main(int argc, char** argv) {
  using namespace tumble::bench;
  try {
    benchmark::Initialize(&argc, argv);
    const std::string clip = argc > 1 ? argv[1] : TUMBLE_SAMPLE_CLIP;
    const tumble::HostBatch drop = one_tile(clip, "drop");
    const tumble::HostBatch track = one_tile(clip, "track");
    register_stages<Variant::kUnpowered>("drop", drop);
    register_stages<Variant::kPowered>("track", track);
    benchmark::RegisterBenchmark("limit/multiply_adds", time_multiply_adds);
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tumble_stages: %s\n", error.what());
    return 1;
  }
}
