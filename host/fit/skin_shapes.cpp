#include "host/fit/skin_shapes.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>

namespace tumble::general {
namespace {

constexpr double kFleshDensity = 1000;  // kg/m³
constexpr double kMinFill = 0.1;  // of its capsule, for a wing or a fin whose skin is one sheet
/// An outlier lies past this many times the median distance from the middle.
constexpr double kOutlying = 2.2;
constexpr double kEndShare = 0.01;   // of the points, that may lie past each end
constexpr double kSideShare = 0.15;  // past each side of a box, which gives it a round trunk's area
constexpr double kTighter = 0.9;     // the share of its volume for which a box is turned to a bone

Vector mean_of(const std::vector<Vector>& points) {
  return std::accumulate(points.begin(), points.end(), Vector(Vector::Zero())) /
         static_cast<double>(points.size());
}

template <class Measure>
double quantile_of(const std::vector<Vector>& points, double share, const Measure& measure) {
  std::vector<double> values(points.size());
  std::ranges::transform(points, values.begin(), measure);
  return quantile(std::move(values), share);
}

struct CapsuleFit {
  Vector from, to;
  double radius;
  double length;  // of the points along the axis
  double misfit = 0;
};

/// `points` are relative to their mean.
CapsuleFit fit_capsule(const std::vector<Vector>& points, const Vector& axis) {
  const auto along = [&](const Vector& point) { return point.dot(axis); };
  const double low = quantile_of(points, kEndShare, along);
  const double high = quantile_of(points, 1 - kEndShare, along);
  // Points on the ends lie nearer the axis than those on the sides, so this is above the median.
  const double radius =
      quantile_of(points, 0.6, [&](const Vector& point) { return rejected(point, axis).norm(); });
  // Each end is drawn in by less than the radius, so that neighbours meet at their joint.
  const double inset = std::min(0.8 * radius, (high - low) / 2);
  CapsuleFit fit{axis * (low + inset), axis * (high - inset), radius, high - low};
  for (const Vector& point : points) {
    const Vector nearest = axis * std::min(std::max(along(point), low + inset), high - inset);
    fit.misfit += std::abs((point - nearest).norm() - radius);
  }
  return fit;
}

Shape box_along(int body, const std::vector<Vector>& points, const Vector& along,
                double min_half_size) {
  int across = 0;  // rigs are modelled square to the world's axes
  along.cwiseAbs().minCoeff(&across);
  Shape box{body, ShapeType::kBox, Vector::Zero(), frame_from(2, along, 0, Vector::Unit(across))};
  for (int i = 0; i < 3; ++i) {
    const Vector axis = box.rotation * Vector::Unit(i);
    const auto place = [&](const Vector& point) { return point.dot(axis); };
    const double share = i == 2 ? kEndShare : kSideShare;
    const double low = quantile_of(points, share, place);
    const double high = quantile_of(points, 1 - share, place);
    box.position += axis * (low + high) / 2;
    box.size[i] = std::max((high - low) / 2, min_half_size);
  }
  return box;
}

}  // namespace

std::vector<Vector> without_outliers(std::vector<Vector> points) {
  const Vector middle = mean_of(points);
  const auto from_middle = [&](const Vector& point) { return (point - middle).norm(); };
  const double limit = kOutlying * quantile_of(points, 0.5, from_middle);
  std::erase_if(points, [&](const Vector& point) { return from_middle(point) > limit; });
  return points;
}

Shape box_in_skin(int body, const std::vector<Vector>& points, const std::vector<Vector>& bones,
                  double min_half_size) {
  Shape best = box_along(body, points, Vector::UnitZ(), min_half_size);
  for (const Vector& along : bones) {
    const Shape box = box_along(body, points, along, min_half_size);
    best = volume(box) < kTighter * volume(best) ? box : best;
  }
  return best;
}

Flesh capsule_in_skin(int body, std::vector<Vector> points, double min_radius) {
  const Vector middle = mean_of(points);
  Matrix covariance = Matrix::Zero();
  for (Vector& point : points) {
    point -= middle;
    covariance += point * point.transpose() / static_cast<double>(points.size());
  }
  const Eigen::SelfAdjointEigenSolver<Matrix> principal(covariance);  // the longest axis is last
  std::array<CapsuleFit, 3> fits;
  for (int axis = 0; axis < 3; ++axis) {
    fits[axis] = fit_capsule(points, principal.eigenvectors().col(axis));
  }
  const CapsuleFit& best = *std::ranges::min_element(fits, {}, &CapsuleFit::misfit);
  // An elliptic tube's semi-axes are √2 times its deviations. This is exact for an ellipsoid too.
  const double section =
      2 * std::numbers::pi * std::sqrt(std::abs(principal.eigenvalues().head<2>().prod()));
  const Shape capsule = capsule_between(body, middle + best.from, middle + best.to,
                                        std::max(best.radius, min_radius));
  return {capsule, kFleshDensity * std::max(section * fits[2].length, kMinFill * volume(capsule))};
}

}  // namespace tumble::general
