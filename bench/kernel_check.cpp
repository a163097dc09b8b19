// kernel_check SCENE...: steps each scene on every instruction set here, and fails unless all give
// the same bits. It needs no library but the C runtime, so it can be cross-compiled.
#include <algorithm>
#include <array>
#include <bit>
#include <cinttypes>
#include <cstdio>

#include "bench/scene.h"
#include "kernels/cpu/searcher.h"

namespace tumble::bench {
namespace {

using namespace kernel;

/// FNV-1a, by words.
struct Hash {
  std::uint64_t sum = 0xCBF29CE484222325;

  void add(const std::vector<float>& numbers) {
    for (const float number : numbers) {
      sum = (sum ^ std::bit_cast<std::uint32_t>(number + 0.0F)) * 0x100000001B3;
    }
  }
};

std::int64_t count_rows(const Scene& scene) {
  std::int64_t rows = 0;
  for (const EpisodeSpec& spec : scene.specs) {
    rows = std::max<std::int64_t>(rows, spec.first_row + spec.frames);
  }
  return rows;
}

/// Of every output, and of how each episode ended.
std::uint64_t hash_frames(const Scene& scene, const cpu::InstructionSet& set) {
  std::vector<float> outputs[kOutputCount];
  std::vector<EpisodeResult> results(scene.specs.size());
  Batch batch = scene.view();
  batch.results = results.data();
  for (int output = 0; output < kOutputCount; ++output) {
    outputs[output].resize(count_rows(scene) * frame_dims(scene.topology[0]).floats(output));
    batch.outputs[output] = outputs[output].data();
  }
  cpu::run(batch, set);
  Hash hash;
  for (const std::vector<float>& output : outputs) {
    hash.add(output);
  }
  for (const EpisodeResult& result : results) {
    hash.add({static_cast<float>(result.frames), static_cast<float>(result.status),
              result.floor_depth, result.limit_overshoot});
  }
  return hash.sum;
}

/// Of each episode's actions, after two rounds and a knot.
std::uint64_t hash_plans(const Scene& scene, const cpu::InstructionSet& set) {
  const SearchSettings& settings = scene.search[0];
  const auto in_turn = [](int count, const std::function<void(int)>& work) {
    for (int i = 0; i < count; ++i) {
      work(i);
    }
  };
  const std::unique_ptr<Searcher> searcher =
      cpu::make_searcher(scene.view(), count_rows(scene), settings, set, in_turn);
  std::vector<SearchTask> tasks;
  tasks.reserve(scene.specs.size());
  for (int e = 0; e < std::ssize(scene.specs); ++e) {
    tasks.push_back({.episode = e,
                     .knots = 7,
                     .frames = settings.frames_per_knot,
                     .noise = 0.03F,
                     .bearing = ~std::uint64_t{0}});
  }
  searcher->run(std::array{SearchStage::kBegin}, tasks);
  for (int round = 0; round < 2; ++round) {
    std::ranges::for_each(tasks, [](SearchTask& task) { ++task.draw; });
    searcher->run(kRound, tasks);
  }
  searcher->run(std::array{SearchStage::kAdvance}, tasks);
  Hash hash;
  hash.add(searcher->actions());
  return hash.sum;
}

int check(const std::vector<std::string>& paths) {
  if (paths.empty()) {
    std::fputs("usage: kernel_check SCENE...\n", stderr);
    return 2;
  }
  bool passed = true;
  for (const std::string& path : paths) {
    const Scene scene = load_scene(path);
    std::vector<std::uint64_t> hashes;
    for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
      hashes.push_back(scene.search.empty() ? hash_frames(scene, set) : hash_plans(scene, set));
      const bool is_same = hashes.back() == hashes.front();
      std::printf("%s %-8s %016" PRIx64 " %s\n", path.c_str(), std::string(set.name).c_str(),
                  hashes.back(), is_same ? "same" : "DIFFERENT");
      passed = passed && is_same;
    }
  }
  std::puts(passed ? "PASSED" : "FAILED");
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace tumble::bench

int main(int argc, char** argv) {
  try {
    return tumble::bench::check({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernel_check: %s\n", error.what());
    return 1;
  }
}
