#include "host/fit/supports/support_shapes.h"
#include "tests/support/helpers.h"

namespace tumble::test {
namespace {

struct Climb {
  std::vector<supports::Support> supports;
  double spheres_read_for_each_step;
};

/// Infers the supports of footfalls that rise evenly. Each foot swings clear between them.
Climb climb(int steps, double rise) {
  std::vector<StaticContact> rests;
  std::vector<supports::Sphere> spheres;
  for (int i = 0; i < steps; ++i) {
    const Vector heel(0.6 * i, 0.2 * (i % 2), 0.2 + rise * i);
    rests.push_back(
        {StaticContact::kFoot, 0, 15 * i, 15 * i + 10, {heel, heel + Vector(0.1, 0, 0)}});
    for (int k = 0; k < 16; ++k) {
      const double way = k / 16.0;
      spheres.push_back({heel + Vector(0.6 * way, 0, 0.04 + rise * way), 0.04, false, k > 0});
    }
  }
  const supports::SphereSet space(spheres);
  for (const StaticContact& rest : rests) {
    EXPECT_TRUE(supports::has_room_under(rest, space, false));
  }
  const std::vector<supports::Support> found = supports::fit_supports(rests, {}, space, 4);
  return {found, static_cast<double>(space.spheres_read()) / steps};
}

TEST(Supports, ALongerSlopeOrStaircaseTakesNoMoreWorkForEachStep) {
  constexpr double kSlope = 0.07, kStairs = 0.4;
  for (const double rise : {kSlope, kStairs}) {
    const Climb brief = climb(50, rise);
    const Climb lengthy = climb(500, rise);
    EXPECT_LT(lengthy.spheres_read_for_each_step, 1.5 * brief.spheres_read_for_each_step);
    ASSERT_EQ(lengthy.supports.size(), rise == kSlope ? 1 : 4);
    EXPECT_EQ(lengthy.supports[0].box.size.x() > 149, rise == kSlope);
  }
}

TEST(BoxTree, TakesTheNearestAndThenTheFirst) {
  std::vector<Box> boxes;
  for (const double x : {5.0, 0.5, -1.0, 0.2, 2.0, 9.0}) {
    boxes.emplace_back(Vector(x, 0, x));
  }
  BoxTree tree(boxes);
  const Eigen::AlignedBox2d from(Eigen::Vector2d(0, 0), Eigen::Vector2d(1, 1));
  std::vector<int> taken;
  while (const auto item = tree.take_nearest(from, 4)) {
    taken.push_back(*item);
  }
  EXPECT_EQ(taken, (std::vector{1, 3, 2, 4, 0}));
}

}  // namespace
}  // namespace tumble::test
