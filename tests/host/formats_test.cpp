#include <regex>

#include "host/import/arrays/datum.h"
#include "host/import/bvh/bvh.h"
#include "host/motion/pose.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

const std::string kSkeleton = R"(HIERARCHY
ROOT base
{
  OFFSET 9 9 9
  CHANNELS 4 Zrotation Xposition Yposition Zposition
  JOINT upper arm
  {
    OFFSET 1.0 0 0
    CHANNELS 2 Xrotation Yrotation
    End Site
    {
      OFFSET 0 0 2.0
    }
  }
}
)";
const std::string kSmall =
    kSkeleton + "MOTION\nFrames: 2\nFrame Time: .05\n0 0 0 0 0 0\n90.0 1.5 2 3 90 90\n";

std::string edited(const std::string& from, const std::string& to) {
  return std::regex_replace(kSmall, std::regex(from), to);
}

TEST(Arrays, ManyUnpackedMembersFillAHeapButOneLargeOneDoesNot) {
  arrays::Heap batch;
  batch.keep(std::string(32 << 20, 0));
  EXPECT_FALSE(batch.is_full());
  arrays::Heap members;
  for (int i = 0; i < 32; ++i) {
    members.keep(std::string(1 << 20, 0));
  }
  EXPECT_TRUE(members.is_full());
  members.mark_needed();
  EXPECT_FALSE(members.is_full());
}

TEST(Bvh, ChannelsComposeInTheirOrderAndTheRootsReplaceItsOffset) {
  const Clip clip = parse_bvh(kSmall, "a.bvh");
  EXPECT_EQ(clip.rows, 2);
  EXPECT_EQ(clip.frame_time, 0.05);
  EXPECT_EQ(clip.bones[1].name, "upper arm");
  EXPECT_TRUE(clip.warnings.empty());
  const Pose pose = pose_at(clip, PositionRule::kReplace, 1);
  EXPECT_LT((pose[1].position - Vector(1.5, 3, 3)).norm(), 1e-6);
  EXPECT_LT((pose[2].position - Vector(1.5, 5, 3)).norm(), 1e-6);
}

TEST(Bvh, OtherSpellingsReadTheSame) {
  const Vector tip = pose_at(parse_bvh(kSmall, ""), PositionRule::kReplace, 1)[2].position;
  for (const std::string& text :
       {edited("\n", "\r\r\n"), edited("HIERARCHY\n", ""), edited("Frames: 2\n", ""),
        edited("Frame Time: ", "Frames Time:\t"), edited("Frames: ", "Frames :"),
        edited("End Site", "End site tip"), edited("MOTION", "// a note\nMOTION"),
        edited("90.0 1.5 2 3 90 90", "90.0,1.5,2,3,90,90"),
        edited("90.0 1.5 2 3 90 90", "90,0;1,5;2;3;90;90"), edited("90.0 1.5", "+450 15e-1"),
        edited("\n0 0 0 0", "\n1e-999 -0 0. .0"), edited("90 90\n", "90 90"),
        kSmall + std::string(3, '\0') + "\x1A"}) {
    const Clip clip = parse_bvh(text, "a.bvh");
    EXPECT_EQ(clip.rows, 2) << text;
    EXPECT_TRUE(clip.warnings.empty()) << text;
    EXPECT_LT((pose_at(clip, PositionRule::kReplace, 1)[2].position - tip).norm(), 1e-6) << text;
  }
}

TEST(Bvh, EachRepairWarnsOnceWithItsLine) {
  const std::pair<std::string, const char*> cases[] = {
      {edited("Frames: 2", "Frames: 2000000000"), "a.bvh:17: Frames says 2000000000"},
      {edited("Frames: 2", "Frames: 3") + "1 2 -", "a.bvh:21: the last row is cut short"},
      {kSmall + "8 1 9\n7 9\n", "a.bvh:21: this is not a row"},
      {edited("0 0 0 0 0 0", "0 0 0\n0 0 0"), "a.bvh:19: rows do not keep to lines"}};
  for (const auto& [text, warning] : cases) {
    const Clip clip = parse_bvh(text, "a.bvh");
    EXPECT_EQ(clip.rows, 2);
    ASSERT_EQ(clip.warnings.size(), 1) << text;
    EXPECT_TRUE(says(clip.warnings[0], warning));
  }
}

TEST(Bvh, EachFaultIsNamedWithItsLine) {
  const std::pair<std::string, const char*> cases[] = {
      {" \n", ":1: the file is empty"},
      {"hello", ":1: there is no HIERARCHY"},
      {kSkeleton, ":15: there is a skeleton but no MOTION"},
      {kSkeleton.substr(0, kSkeleton.find("End")), ":9: the brace of \"upper arm\" on line 6"},
      {edited("MOTION", "}\nMOTION"), ":16: this brace"},
      {edited("OFFSET 1.0 0 0", "OFFSET 1.0 0"), ":8: OFFSET needs three numbers"},
      {edited("CHANNELS 2", "CHANNELS 1"), ":9: CHANNELS names more"},
      {edited("Yrotation", "Wrotation"), ":9: \"Wrotation\" is not a channel"},
      {edited("Time: .05", "Time: -1"), ":18: Frame Time is \"-1\""},
      {edited("Frame Time: .05\n", ""), ":18: Frame Time is missing"},
      {edited("\n0 0 0 0 0 0[^]*", "\n"), ":18: MOTION has no rows"},
      {edited("1.5", "inf"), ":20: value 2 of this row is \"inf\""},
      {edited("1.5", "1e300"), ":20: value 2"},
      {edited("\n0 0 0 0", "\n0 0 0"), ":19: this row has 5 values, but the skeleton has 6"},
      {kSmall + "oops\n0 0 0 0 0 0\n", ":21: value 1"}};
  for (const auto& [own, fault] : cases) {
    for (const char* end : {"\n", "\r\n", "\r"}) {
      const std::string text = std::regex_replace(own, std::regex("\n"), end);
      EXPECT_TRUE(says(refusal([&] { parse_bvh(text, "a.bvh"); }), std::string("a.bvh") + fault));
    }
  }
}

TEST(Bvh, SkeletonsAreTakenUpToTheLimitsAndRefusedPastThem) {
  const auto parse = [](int joints, bool nested) {
    std::string text = "HIERARCHY\nROOT r\n{\nCHANNELS 1 Xrotation\n";
    for (int i = 1; i < joints; ++i) {
      text += nested ? "JOINT j\n{\n" : "JOINT j\n{\nEnd Site\n{\n}\n}\n";
    }
    parse_bvh(text + std::string(nested ? joints : 1, '}') + "\nMOTION\nFrame Time: 1\n0\n",
              "a.bvh");
  };
  EXPECT_NO_THROW(parse(256, true));
  EXPECT_TRUE(says(refusal([&] { parse(257, true); }), "limit of 256 levels"));
  EXPECT_NO_THROW(parse(1024, false));
  EXPECT_TRUE(says(refusal([&] { parse(1025, false); }), "limit of 1,024 bones"));
}

/// Writes a random skeleton with random channels, and works out where its bones are.
class RandomClip {
 public:
  explicit RandomClip(Random& random)
      : random_(random), scale_(std::pow(10, random.between(-3, 3))) {
    add_bone(Eigen::Isometry3d::Identity(), 0);
  }

  std::string text() const {
    return "HIERARCHY\n" + skeleton_ + "MOTION\nFrames: 1\nFrame Time: 0.1\n" + row_;
  }
  double scale() const { return scale_; }
  std::vector<Vector> positions;

 private:
  void add_bone(const Eigen::Isometry3d& parent, int depth) {
    Vector translation = random_.vector(scale_);
    skeleton_ += fmt::format("{} b\n{{\nOFFSET {} {} {}\n", depth == 0 ? "ROOT" : "JOINT",
                             translation.x(), translation.y(), translation.z());
    Rotation rotation = Rotation::Identity();
    const int channels = random_.below(7) + (depth == 0 ? 1 : 0);
    skeleton_ += fmt::format("CHANNELS {}", channels);
    for (int i = 0; i < channels; ++i) {
      const int axis = random_.below(3);
      const bool is_rotation = random_.below(3) != 0;
      const double value =
          is_rotation ? random_.between(-800, 800) : random_.between(-scale_, scale_);
      skeleton_ += fmt::format(" {}{}", "XYZ"[axis], is_rotation ? "rotation" : "position");
      row_ +=
          random_.below(2) == 0 ? fmt::format("{:.10f} ", value) : fmt::format("{:.12e} ", value);
      if (is_rotation) {
        rotation = rotation * Eigen::AngleAxisd(value * kDegree, Vector::Unit(axis));
      } else {
        translation[axis] = value;
      }
    }
    skeleton_ += "\n";
    const Eigen::Isometry3d world = parent * Eigen::Translation3d(translation) * rotation;
    positions.emplace_back(world.translation());
    for (int child = depth < 4 ? random_.below(3) : 0; child > 0; --child) {
      add_bone(world, depth + 1);
    }
    skeleton_ += "}\n";
  }

  Random& random_;
  double scale_;
  std::string skeleton_, row_;
};

TEST(Bvh, RandomSkeletonsOrdersAndScalesGiveTheSameForwardKinematics) {
  EXPECT_TRUE(rc::check([] {
    Random random;
    const RandomClip made(random);
    const Pose pose = pose_at(parse_bvh(made.text(), "a.bvh"), PositionRule::kReplace, 0);
    RC_ASSERT(pose.size() == made.positions.size());
    for (std::size_t b = 0; b < pose.size(); ++b) {
      RC_ASSERT((pose[b].position - made.positions[b]).norm() < 3e-6 * made.scale());
    }
  }));
}

}  // namespace
}  // namespace tumble::test
