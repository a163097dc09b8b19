// kernel_check [--gpu] SCENE...: steps each scene on every instruction set here, and on the GPU if
// there is one, and fails unless all give the same bits. With --gpu there must be one, and its
// throughput is measured beside the CPU's. It needs no library but the C runtime.
#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <thread>

#include "bench/scene.h"
#include "kernels/cpu/searcher.h"
#include "kernels/cuda/launcher.h"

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

struct Frames {
  /// With the first `count` outputs.
  explicit Frames(const Scene& scene, int count = kOutputCount) : results(scene.plans.size()) {
    for (const EpisodePlan& plan : scene.plans) {
      rows += plan.frames;
    }
    for (int output = 0; output < count; ++output) {
      outputs[output].resize(rows * row_shape(scene.topology[0]).floats(output));
    }
  }

  std::uint64_t hash() const {
    Hash hash;
    for (const std::vector<float>& output : outputs) {
      hash.add(output);
    }
    for (const EpisodeResult& result : results) {
      hash.add(std::vector{static_cast<float>(result.frames), static_cast<float>(result.status)});
    }
    return hash.sum;
  }

  std::int64_t rows = 0;
  std::vector<float> outputs[kOutputCount];
  std::vector<EpisodeResult> results;
};

Frames on_cpu(const Scene& scene, const cpu::InstructionSet& set) {
  Frames frames(scene);
  Batch batch = scene.view();
  batch.results = frames.results.data();
  std::ranges::transform(frames.outputs, batch.outputs, [](auto& own) { return own.data(); });
  cpu::run(batch, set);
  return frames;
}

cuda::Extent extent_of(const Scene& scene, std::int64_t rows) {
  return {scene.references.size(), scene.stretches.size(), scene.changes.size(), 0, rows};
}

void on_gpu(const Scene& scene, Frames& frames) {
  cuda::Extent extent = extent_of(scene, frames.rows);
  std::ranges::transform(frames.outputs, extent.wanted, [](auto& own) { return !own.empty(); });
  const cuda::Flight flight(scene.view(), extent);
  flight.read_results(0, static_cast<int>(frames.results.size()), frames.results.data());
  for (int output = 0; output < kOutputCount; ++output) {
    if (extent.wanted[output]) {
      std::vector<float>& own = frames.outputs[output];
      std::copy_n(flight.read_rows(Output(output), 0, frames.rows).get(), own.size(), own.data());
    }
  }
}

bool agrees(const std::string& path, const Scene& scene, bool has_gpu) {
  const Frames expected = on_cpu(scene, cpu::instruction_sets().back());
  bool same = true;
  const auto compare = [&](const std::string& name, const Frames& frames) {
    const bool equal = frames.hash() == expected.hash();
    std::printf("%s %-8s %016" PRIx64 " %s\n", path.c_str(), name.c_str(), frames.hash(),
                equal ? "same" : "DIFFERENT");
    for (int output = 0; output < kOutputCount && !equal; ++output) {
      const std::vector<float>& own = frames.outputs[output];
      const auto [got, wanted] = std::ranges::mismatch(own, expected.outputs[output]);
      if (got != own.end()) {
        std::printf("  output %d, number %td: %.9g, not %.9g\n", output, got - own.begin(), *got,
                    *wanted);
      }
    }
    same = same && equal;
  };
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    compare(std::string(set.name), set.lanes == 1 ? expected : on_cpu(scene, set));
  }
  if (has_gpu) {
    Frames frames(scene);
    on_gpu(scene, frames);
    compare("cuda", frames);
  }
  return same;
}

/// The scene's episodes over and over.
Scene repeated(const Scene& scene, std::size_t episodes) {
  Scene large{scene.topology,  scene.settings, {},          {}, scene.references,
              scene.stretches, scene.changes,  scene.search};
  const auto record = static_cast<std::ptrdiff_t>(scene.records.size() / scene.plans.size());
  std::int64_t row = 0;
  for (std::size_t e = 0; e < episodes; ++e) {
    const auto from = static_cast<std::ptrdiff_t>(e % scene.plans.size());
    large.plans.emplace_back(scene.plans[from]).first_row = row;
    row += scene.plans[from].frames;
    const auto first = scene.records.begin() + from * record;
    large.records.insert(large.records.end(), first, first + record);
  }
  return large;
}

/// `work` returns the results of the episodes that it ran.
template <class Work>
void report_speed(const char* what, const Scene& scene, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  const std::vector<EpisodeResult> results = work();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  double steps = 0;
  for (const EpisodeResult& result : results) {
    steps += result.frames * scene.settings[0].steps_per_frame;
  }
  std::printf("  %-34s %7zu characters %9.3f million steps/s\n", what, results.size(),
              steps / time.count() / 1e6);
  std::fflush(stdout);
}

void measure(const Scene& scene, const cuda::Device& device) {
  const unsigned threads = std::max(std::thread::hardware_concurrency(), 1U);
  const Scene share = repeated(scene, 256);
  report_speed("cpu, all cores, no frames", scene, [&] {
    std::vector<EpisodeResult> results(threads * share.plans.size());
    std::vector<std::thread> workers;
    for (unsigned t = 0; t < threads; ++t) {
      Batch batch = share.view();
      batch.results = &results[t * share.plans.size()];
      workers.emplace_back([batch] { cpu::run(batch, cpu::instruction_sets().front()); });
    }
    std::ranges::for_each(workers, &std::thread::join);
    return results;
  });
  for (const std::size_t episodes : {256, 4096, 16384, 65536, 262144}) {
    if (episodes * cuda::bytes_per_episode(scene.topology[0]) > device.free_bytes / 2) {
      break;
    }
    const Scene large = repeated(scene, episodes);
    report_speed("cuda, with upload, no frames", scene, [&] {
      std::vector<EpisodeResult> results(episodes);
      cuda::Flight(large.view(), extent_of(large, 0))
          .read_results(0, static_cast<int>(episodes), results.data());
      return results;
    });
    if (episodes <= 4096) {
      Frames frames(large, kDefaultOutputs);
      report_speed("cuda, with all frames copied back", scene, [&] {
        on_gpu(large, frames);
        return frames.results;
      });
    }
  }
}

/// Two rounds and a knot for each episode. Returns the hash of the actions, and prints the speed.
std::uint64_t search_once(const Scene& scene, Searcher& searcher, const std::string& name) {
  using enum SearchStage;
  const SearchSettings& settings = scene.search[0];
  std::vector<SearchTask> tasks;
  tasks.reserve(scene.plans.size());
  for (int e = 0; e < std::ssize(scene.plans); ++e) {
    tasks.push_back({.episode = e,
                     .knots = 7,
                     .frames = settings.frames_per_knot,
                     .noise = 0.03F,
                     .bearing = ~std::uint64_t{0}});
  }
  searcher.run(std::array{kBegin}, tasks);
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < 2; ++round) {
    std::ranges::for_each(tasks, [](SearchTask& task) { ++task.draw; });
    searcher.run(std::array{kSample, kCompare, kMix, kChoose}, tasks);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  searcher.run(std::array{kAdvance}, tasks);
  std::printf("  %-8s %5zu episodes %10.0f rounds/s\n", name.c_str(), tasks.size(),
              2 * static_cast<double>(tasks.size()) / time.count());
  Hash hash;
  hash.add(searcher.actions());
  return hash.sum;
}

bool plans_agree(const std::string& path, const Scene& scene, bool has_gpu, bool measures) {
  const auto rows = [](const Scene& own) { return Frames(own, 0).rows; };
  const auto in_turn = [](int count, const std::function<void(int)>& work) {
    for (int i = 0; i < count; ++i) {
      work(i);
    }
  };
  const auto on_gpu = [&](const Scene& own) {
    return search_once(
        own, *cuda::make_searcher(own.view(), extent_of(own, rows(own)), own.search[0]), "cuda");
  };
  std::vector<std::pair<std::string, std::uint64_t>> hashes;
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    const std::string name(set.name);
    hashes.emplace_back(name, search_once(scene,
                                          *cpu::make_searcher(scene.view(), rows(scene),
                                                              scene.search[0], set, in_turn),
                                          name));
  }
  if (has_gpu) {
    hashes.emplace_back("cuda", on_gpu(scene));
  }
  for (std::size_t episodes = 64; has_gpu && measures && episodes <= 1024; episodes *= 4) {
    on_gpu(repeated(scene, episodes));
  }
  for (const auto& [name, hash] : hashes) {
    std::printf("%s %-8s %016" PRIx64 " %s\n", path.c_str(), name.c_str(), hash,
                hash == hashes[0].second ? "same" : "DIFFERENT");
  }
  return std::ranges::all_of(hashes,
                             [&](const auto& own) { return own.second == hashes[0].second; });
}

int check(std::vector<std::string> paths) {
  const bool needs_gpu = std::erase(paths, "--gpu") > 0;
  if (paths.empty()) {
    std::fputs("usage: kernel_check [--gpu] SCENE...\n", stderr);
    return 2;
  }
  const cuda::Device device = cuda::find_device();
  std::printf("GPU: %s%s\n", device.usable ? "" : "none; ", device.name.c_str());
  bool passed = device.usable || !needs_gpu;
  for (const std::string& path : paths) {
    const Scene scene = load_scene(path);
    if (!scene.search.empty()) {
      passed = plans_agree(path, scene, device.usable, needs_gpu) && passed;
      continue;
    }
    passed = agrees(path, scene, device.usable) && passed;
    if (needs_gpu && device.usable) {
      measure(scene, device);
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
