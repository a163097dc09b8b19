#include "host/fit/supports/support_shapes.h"

#include <fmt/format.h>

#include <Eigen/LU>
#include <algorithm>
#include <unordered_set>

#include "host/core/text.h"

namespace tumble::supports {
namespace {

// Lengths are in metres.
constexpr double kOnSurface = 0.03;   // how far a contact may be from its support's top
constexpr double kMaxSinking = 0.04;  // how far the motion may dip under it, which grounding mends
/// Both of those, for a hand, a knee or toes, which a ragdoll's rigid shapes place less exactly.
constexpr double kLooseContactTolerance = 0.09;
constexpr double kMinTreadHeight = 0.06;  // a lower one is just an uneven floor
constexpr double kMinLooseWidth = 0.2;    // of a support for such parts alone, to be believed
/// A hand may sink this much further, since many sources do not show that it lies flat.
constexpr double kHandSlack = 0.15;
constexpr double kSlab = 0.05;      // the thickness of a support that cannot reach the floor
constexpr double kMargin = 0.2;     // by which a support reaches past its contacts, where it can
constexpr double kSideGap = 0.03;   // that this margin leaves to the motion
constexpr double kMaxStride = 1.1;  // contacts that are further apart share no support

// Footfalls on stairs lie in a plane too, but a steeper one than any ramp that is walked.
constexpr double kMinSlope = 1.5 * kDegree, kMaxSlope = 20 * kDegree;
constexpr int kRampRests = 4;
constexpr double kMinRampRise = 0.08;

/// A support as it is being fitted. `top` has its origin on the top face, and its Z out of it.
struct Tread {
  Placement top;
  Rectangle outline = {};
  bool is_solid = false;  // whether it goes down to the floor
  std::vector<const StaticContact*> contacts = {};

  Vector local(const Vector& point) const {
    return top.rotation.conjugate() * (point - top.position);
  }
};

bool is_loose(const StaticContact& contact) { return contact.part >= kKnee; }

bool lies_on(const StaticContact& contact, const Tread& tread) {
  const double height = tread.local(contact.place()).z();
  const double tolerance = is_loose(contact) ? kLooseContactTolerance : kOnSurface;
  return height < tolerance && height > -tolerance - (contact.part == kHand ? kHandSlack : 0);
}

Rectangle outline_of(const StaticContact& contact, const Tread& tread) {
  Rectangle outline;
  for (const Vector& point : contact.points) {
    outline.extend(tread.local(point).head<2>());
  }
  return outline;
}

Rectangle padded(const Rectangle& rectangle, double by) {
  return {rectangle.min().array() - by, rectangle.max().array() + by};
}

template <class Transform>
BoxTree tree_of_places(const std::vector<const StaticContact*>& contacts,
                       const Transform& transform) {
  std::vector<Box> boxes(contacts.size());
  std::ranges::transform(contacts, boxes.begin(), [&](const StaticContact* contact) {
    return Box(transform(contact->place()));
  });
  return BoxTree(boxes);
}

/// How far each kind of sphere may be under a tread's top.
struct Sinking {
  double still, sweeping, hand;
};

/// Of some spheres in a tread's frame, the ones that would be inside it if it had no edges.
SphereSet spheres_under(const std::vector<Sphere>& near, bool is_solid, const Sinking& allowed) {
  std::vector<Sphere> under;
  for (const auto& [at, radius, is_hand, is_sweeping] : near) {
    const double sinking = is_hand ? allowed.hand : is_sweeping ? allowed.sweeping : allowed.still;
    if (at.z() - radius < -sinking && (is_solid || at.z() + radius > -kSlab)) {
      // One whose centre is above the top crosses that with a smaller circle.
      const double above = std::max(0.0, at.z() + sinking);
      under.push_back(
          {at, std::sqrt(std::max(0.0, radius * radius - above * above)), is_hand, is_sweeping});
    }
  }
  return SphereSet(std::move(under));
}

/// Takes in those of `others` that the tread can reach without blocking the motion, from `seed`
/// outward, and then widens it.
Tread grown(Tread tread, const StaticContact& seed, const std::vector<const StaticContact*>& others,
            const std::vector<Sphere>& near) {
  const SphereSet far_under =
      spheres_under(near, tread.is_solid,
                    {kLooseContactTolerance, kMaxSinking, kLooseContactTolerance + kHandSlack});
  const auto take = [&](const StaticContact& contact) {
    for (const Vector& point : contact.points) {
      const Rectangle wider = Rectangle(tread.outline).extend(tread.local(point).head<2>());
      const bool is_first = &point == contact.points.data();
      if (far_under.is_clear(wider, -kMaxSinking)) {
        tread.outline = wider;
        tread.contacts.insert(tread.contacts.end(), is_first ? 1 : 0, &contact);
      } else if (is_first) {
        return;
      }
    }
  };
  take(seed);
  if (tread.contacts.empty()) {
    return tread;
  }
  BoxTree waiting = tree_of_places(others, [&](const Vector& place) { return tread.local(place); });
  while (const std::optional<int> nearest = waiting.take_nearest(tread.outline, kMaxStride)) {
    take(*others[*nearest]);
  }
  const SphereSet under = spheres_under(near, tread.is_solid, {kMaxSinking, 0, kMaxSinking});
  constexpr int kSteps = 10;
  for (int side = 0; side < 4 * kSteps; ++side) {
    // Only the new strip need be clear by the full gap.
    Rectangle strip = tread.outline;
    const int axis = side % 2;
    const double edge =
        side % 4 < 2 ? strip.min()[axis] - kMargin / kSteps : strip.max()[axis] + kMargin / kSteps;
    strip.min()[axis] = strip.max()[axis] = edge;
    if (under.is_clear(strip, kSideGap * static_cast<double>(side >= 8))) {
      tread.outline.extend(strip);
    }
  }
  return tread;
}

/// Leaves out the loose contacts, if the others are enough to give a ramp.
std::vector<const StaticContact*> most_exact(std::vector<const StaticContact*> contacts) {
  const auto is_inexact = [](const StaticContact* contact) { return is_loose(*contact); };
  if (std::ssize(contacts) - std::ranges::count_if(contacts, is_inexact) >= kRampRests) {
    std::erase_if(contacts, is_inexact);
  }
  return contacts;
}

/// The least-squares plane through some contacts. Footfalls in a line say nothing of the slope
/// across it, so that is drawn toward zero.
Placement plane_through(const std::vector<const StaticContact*>& contacts) {
  constexpr double kLevelling = 0.1;  // m², beside the contacts' variance across their line
  const auto count = static_cast<double>(contacts.size());
  Vector middle = Vector::Zero();
  for (const StaticContact* contact : contacts) {
    middle += contact->place() / count;
  }
  Matrix moments = Matrix::Zero();
  for (const StaticContact* contact : contacts) {
    moments += (contact->place() - middle) * (contact->place() - middle).transpose();
  }
  const double line = std::atan2(2 * moments(0, 1), moments(0, 0) - moments(1, 1)) / 2;
  const Eigen::Vector2d across(-std::sin(line), std::cos(line));
  const Eigen::Matrix2d spread = moments.topLeftCorner<2, 2>() +
                                 1e-4 * Eigen::Matrix2d::Identity() +
                                 kLevelling * count * across * across.transpose();
  const Eigen::Vector2d slope = spread.inverse() * moments.topRightCorner<2, 1>();
  return {middle,
          frame_from(2, Vector(-slope.x(), -slope.y(), 1), 0, Vector(slope.x(), slope.y(), 0))};
}

double slope_of(const Tread& tread) {
  return angle_between(tread.top.rotation * Vector::UnitZ(), Vector::UnitZ());
}

/// Whether the contacts climb steadily. Two or three levels would fit a plane by chance.
bool is_ramp(const Tread& tread) {
  std::vector<double> heights;
  heights.reserve(tread.contacts.size());
  for (const StaticContact* contact : tread.contacts) {
    heights.push_back(contact->place().z());
  }
  std::ranges::sort(heights);
  const auto is_repeat = [](double a, double b) { return b - a < 0.015; };
  heights.erase(std::unique(heights.begin(), heights.end(), is_repeat), heights.end());
  return std::ssize(heights) >= kRampRests && heights.back() - heights.front() > kMinRampRise &&
         slope_of(tread) > kMinSlope && slope_of(tread) < kMaxSlope;
}

bool is_believable(const Tread& tread) {
  const bool is_for_loose_parts = std::ranges::all_of(
      tread.contacts, [](const StaticContact* contact) { return is_loose(*contact); });
  return !tread.contacts.empty() &&
         (slope_of(tread) > kMinSlope || tread.top.position.z() > kMinTreadHeight) &&
         (!is_for_loose_parts || tread.outline.sizes().minCoeff() > kMinLooseWidth);
}

class SupportFitter {
 public:
  SupportFitter(const std::vector<StaticContact>& needed,
                const std::vector<StaticContact>& on_floor, const SphereSet& space)
      : space_(space) {
    for (const StaticContact& contact : needed) {
      seeds_.push_back(&contact);
    }
    left_.insert(seeds_.begin(), seeds_.end());
    all_ = seeds_;
    for (const StaticContact& contact : on_floor) {
      all_.push_back(&contact);
    }
    std::ranges::stable_sort(seeds_, {},
                             [](const StaticContact* contact) { return is_loose(*contact); });
    std::ranges::stable_sort(all_, {}, &StaticContact::first);
    exact_ = most_exact(all_);
    places_ = tree_of_places(all_, std::identity());
  }

  std::vector<Tread> fit(int max_count) {
    std::vector<Tread> treads;
    for (std::size_t s = 0; s < seeds_.size() && std::ssize(treads) < max_count; ++s) {
      const StaticContact& seed = *seeds_[s];
      if (!left_.contains(&seed)) {
        continue;
      }
      Tread best = level_tread(seed);
      const double to_beat = score(best) + 0.5;  // a level tread is the simpler
      for (const Tread& ramp : ramps_through(seed)) {
        best = score(ramp) > std::max(to_beat, score(best)) ? ramp : best;
      }
      left_.erase(&seed);
      for (const StaticContact* contact : best.contacts) {
        left_.erase(contact);
      }
      if (is_believable(best)) {
        treads.push_back(std::move(best));
      }
    }
    return treads;
  }

 private:
  /// The contacts that a tread explains, with loose ones counting less, and then a little for being
  /// solid and wide.
  double score(const Tread& tread) const {
    double explained = 0;
    for (const StaticContact* contact : tread.contacts) {
      explained += !left_.contains(contact) ? 0 : is_loose(*contact) ? 0.4 : 1;
    }
    const double width = tread.contacts.empty() ? 0 : tread.outline.sizes().minCoeff();
    return explained + 0.4 * std::min(width, 2 * kMargin) +
           (tread.is_solid && width > 0 ? 0.03 : 0);
  }

  /// The contacts whose places, in the frame of `top`, may be within a box. They are in order of
  /// time.
  std::vector<const StaticContact*> contacts_within(const Placement& top, const Box& region) const {
    const Matrix to_local = top.rotation.conjugate().toRotationMatrix();
    std::vector<int> found;
    places_.for_each(
        [&](const Box& box) { return region.intersects(seen_from(top, to_local, box)); },
        [&](int r) { found.push_back(r); });
    std::ranges::sort(found);
    std::vector<const StaticContact*> contacts(found.size());
    std::ranges::transform(found, contacts.begin(), [&](int r) { return all_[r]; });
    return contacts;
  }

  /// The solid tread and the slab that grow from a seed, over the contacts within a window.
  std::array<Tread, 2> grown_within(const Rectangle& window, const Placement& top,
                                    const StaticContact& seed, bool only_left) const {
    const Tread plane{top};
    std::vector<const StaticContact*> others = contacts_within(
        top, {Vector(window.min().x(), window.min().y(), -kLooseContactTolerance - kHandSlack),
              Vector(window.max().x(), window.max().y(), kLooseContactTolerance)});
    std::erase_if(others, [&](const StaticContact* contact) {
      return contact == &seed || (only_left && !left_.contains(contact)) ||
             !lies_on(*contact, plane);
    });
    Rectangle widest = outline_of(seed, plane);
    for (const StaticContact* contact : others) {
      widest.extend(outline_of(*contact, plane));
    }
    const std::vector<Sphere> near =
        space_.near(top, widest, std::numbers::sqrt2 * kMargin + kSideGap, 0);
    return {grown({top, {}, true}, seed, others, near),
            grown({top, {}, false}, seed, others, near)};
  }

  /// The same over all contacts, at a cost that follows the treads' size and not the clip's. The
  /// window widens until it holds every contact that they could reach.
  std::array<Tread, 2> grown_from(const Placement& top, const StaticContact& seed,
                                  bool only_left) const {
    constexpr double kFirstReach = 4 * kMaxStride, kWidening = 4;
    for (double reach = kFirstReach;; reach *= kWidening) {
      const Rectangle window = padded(outline_of(seed, {top}), reach);
      std::array<Tread, 2> treads = grown_within(window, top, seed, only_left);
      if (std::ranges::all_of(treads, [&](const Tread& tread) {
            return tread.contacts.empty() || window.contains(padded(tread.outline, kMaxStride));
          })) {
        return treads;
      }
    }
  }

  /// With `only_left`, the tread takes in only contacts that still need a support.
  Tread best_of(const std::vector<Placement>& tops, const StaticContact& seed,
                bool only_left) const {
    Tread best;
    for (const Placement& top : tops) {
      for (const Tread& tread : grown_from(top, seed, only_left)) {
        best = score(tread) > score(best) ? tread : best;
      }
    }
    return best;
  }

  Tread level_tread(const StaticContact& seed) const {
    const Vector around(2 * kMaxStride, 2 * kMaxStride, 2 * kOnSurface);
    std::vector<double> heights;
    for (const StaticContact* contact : contacts_within({seed.place()}, Box(-around, around))) {
      const Vector apart = contact->place() - seed.place();
      if (left_.contains(contact) && is_loose(*contact) == is_loose(seed) &&
          std::abs(apart.z()) < 2 * kOnSurface && apart.norm() < 2 * kMaxStride) {
        heights.push_back(apart.z());
      }
    }
    const double lift = std::clamp((quantile(heights, 0.2) + quantile(heights, 0.8)) / 2,
                                   -0.9 * kOnSurface, 0.9 * kOnSurface);
    std::vector<Placement> tops;
    for (int degrees = 0; degrees < 90; degrees += 15) {
      tops.push_back(
          {seed.place() + Vector(0, 0, lift), from_rotation_vector({0, 0, degrees * kDegree})});
    }
    return best_of(tops, seed, true);
  }

  /// Tries the plane of each run of contacts that has the seed, and fits it again to all that it
  /// meets.
  std::vector<Tread> ramps_through(const StaticContact& seed) const {
    std::vector<Tread> ramps;
    const auto at =
        std::ranges::lower_bound(exact_, seed.first, {}, &StaticContact::first) - exact_.begin();
    const int most = std::clamp(static_cast<int>(exact_.size()), kRampRests, 8 * kRampRests);
    for (const int count : {kRampRests, 3 * kRampRests, most}) {
      for (auto first = std::max<std::ptrdiff_t>(at - count + 1, 0);
           first <= at && first + count <= std::ssize(exact_); first += count / kRampRests) {
        Tread ramp{plane_through({exact_.begin() + first, exact_.begin() + first + count})};
        for (int round = 0; round < 3 && is_near_plane(ramp, seed); ++round) {
          ramp =
              best_of({ramp.contacts.empty() ? ramp.top : plane_through(most_exact(ramp.contacts))},
                      seed, false);
        }
        if (is_ramp(ramp) && is_near_plane(ramp, seed)) {
          ramps.push_back(std::move(ramp));
        }
      }
    }
    return ramps;
  }

  static bool is_near_plane(const Tread& ramp, const StaticContact& seed) {
    return lies_on(seed, ramp) && slope_of(ramp) > kMinSlope && slope_of(ramp) < kMaxSlope;
  }

  const SphereSet& space_;
  std::vector<const StaticContact*> seeds_;  // those that need a support, with the loose ones last
  std::vector<const StaticContact*> all_, exact_;  // by time
  BoxTree places_;                                 // of `all_`
  std::unordered_set<const StaticContact*> left_;  // those that still need a support
};

Support to_support(const Tread& tread) {
  double highest = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const Eigen::Vector2d at = tread.outline.corner(Rectangle::CornerType(corner));
    highest = std::max(highest, (tread.top * Placement{Vector(at.x(), at.y(), 0)}).position.z());
  }
  const double depth = tread.is_solid ? highest / std::cos(slope_of(tread)) : kSlab;
  const Eigen::Vector2d middle = tread.outline.center();
  const Eigen::Vector2d half = (tread.outline.sizes() / 2).cwiseMax(0.01);
  const Placement centre = tread.top * Placement{Vector(middle.x(), middle.y(), -depth / 2)};

  const StaticContact& first =
      **std::ranges::min_element(tread.contacts, {}, &StaticContact::first);
  const bool has_seat = std::ranges::count(tread.contacts, kSeat, &StaticContact::part) > 0;
  const std::string kind =
      slope_of(tread) > kMinSlope
          ? fmt::format("a ramp of {:.1f} degrees", slope_of(tread) / kDegree)
          : fmt::format("a {} {:.2f} m up", has_seat ? "seat" : "tread", tread.top.position.z());
  return {{0, ShapeType::kBox, centre.position, centre.rotation, {half.x(), half.y(), depth / 2}},
          fmt::format("{}: the {} stays still on it from {:.2f} s while the floor cannot bear the "
                      "body{}",
                      kind, first.part_name(), first.first / kRate,
                      tread.contacts.size() > 1
                          ? fmt::format(", and it has {}",
                                        counted(std::ssize(tread.contacts) - 1, "other contact"))
                          : "")};
}

}  // namespace

bool has_room_under(const StaticContact& contact, const SphereSet& space, bool is_lenient) {
  const Rectangle spot(Eigen::Vector2d::Zero());
  return spheres_under(space.near({contact.place()}, spot, 0, kMaxSinking), false,
                       {kMaxSinking, kMaxSinking, kMaxSinking + (is_lenient ? kHandSlack : 0)})
      .is_clear(spot, -kMaxSinking);
}

std::vector<Support> fit_supports(const std::vector<StaticContact>& needed,
                                  const std::vector<StaticContact>& on_floor,
                                  const SphereSet& space, int max_count) {
  std::vector<Support> all;
  std::ranges::transform(SupportFitter(needed, on_floor, space).fit(max_count),
                         std::back_inserter(all), to_support);
  return all;
}

}  // namespace tumble::supports
