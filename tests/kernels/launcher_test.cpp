// Every launcher gives each episode the same bits, whatever shares its batch.
#include <bit>
#include <cfenv>
#include <set>

#include "host/devices/backends.h"
#include "host/devices/cross_check.h"
#include "host/sim/backend.h"
#include "host/sim/batch.h"
#include "host/simulator/simulator.h"
#include "kernels/cpu/launcher.h"
#include "kernels/data/character.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

using Bits = std::vector<std::uint32_t>;

/// Each episode's status and frames.
std::vector<Bits> simulate(const Backend& backend, const std::vector<Episode>& episodes) {
  std::vector<Bits> all;
  const std::shared_ptr<RunningBatch> batch = backend.start(episodes);
  for (int index = 0; index < batch->pieces(); ++index) {
    const Piece piece = batch->collect(index);
    std::size_t row = 0;
    for (const kernel::EpisodeResult& result : piece.results) {
      Bits& bits = all.emplace_back(1, static_cast<std::uint32_t>(result.status));
      for (int output = 0; output < kernel::kOutputCount; ++output) {
        const std::size_t width = piece.frame_dims().floats(output);
        for (std::size_t i = 0; piece.outputs[output] && i < result.frames * width; ++i) {
          bits.push_back(std::bit_cast<std::uint32_t>(piece.outputs[output][row * width + i]));
        }
      }
      row += result.frames;
    }
  }
  return all;
}

class EachPreset : public testing::TestWithParam<const char*> {
 protected:
  /// More than a warp, of unequal lengths, with some motors too weak for their work.
  EachPreset()
      : job_(load_job({is_preset() ? GetParam() : "",
                       is_preset() ? "" : TUMBLE_ROOT "/tests/kernels/everything.toml",
                       {{"start.phase", "{uniform=[0,0.8]}", ""},
                        {"character.strength", "{uniform=[0.05,1]}", ""}},
                       {kWalk}})) {
    const auto source = load_source(kWalk, job_);
    for (int number = 0; number < 35; ++number) {
      episodes_.push_back(EpisodeMaker(job_).make(source, number));
      episodes_.back().frames = number % 6 == 0 ? 24 : 1 + number % 5;
    }
  }

  static bool is_preset() { return GetParam() != std::string("everything"); }

  std::vector<Bits> on_cpu(const std::string& set = "") const {
    return simulate(*make_cpu_backend(job_, set), episodes_);
  }

  void expect_same_as_portable(const std::string& set) const {
    const auto sets = kernel::cpu::instruction_sets();
    if (std::ranges::find(sets, set, &kernel::cpu::InstructionSet::name) == sets.end()) {
      GTEST_SKIP() << "this processor has no " << set;
    }
    EXPECT_TRUE(on_cpu(set) == on_cpu("portable"));
  }

  void expect_simulator_gives_the_runs_bits(bool on_gpu);

  Job job_;
  std::vector<Episode> episodes_;
};
INSTANTIATE_TEST_SUITE_P(, EachPreset, testing::Values("drop", "track", "keyframe", "everything"),
                         [](const auto& own) { return own.param; });

TEST_P(EachPreset, Avx2GivesThePortableBits) { expect_same_as_portable("avx2"); }
TEST_P(EachPreset, Avx512GivesThePortableBits) { expect_same_as_portable("avx512"); }
TEST_P(EachPreset, NeonGivesThePortableBits) { expect_same_as_portable("neon"); }

TEST_P(EachPreset, CudaGivesTheCpusBits) {
  if (!find_gpu().is_usable()) {
    GTEST_SKIP() << find_gpu().problem;
  }
  EXPECT_TRUE(simulate(*make_cuda_backend(job_), episodes_) == on_cpu());
}

TEST_P(EachPreset, LaneAndNeighboursDoNotMatter) {
  std::vector<Bits> expected = on_cpu();
  EXPECT_NE(expected[0], expected[6]);
  std::ranges::reverse(expected);
  std::ranges::reverse(episodes_);
  expected.resize(29);
  episodes_.resize(29);
  EXPECT_TRUE(on_cpu() == expected);
}

void EachPreset::expect_simulator_gives_the_runs_bits(bool on_gpu) {
  constexpr int kFrames = 12;
  job_.lost_distance = 1e6;
  Episode episode = episodes_[6];
  episode.frames = kFrames;
  const Piece piece = make_cpu_backend(job_)->start({episode})->collect(0);
  ASSERT_EQ(piece.rows, kFrames);
  const std::span expected(piece.outputs[kernel::kBodyPos].get() + 48 * (kFrames - 1), 48);

  Simulator simulator(job_, {episode.source}, {.characters = 3, .on_gpu = on_gpu});
  using List = std::vector<std::int64_t>;
  simulator.step(1);
  simulator.reset(List{1}, {}, List{episode.number});
  simulator.step(2);
  simulator.restore(simulator.save(List{1}), List{0, 2});
  simulator.step(kFrames - 2);
  EXPECT_EQ(simulator.results()[2].frames, kFrames);
  for (const std::int64_t character : {0, 1, 2}) {
    EXPECT_TRUE(
        std::ranges::equal(simulator.save({&character, 1}).words[kernel::kBodyPos], expected))
        << character;
  }
}

TEST_P(EachPreset, ASimulatorGivesTheRunsBitsThroughResetsAndRestores) {
  expect_simulator_gives_the_runs_bits(false);
}

TEST_P(EachPreset, ACudaSimulatorGivesTheRunsBitsThroughResetsAndRestores) {
  if (!find_gpu().is_usable()) {
    GTEST_SKIP() << find_gpu().problem;
  }
  expect_simulator_gives_the_runs_bits(true);
}

TEST_P(EachPreset, TheCallersRoundingModeDoesNotReachTheStep) {
  const HostBatch inputs = make_batch(job_, std::span(episodes_).first(3));
  const auto positions = [&](int rounding) {
    std::vector<float> out(inputs.rows * 48);
    std::vector<kernel::EpisodeResult> results(3);
    kernel::Batch batch = inputs.view();
    batch.outputs[kernel::kBodyPos] = out.data();
    batch.results = results.data();
    std::fesetround(rounding);
    kernel::cpu::run(batch, kernel::cpu::instruction_sets().front());
    EXPECT_EQ(std::fegetround(), rounding);
    return out;
  };
  const std::vector<float> upward = positions(FE_UPWARD);
  EXPECT_TRUE(upward == positions(FE_TONEAREST));
}

/// The parameter is "cpu" or "cuda".
class EachDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && !find_gpu().is_usable()) {
      GTEST_SKIP() << find_gpu().problem;
    }
  }

  static std::unique_ptr<Backend> backend(const Job& job) {
    return GetParam() == "cuda" ? make_cuda_backend(job) : make_cpu_backend(job);
  }
};
INSTANTIATE_TEST_SUITE_P(, EachDevice, testing::Values("cpu", "cuda"),
                         [](const auto& own) { return own.param; });

TEST_P(EachDevice, ThePlannerFindsThePortableCodesPlan) {
  const Job job = load_job({"unassisted",
                            "",
                            {{"duration", "0.13", ""},
                             {"planner.effort", "0.1", ""},
                             {"start.phase", "{uniform=[0.9,1]}", ""},
                             {"events.hit", "{type='impulse',speed=0.2,time=0.05}", ""}},
                            {kWalk}});
  const auto source = load_source(kWalk, job);
  const std::vector<Episode> episodes{EpisodeMaker(job).make(source, 0),
                                      EpisodeMaker(job).make(source, 1)};
  const std::vector<Bits> expected = simulate(*make_cpu_backend(job, "portable"), episodes);
  ASSERT_GT(expected[0].size(), 1);
  EXPECT_TRUE(simulate(*backend(job), episodes) == expected);
  EXPECT_TRUE(simulate(*backend(job), {episodes[1]})[0] == expected[1]);
}

TEST_P(EachDevice, CharactersInDifferentGearsHaveTheBitsThatEachHasAlone) {
  const Job job = load_job({"", TUMBLE_ROOT "/tests/kernels/limp.toml", {}, {kWalk}});
  const auto source = load_source(kWalk, job);
  std::vector<Episode> episodes(5);
  for (int number = 0; number < 5; ++number) {
    episodes[number] = EpisodeMaker(job).make(source, number);
  }
  const std::vector<Bits> alone = simulate(*make_cpu_backend(job, "portable"), episodes);
  EXPECT_TRUE(simulate(*backend(job), episodes) == alone);

  // A simulator's characters stay in their lanes, whatever their gears.
  Simulator simulator(job, {source}, {.characters = 5, .on_gpu = GetParam() == "cuda"});
  std::set<int> gears;
  for (int frame = 0; frame < episodes[0].frames; ++frame) {
    simulator.step(1);
    for (const kernel::EpisodeResult& result : simulator.results()) {
      gears.insert(result.gear_state.gear);
    }
  }
  EXPECT_EQ(gears.size(), kernel::kGearCount);
  for (std::int64_t e = 0; e < 5; ++e) {
    const std::vector<float> last = simulator.save({&e, 1}).words[kernel::kBodyPos];
    EXPECT_TRUE(
        std::ranges::equal(std::span(alone[e]).subspan(1 + 48 * (episodes[e].frames - 1), 48), last,
                           {}, [](std::uint32_t bits) { return std::bit_cast<float>(bits); }));
  }
}

TEST(StoredState, NamesEveryWordThatCanChangeOnce) {
  const kernel::RigSize rig{3, 5, 4, 2, 2, 2, 1, 0};
  const auto times_named = [](const WordLayout& layout) {
    std::vector<int> times(layout.words);
    for (const WordRun& run : layout.runs) {
      for (int i = 0; i < run.items * run.width; ++i) {
        ++times.at(run.first + i / run.width * run.stride + i % run.width);
      }
    }
    return times;
  };
  EXPECT_EQ(times_named(result_layout()), std::vector(sizeof(kernel::EpisodeResult) / 4, 1));
  const std::vector<int> times = times_named(tile_layout(rig));
  const int changing = kernel::tile_size(rig).kept - kernel::tile_size(rig).record +
                       rig.bodies * kernel::kRealsIn<float, kernel::BodyState<float>>;
  EXPECT_EQ(std::count(times.end() - changing, times.end(), 1), changing);
  EXPECT_EQ(std::count(times.begin(), times.end() - changing, 1),
            (rig.bodies * kernel::kRealsIn<float, kernel::BodyDrive<float>>));
}

TEST(CrossCheck, StopsARunWhoseBackEndsDisagree) {
  const Job job = load_job({"drop", "", {}, {kWalk}});
  Job other = job;
  other.physics.gravity = 9.8101;
  const std::vector episodes{EpisodeMaker(job).make(load_source(kWalk, job), 0)};
  EXPECT_NO_THROW(
      cross_check(*make_cpu_backend(job, "portable"), *make_cpu_backend(job), episodes, 3));
  EXPECT_THROW(cross_check(*make_cpu_backend(other), *make_cpu_backend(job), episodes, 3),
               std::runtime_error);
}

TEST_P(EachDevice, DivergenceStopsOneCharacterKeepsItsGoodFramesAndSparesTheRest) {
  Job job = load_job({"drop", "", {{"duration", "0.5", ""}}, {kWalk}});
  job.physics.gravity = 100;
  const auto source = load_source(kWalk, job);
  std::vector<Episode> episodes(6);
  for (int number = 0; number < 6; ++number) {
    episodes[number] = EpisodeMaker(job).make(source, number);
  }
  const std::vector<Bits> sound = simulate(*make_cpu_backend(job), episodes);
  episodes[1].velocity[0] = NAN;
  // This one passes 500 m/s between its third frame and its fourth.
  episodes[3].lift = 1000;
  episodes[3].velocity = {0, 0, -488};
  const std::vector<Bits> hurt = simulate(*backend(job), episodes);
  EXPECT_EQ(hurt[1], Bits{1});
  EXPECT_EQ(hurt[3][0], 1);
  EXPECT_EQ(hurt[3].size() - 1, (sound[3].size() - 1) / 15 * 3);
  for (const int e : {0, 2, 4, 5}) {
    EXPECT_EQ(sound[e][0], 0);
    EXPECT_TRUE(hurt[e] == sound[e]) << e;
  }
}

}  // namespace
}  // namespace tumble::test
