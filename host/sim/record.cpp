#include "host/sim/record.h"

#include <Eigen/LU>
#include <algorithm>
#include <bit>

#include "host/ragdoll/joint_range.h"

namespace tumble {
namespace {

kernel::Vec3<float> convert(const Vector& v) {
  return {to_float(v.x()), to_float(v.y()), to_float(v.z())};
}

kernel::Quat<float> convert(const Rotation& q) {
  return {to_float(q.w()), convert(Vector(q.vec()))};
}

kernel::Sym3<float> convert(const Matrix& m) {
  // An inertia may be tiny, so it is rounded relative to its own size.
  const double scale = std::exp2(std::ceil(std::log2(m.trace())));
  const auto at = [&](int i, int j) {
    return to_float(m(i, j) / scale) * static_cast<float>(scale);
  };
  return {at(0, 0), at(1, 1), at(2, 2), at(0, 1), at(0, 2), at(1, 2)};
}

kernel::BodyExtras<float> convert(const BodySetup& setup, double step_rate) {
  // So that a velocity decays as exp(−damping·t) at any step rate.
  const auto drag = [&](double damping) {
    return to_float(-std::expm1(-damping / step_rate) * step_rate);
  };
  const auto axes = [](unsigned bits) {
    return convert(Vector(bits & 1, bits >> 1 & 1, bits >> 2 & 1));
  };
  return {drag(setup.linear_damping),
          drag(setup.angular_damping),
          to_float(setup.gravity_scale - 1),
          to_float(setup.restitution),
          axes(setup.lock),
          axes(setup.lock >> 3)};
}

kernel::SensorModel<float> convert(const Sensor& sensor, double step_rate) {
  const auto channel = [](const SensorChannel& own) {
    return kernel::ChannelModel<float>{own.range > 0 ? to_float(own.range) : HUGE_VALF,
                                       to_float(own.noise), convert(own.bias)};
  };
  // A step already averages away what is near half its rate.
  const double share = sensor.bandwidth / step_rate;
  return {convert(sensor.position), convert(sensor.rotation),
          share < 0.45 ? to_float(std::tan(std::numbers::pi * share)) : 0, channel(sensor.acc),
          channel(sensor.gyro)};
}

/// About the root's origin, averaged over the axes.
double typical_inertia(const Ragdoll& ragdoll, const Pose& pose) {
  double sum = 0;
  for (std::size_t b = 0; b < pose.size(); ++b) {
    const Body& body = ragdoll.bodies[b];
    const Vector arm = pose[b].position + pose[b].rotation * body.com - pose[0].position;
    sum += (2 * body.mass * arm.squaredNorm() + body.inertia.trace()) / 3;
  }
  return sum;
}

void fill_shapes(const kernel::Topology& topology, const Ragdoll& ragdoll,
                 const kernel::Record<float>& record) {
  kernel::PointModel<float>* point = record.point;
  for (const FloorPoint& own : floor_points(ragdoll)) {
    *point++ = {convert(own.centre), to_float(own.radius)};
    float& reach = record.body_model[own.body].reach;
    reach = std::max(reach, to_float(own.centre.norm() + own.radius + 0.001));
  }
  for (int s = 0; s < topology.shapes; ++s) {
    const Shape capsule = as_capsule(ragdoll.shapes[s]);
    record.capsule[s] = {convert(capsule.position),
                         convert(Vector(capsule.rotation * Vector::UnitZ())),
                         to_float(capsule.size[1]), to_float(capsule.size[0])};
  }
  for (int p = 0; p < topology.pairs; ++p) {
    const kernel::ShapePair pair = topology.pair[p];
    record.pair_distance[p] =
        record.capsule[pair.first].radius + record.capsule[pair.second].radius;
  }
}

void fill_state(const Ragdoll& ragdoll, const StartState& start,
                const kernel::Record<float>& record) {
  record.body[0].pos = convert(start.pose[0].position);
  record.body[0].vel = convert(start.velocity);
  for (int b = 0; b < std::ssize(ragdoll.bodies); ++b) {
    const Body& body = ragdoll.bodies[b];
    kernel::BodyState<float>& state = record.body[b];
    state.quat = convert(start.pose[b].rotation);
    state.spin = convert(start.spin[b]);
    if (body.joint == Joint::kHinge) {
      const Rotation& parent = start.pose[body.parent].rotation;
      const Vector axis = parent * body.parent_frame * Vector::UnitZ();
      state.angle = to_float(joint_angles(body, parent.conjugate() * start.pose[b].rotation).twist);
      state.rate = to_float(axis.dot(start.spin[b] - start.spin[body.parent]));
    }
  }
}

}  // namespace

float to_float(double value) {
  constexpr double kRounder = 0x1.8p22;  // doubles of this size are 2⁻³⁰ apart
  return static_cast<float>((value + kRounder) - kRounder);
}

bool same_topology(const Ragdoll& a, const Ragdoll& b) {
  const auto body = [](const Body& own) { return std::pair(own.parent, own.joint); };
  const auto shape = [](const Shape& own) { return std::pair(own.body, own.type); };
  return a.rig == b.rig && a.excluded == b.excluded &&
         std::ranges::equal(a.bodies, b.bodies, {}, body, body) &&
         std::ranges::equal(a.shapes, b.shapes, {}, shape, shape);
}

std::unique_ptr<kernel::Topology> make_topology(const Ragdoll& ragdoll) {
  auto topology = std::make_unique<kernel::Topology>();
  kernel::Topology& rig = *topology;
  rig.bodies = static_cast<int>(ragdoll.bodies.size());
  rig.shapes = static_cast<int>(ragdoll.shapes.size());
  const std::vector<FloorPoint> points = floor_points(ragdoll);
  std::vector<int> level(rig.bodies);
  for (int b = 0; b < rig.bodies; ++b) {
    rig.parent[b] = ragdoll.bodies[b].parent;
    rig.joint[b] = ragdoll.bodies[b].joint;
    rig.by_level[b] = b;
    rig.is_end[b] = std::ranges::count(ragdoll.bodies, b, &Body::parent) == 0;
    level[b] = b == 0 ? 0 : level[rig.parent[b]] + 1;
    rig.first_point[b + 1] =
        rig.first_point[b] + static_cast<int>(std::ranges::count(points, b, &FloorPoint::body));
  }
  for (std::size_t p = 0; p < points.size(); ++p) {
    rig.is_diagonal[p] = points[p].radius == 0 && (p == 0 || !rig.is_diagonal[p - 1]);
  }
  std::ranges::stable_sort(std::span(rig.by_level, rig.bodies), {},
                           [&](int b) { return level[b]; });
  for (int s = 0; s < rig.shapes; ++s) {
    rig.shape_body[s] = ragdoll.shapes[s].body;
    for (int t = 0; t < s; ++t) {
      if (ragdoll.collides(rig.shape_body[t], rig.shape_body[s])) {
        rig.pair[rig.pairs++] = {static_cast<std::uint8_t>(t), static_cast<std::uint8_t>(s)};
      }
    }
  }
  return topology;
}

std::unique_ptr<kernel::Topology> make_topology(const Source& source) {
  std::unique_ptr<kernel::Topology> topology = make_topology(source.fit.ragdoll);
  const BodySet trunk = trunk_bodies(source.fit);
  for (int b = 0; b < topology->bodies; ++b) {
    topology->is_trunk[b] = trunk[b];
  }
  topology->sensors = source.row_shape().sensors;
  std::ranges::copy(source.sensor_bodies, topology->sensor_body);
  return topology;
}

void fill_drives(std::span<const kernel::BodyDrive<double>> drives, float* numbers) {
  for (const kernel::BodyDrive<double>& drive : drives) {
    const auto own = std::bit_cast<std::array<double, sizeof drive / sizeof(double)>>(drive);
    numbers = std::ranges::transform(own, numbers, to_float).out;
  }
}

void fill_record(const kernel::Topology& topology, const Figure& figure,
                 const Conditions& conditions, std::span<const kernel::BodyDrive<double>> drives,
                 const StartState& start, std::span<float> numbers) {
  const kernel::Record<float> record = kernel::view_record(topology, numbers.data());
  const Ragdoll& ragdoll = figure.ragdoll;
  *record.world = {{0, 0, to_float(-figure.gravity)},
                   to_float(ragdoll.mass()),
                   to_float(typical_inertia(ragdoll, start.pose)),
                   convert(figure.heading),
                   to_float(figure.size),
                   to_float(conditions.lost_distance)};
  for (int b = 0; b < topology.bodies; ++b) {
    const Body& body = ragdoll.bodies[b];
    record.body_model[b] = {to_float(body.mass),   convert(body.com),
                            convert(body.inertia), convert(Matrix(body.inertia.inverse())),
                            convert(body.anchor),  0};
    record.joint_model[b] = {convert(body.parent_frame),    convert(body.child_frame),
                             to_float(body.swing_limit[0]), to_float(body.swing_limit[1]),
                             to_float(body.twist_limit[0]), to_float(body.twist_limit[1]),
                             to_float(body.damping)};
    record.extras[b] = convert(figure.bodies[b], conditions.step_rate);
  }
  for (int s = 0; s < topology.sensors; ++s) {
    record.sensor[s] = convert(figure.sensors[s], conditions.step_rate);
  }
  fill_drives(drives, reinterpret_cast<float*>(record.drive));
  fill_shapes(topology, ragdoll, record);
  fill_state(ragdoll, start, record);
}

}  // namespace tumble
