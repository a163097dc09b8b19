#include "host/score/paper_metrics.h"

#include <algorithm>
#include <numeric>

#include "host/model/humanoid.h"

namespace tumble::scoring {
namespace {

/// Papers take the ground to be at zero. A file whose floor is further from that than this many
/// metres has some other origin, so its own floor is used.
constexpr double kMaxGroundOffset = 0.3;
// The frame rates of the datasets on which the metrics were defined.
constexpr double kTextToMotionRate = 20, kDanceRate = 30;

double mean_of(const std::vector<double>& values) {
  return values.empty() ? NAN
                        : std::accumulate(values.begin(), values.end(), 0.0) /
                              static_cast<double>(values.size());
}

int frames_at(const GivenClip& clip, double rate) {
  return 1 + static_cast<int>(clip.fit.motion.duration() * rate + 0.01);
}

Path resampled(const GivenClip& clip, int joint, double rate) {
  const Path& rows = clip.joints[joint];
  Path path;
  for (int frame = 0; frame < frames_at(clip, rate); ++frame) {
    const double place = std::min(frame / (rate * clip.frame_time()), clip.rows() - 1.0);
    const auto row = static_cast<int>(place);
    path.emplace_back(rows[row] +
                      (place - row) * (rows[std::min(row + 1, clip.rows() - 1)] - rows[row]));
  }
  return path;
}

double horizontal_move(const Path& path, int frame) {
  return (path[frame + 1] - path[frame]).head<2>().norm();
}

/// The ragdoll's shapes stand for the mesh.
void measure_as_physdiff(const GivenClip& clip, double ground, PaperMetrics& metrics) {
  constexpr double kTolerance = 0.005;
  const Ragdoll& ragdoll = clip.fit.ragdoll;
  const std::vector<FloorPoint> points = floor_points(ragdoll);
  std::vector<double> above, below, slides;
  Pose before;
  for (int frame = 0; frame < frames_at(clip, kTextToMotionRate); ++frame) {
    Pose pose = pose_at_time(ragdoll, clip.fit.motion, frame / kTextToMotionRate);
    const double lowest = lowest_point(ragdoll, pose) - ground;
    above.push_back(std::max(0.0, lowest - kTolerance));
    below.push_back(std::max(0.0, -lowest - kTolerance));
    std::vector<double> moves;
    for (const FloorPoint& point : points) {
      if (frame > 0 && humanoid::is_foot(point.body) &&
          std::max(point.height(pose), point.height(before)) < ground + kTolerance) {
        moves.push_back((point.place(pose) - point.place(before)).head<2>().norm());
      }
    }
    if (frame > 0 && clip.fit.is_humanoid) {
      slides.push_back(moves.empty() ? 0 : mean_of(moves));
    }
    before = std::move(pose);
  }
  metrics.floating = 1000 * mean_of(above);
  metrics.penetrate = 1000 * mean_of(below);
  metrics.skate = 1000 * mean_of(slides);
}

double skating_ratio(const GivenClip& clip, double ground) {
  constexpr double kContactHeight = 0.05, kLongestMove = 0.025;
  constexpr int kHalfWindow = 2;
  const int moves = frames_at(clip, kTextToMotionRate) - 1;
  std::vector<double> skates(moves, 0);
  for (const int joint : clip.toes) {
    const Path toe = resampled(clip, joint, kTextToMotionRate);
    for (int frame = 0; frame < moves; ++frame) {
      double nearby = 0;
      for (int i = std::max(frame - kHalfWindow, 0); i <= frame + kHalfWindow && i < moves; ++i) {
        nearby += horizontal_move(toe, i) / (2 * kHalfWindow + 1);
      }
      if (std::max(toe[frame].z(), toe[frame + 1].z()) < ground + kContactHeight &&
          std::min(horizontal_move(toe, frame), nearby) > kLongestMove) {
        skates[frame] = 1;
      }
    }
  }
  return mean_of(skates);
}

double physical_foot_contact(const GivenClip& clip) {
  constexpr double kReportedScale = 10'000;
  const Path root = resampled(clip, 0, kDanceRate);
  std::vector<double> terms;
  double largest = 1e-12;
  for (std::size_t frame = 1; frame + 1 < root.size(); ++frame) {
    Vector acceleration = root[frame + 1] - 2 * root[frame] + root[frame - 1];
    acceleration.z() = std::max(acceleration.z(), 0.0);
    largest = std::max(largest, terms.emplace_back(acceleration.norm()));
  }
  for (int side = 0; side < 2; ++side) {
    const Path ankle = resampled(clip, clip.ankles[side], kDanceRate);
    const Path toe = resampled(clip, clip.toes[side], kDanceRate);
    for (int i = 0; i < std::ssize(terms); ++i) {
      terms[i] *= std::min(horizontal_move(ankle, i + 1), horizontal_move(toe, i + 1));
    }
  }
  return kReportedScale * mean_of(terms) / largest;
}

double mean_jerk(const GivenClip& clip) {
  std::vector<double> means;
  for (const Path& path : clip.joints) {
    std::vector<double> jerks;
    for (std::size_t row = 3; row < path.size(); ++row) {
      jerks.push_back((path[row] - 3 * path[row - 1] + 3 * path[row - 2] - path[row - 3]).norm());
    }
    means.push_back(mean_of(jerks));
  }
  return mean_of(means) / std::pow(clip.frame_time(), 3) / 1000;
}

}  // namespace

PaperMetrics measure_as_papers(const GivenClip& clip) {
  const double ground = std::abs(clip.floor_offset) < kMaxGroundOffset ? -clip.floor_offset : 0;
  PaperMetrics metrics;
  measure_as_physdiff(clip, ground, metrics);
  metrics.jerk = mean_jerk(clip);
  if (clip.fit.is_humanoid) {
    metrics.skating_ratio = skating_ratio(clip, ground);
    metrics.foot_contact = physical_foot_contact(clip);
  }
  return metrics;
}

}  // namespace tumble::scoring
