#include <set>

#include "host/core/files.h"
#include "host/episode/episode.h"
#include "host/job/presets.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

Job job_with(const std::string& preset, const std::vector<Override>& overrides = {}) {
  return load_job({preset, "", overrides, {kWalk}});
}

Episode episode_of(const Job& job, int number) {
  static const auto kSource = load_source(kWalk, Job());
  return EpisodeMaker(job).make(kSource, number);
}

double drawn(const Job& job, const std::optional<Distribution>& setting, int number) {
  return episode_of(job, number).rng.draw(setting.value());
}

TEST(Job, ResolvedTextResolvesToItself) {
  const TemporaryFolder folder;
  for (const std::string& preset : preset_names()) {
    const std::string text =
        to_toml(load_job({preset, "", {{"fps", "29.97", ""}}, {"a \"b\"\\\n'c'.bvh"}}));
    write_file(folder / "job.toml", text, true);
    EXPECT_EQ(to_toml(load_job({"", folder / "job.toml", {}, {}})), text);
  }
}

TEST(Job, LayersLieInOrderAndInputsAreBesideTheFile) {
  const TemporaryFolder folder;
  write_file(folder / "job.toml",
             "\xEF\xBB\xBFpreset = 'drop'\r\ninputs = ['x.bvh']\r\nfps = 50\r\nseed = 4\r\n",
             false);
  const Job job = load_job({"", folder / "job.toml", {{"seed", "5", ""}}, {}});
  EXPECT_EQ(job.duration, 4);
  EXPECT_EQ(job.fps, 50);
  EXPECT_EQ(job.seed, 5);
  EXPECT_EQ(job.inputs, std::vector{folder / "x.bvh"});
}

TEST(Job, FaultsNameTheLineAndTheCure) {
  const TemporaryFolder folder;
  const std::pair<const char*, const char*> cases[] = {
      {"\n[character]\nfricton = 1",
       ":3: there is no setting \"character.fricton\"; the nearest is character.friction"},
      {"gravity = 1", "the nearest is physics.gravity"},
      {"\nfps = nan", ":2: fps must be a number from 1 to 10000"},
      {"episodes = 1.5", ":1: episodes must be a whole number"},
      {"start.phase = { uniform = [1, 0] }", ":1: start.phase.uniform must be"},
      {"fields = ['body_poss']", "the nearest is body_pos"},
      {"\n\nfps = ", ":3: this is not valid TOML"}};
  for (const auto& [text, fault] : cases) {
    write_file(folder / "job.toml", text, true);
    EXPECT_TRUE(says(refusal([&] { load_job({"", folder / "job.toml", {}, {}}); }), fault));
  }
}

TEST(Job, StepRateIsTheLeastMultipleOfTheFrameRateFrom240Up) {
  for (const auto& [fps, rate] :
       {std::pair("30", 240), {"25", 250}, {"100", 300}, {"240", 240}, {"500", 500}}) {
    EXPECT_EQ(job_with("track", {{"fps", fps, ""}}).step_rate(), rate);
  }
}

TEST(Episode, FirstIsNominalAndTheRestDrawWithinRange) {
  const Job job = job_with("track");
  EXPECT_EQ(drawn(job, job.character.mass_scale, 0), 1);
  std::set<double> scales;
  for (int number = 1; number <= 200; ++number) {
    scales.insert(drawn(job, job.character.mass_scale, number));
  }
  EXPECT_EQ(scales.size(), 200);
  EXPECT_NEAR(*scales.begin(), 0.855, 0.005);
  EXPECT_NEAR(*scales.rbegin(), 1.145, 0.005);
}

TEST(Episode, DropVelocityHasItsSpread) {
  const Job job = job_with("drop");
  Vector sum = Vector::Zero();
  Matrix squares = Matrix::Zero();
  for (int number = 0; number < 2000; ++number) {
    const Vector velocity = episode_of(job, number).velocity;
    sum += velocity / 2000;
    squares += velocity * velocity.transpose() / 2000;
  }
  EXPECT_LT(sum.norm(), 0.15);
  EXPECT_LT((squares - 2.25 * Matrix::Identity()).cwiseAbs().maxCoeff(), 0.25);
}

TEST(Episode, ChangingOneSettingLeavesTheOtherDrawsAlone) {
  const Job before = job_with("track");
  const Job after = job_with("track", {{"character.mass_scale", "2", ""}});
  EXPECT_EQ(drawn(after, after.character.properties[0], 3),
            drawn(before, before.character.properties[0], 3));
  EXPECT_EQ(drawn(after, after.character.strength, 3), drawn(before, before.character.strength, 3));
  EXPECT_NE(episode_of(after, 3).id, episode_of(before, 3).id);
}

TEST(Episode, IdFollowsOnlyWhatShapesIt) {
  const auto id = [](const char* key, const char* value) {
    return episode_of(job_with("drop", {{key, value, ""}}), 1).id;
  };
  const std::int64_t plain = id("episodes", "1");
  EXPECT_GE(plain, 0);
  EXPECT_EQ(id("episodes", "9"), plain);
  EXPECT_EQ(id("fields", "body_pos"), plain);
  EXPECT_EQ(id("compress", "none"), plain);
  EXPECT_NE(id("seed", "1"), plain);
  EXPECT_NE(id("fps", "60"), plain);
}

TEST(Episode, LengthIsTheClipsUnlessItIsLimitedOrUnpowered) {
  EXPECT_EQ(episode_of(job_with("track"), 0).frames, 150);
  EXPECT_EQ(episode_of(job_with("track", {{"duration", "2", ""}}), 0).frames, 60);
  EXPECT_EQ(episode_of(job_with("track", {{"duration", "9", ""}}), 0).frames, 150);
  EXPECT_EQ(episode_of(job_with("drop", {{"duration", "9", ""}}), 0).frames, 270);
}

}  // namespace
}  // namespace tumble::test
