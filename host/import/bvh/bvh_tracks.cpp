#include "host/import/bvh/bvh_tracks.h"

#include <array>
#include <numbers>

namespace tumble::bvh {
namespace {

/// The sine and cosine of half an angle in degrees, within 1e-10, up to a common sign. Unlike the
/// library's, these vectorise, and are the same on every machine.
inline void half_angle(double degrees, double& sine, double& cosine) {
  constexpr double kRounder = 6755399441055744.0;  // adding 1.5·2⁵² rounds to a whole number
  const double revolutions = (degrees * (1.0 / 360) + kRounder) - kRounder;
  const double x = (degrees - 360 * revolutions) * (std::numbers::pi / 720);
  const double x2 = x * x;
  const double s =
      x *
      (1 + x2 * (-1.0 / 6 + x2 * (1.0 / 120 + x2 * (-1.0 / 5040 +
                                                    x2 * (1.0 / 362880 - x2 * (1.0 / 39916800))))));
  const double c =
      1 + x2 * (-0.5 + x2 * (1.0 / 24 + x2 * (-1.0 / 720 +
                                              x2 * (1.0 / 40320 + x2 * (-1.0 / 3628800 +
                                                                        x2 * (1.0 / 479001600))))));
  sine = 2 * s * c;
  cosine = 1 - 2 * s * s;
}

/// Multiplies each quaternion, on the right, by a rotation about `axis`.
template <std::size_t Rows>
void rotate(std::array<std::array<double, Rows>, 4>& q, int axis,
            const double* __restrict degrees) {
  double* __restrict w = q[0].data();
  double* __restrict a = q[1 + axis].data();
  double* __restrict b = q[1 + (axis + 1) % 3].data();
  double* __restrict c = q[1 + (axis + 2) % 3].data();
  for (std::size_t i = 0; i < Rows; ++i) {
    double sine = 0;
    double cosine = 0;
    half_angle(degrees[i], sine, cosine);
    const double old_w = w[i];
    const double old_b = b[i];
    w[i] = old_w * cosine - a[i] * sine;
    a[i] = a[i] * cosine + old_w * sine;
    b[i] = old_b * cosine + c[i] * sine;
    c[i] = c[i] * cosine - old_b * sine;
  }
}

}  // namespace

TrackBuilder::TrackBuilder(const std::vector<Channel>& channels, std::size_t expected_rows,
                           Clip& clip)
    : channels_(channels), clip_(clip), block_(channels.size() * kBlock) {
  clip_.tracks.resize(clip_.bones.size());
  for (const Channel& channel : channels_) {
    BoneTrack& track = clip_.tracks[channel.bone];
    if (channel.kind == Channel::kPosition) {
      track.position[channel.axis].reserve(expected_rows);
    } else if (channel.kind == Channel::kRotation) {
      for (std::vector<float>& component : track.rotation) {
        component.reserve(expected_rows);
      }
    }
  }
}

void TrackBuilder::add_row(std::span<const double> values) {
  for (std::size_t column = 0; column < values.size(); ++column) {
    block_[column * kBlock + filled_] = values[column];
  }
  if (++filled_ == kBlock) {
    flush();
  }
}

void TrackBuilder::finish() { flush(); }

void TrackBuilder::flush() {
  // A channel that a joint names twice replaces its first use.
  const auto put = [&](std::vector<float>& to, const double* from) {
    to.resize(clip_.rows);
    to.insert(to.end(), from, from + filled_);
  };
  for (std::size_t column = 0; column < channels_.size();) {
    const int bone = channels_[column].bone;
    BoneTrack& track = clip_.tracks[bone];
    std::array<std::array<double, kBlock>, 4> rotation{};
    rotation[0].fill(1);
    bool rotates = false;
    for (; column < channels_.size() && channels_[column].bone == bone; ++column) {
      const Channel& channel = channels_[column];
      if (channel.kind == Channel::kPosition) {
        put(track.position[channel.axis], &block_[column * kBlock]);
      } else if (channel.kind == Channel::kRotation) {
        rotate(rotation, channel.axis, &block_[column * kBlock]);
        rotates = true;
      }
    }
    for (int k = 0; rotates && k < 4; ++k) {
      put(track.rotation[k], rotation[k].data());
    }
  }
  clip_.rows += filled_;
  filled_ = 0;
}

}  // namespace tumble::bvh
