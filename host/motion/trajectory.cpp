#include "host/motion/trajectory.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "host/motion/smoothing.h"

namespace tumble {
namespace {

struct Term {
  int key;
  double weight;
};

/// Catmull-Rom's weights, with a one-sided slope at the first and last key.
std::array<Term, 4> cubic_terms(double position, int keys) {
  const int key = std::clamp(static_cast<int>(std::floor(position)), 0, std::max(keys - 2, 0));
  const int before = std::max(key - 1, 0);
  const int next = std::min(key + 1, keys - 1);
  const int after = std::min(key + 2, keys - 1);
  const double t = position - key;
  if (t <= 0 || t >= 1 || keys == 1) {
    return {{{before, 0}, {key, 1 - t}, {next, t}, {after, 0}}};
  }
  const double blend = t * t * (3 - 2 * t);
  const double leaving = t * (1 - t) * (1 - t) / (next - before);
  const double arriving = t * t * (t - 1) / (after - key);
  return {{{before, -leaving},
           {key, 1 - blend - arriving},
           {next, blend + leaving},
           {after, arriving}}};
}

}  // namespace

void Trajectory::add_key(const Vector& root, const std::vector<Rotation>& rotations) {
  const int key = keys();
  roots_.push_back(root);
  for (int body = 0; body < bodies_; ++body) {
    Rotation aligned = rotations[body];
    if ((key == 0 ? aligned.w() : aligned.dot(rotation(key - 1, body))) < 0) {
      aligned.coeffs() *= -1;
    }
    rotations_.push_back(aligned);
  }
}

void Trajectory::translate(const Vector& by) {
  for (Vector& root : roots_) {
    root += by;
  }
}

void Trajectory::smooth(double sigma) {
  roots_ = smoothed(roots_, sigma / frame_time_, Ends::kContinued);
  std::vector<Eigen::Vector4d> track(keys());
  for (int body = 0; body < bodies_; ++body) {
    for (int key = 0; key < keys(); ++key) {
      track[key] = rotation(key, body).coeffs();
    }
    track = smoothed(track, sigma / frame_time_, Ends::kContinued);
    for (int key = 0; key < keys(); ++key) {
      rotations_[index(key, body)] = Rotation(track[key].normalized());
    }
  }
}

Vector Trajectory::root_at(double time) const {
  Vector sum = Vector::Zero();
  for (const Term& term : cubic_terms(time / frame_time_, keys())) {
    sum += term.weight * roots_[term.key];
  }
  return sum;
}

void Trajectory::rotations_at(double time, std::vector<Rotation>& rotations) const {
  const std::array<Term, 4> terms = cubic_terms(time / frame_time_, keys());
  rotations.resize(bodies_);
  for (int body = 0; body < bodies_; ++body) {
    Eigen::Vector4d sum = Eigen::Vector4d::Zero();
    for (const Term& term : terms) {
      sum += term.weight * rotation(term.key, body).coeffs();
    }
    rotations[body] = Rotation(sum * (1 / sum.norm()));
  }
}

}  // namespace tumble
