// Steps limp ragdolls in Jolt, on one thread, for compare_engines.py.
//
//   jolt_falls SCENE.json POSES
//
// jolt_scenes.py writes the scene. POSES gets float32 [frame, episode, body, 7]: each body's
// position and its quaternion, w first. The time that the steps took is printed, as JSON.

#include <Jolt/Jolt.h>
// Jolt's other headers need that one first.
#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/BroadPhase/ObjectVsBroadPhaseLayerFilterTable.h>
#include <Jolt/Physics/Collision/GroupFilterTable.h>
#include <Jolt/Physics/Collision/ObjectLayerPairFilterTable.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/OffsetCenterOfMassShape.h>
#include <Jolt/Physics/Collision/Shape/PlaneShape.h>
#include <Jolt/Physics/Collision/Shape/StaticCompoundShape.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/SwingTwistConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/Ragdoll/Ragdoll.h>
#include <Jolt/RegisterTypes.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

namespace {

using Json = nlohmann::json;
using JPH::Quat;
using JPH::Ref;
using JPH::Vec3;

constexpr JPH::ObjectLayer kFloorLayer = 0, kBodyLayer = 1, kLayers = 2;
/// In metres. The ragdolls share one world, which spreads a step's fixed costs, and must not meet.
constexpr float kSpacing = 30;

Vec3 to_vector(const Json& v) { return {v.at(0), v.at(1), v.at(2)}; }
Quat to_quat(const Json& q) { return Quat(q.at(1), q.at(2), q.at(3), q.at(0)).Normalized(); }

Ref<JPH::Shape> created(const JPH::ShapeSettings& settings) {
  const JPH::Shape::ShapeResult result = settings.Create();
  if (result.HasError()) {
    throw std::runtime_error(result.GetError().c_str());
  }
  return result.Get();
}

Ref<JPH::Shape> shape_of(const Json& body) {
  const Quat y_to_z =
      Quat::sRotation(Vec3::sAxisX(), JPH::JPH_PI / 2);  // Jolt's capsule is along Y
  JPH::StaticCompoundShapeSettings capsules;
  for (const Json& capsule : body.at("capsules")) {
    capsules.AddShape(to_vector(capsule.at("pos")), to_quat(capsule.at("quat")) * y_to_z,
                      new JPH::CapsuleShape(capsule.at("size").at(1), capsule.at("size").at(0)));
  }
  const Ref<JPH::Shape> shape = created(capsules);
  const Vec3 offset = to_vector(body.at("com_local")) - shape->GetCenterOfMass();
  return offset.IsNearZero() ? shape : created(JPH::OffsetCenterOfMassShapeSettings(offset, shape));
}

/// Without dampers, the joints have friction and the bodies Jolt's usual drag, as in a game.
bool has_dampers(const Json& scene) { return !scene.contains("joint_friction"); }

/// Jolt's joints have no damper, but a motor with next to no spring is one.
JPH::MotorSettings damper(const Json& body) {
  JPH::MotorSettings motor;
  motor.mSpringSettings = {JPH::ESpringMode::StiffnessAndDamping, 1e-6F, body.at("joint_damping")};
  return motor;
}

/// In Tumble's joint frames, Z is the axis of twist or the hinge's.
Ref<JPH::TwoBodyConstraintSettings> joint_of(const Json& body, const Json& parent, float friction) {
  const Vec3 in_parent = to_vector(body.at("anchor")) - to_vector(parent.at("com_local"));
  const Vec3 in_child = -to_vector(body.at("com_local"));
  const Quat parent_frame = to_quat(body.at("joint_parent_frame"));
  const Quat child_frame = to_quat(body.at("joint_child_frame"));
  const Json& twist = body.at("twist_limit");
  if (body.at("joint") == "hinge") {
    const Ref hinge = new JPH::HingeConstraintSettings;
    hinge->mSpace = JPH::EConstraintSpace::LocalToBodyCOM;
    hinge->mPoint1 = in_parent;
    hinge->mPoint2 = in_child;
    hinge->mHingeAxis1 = parent_frame.RotateAxisZ();
    hinge->mHingeAxis2 = child_frame.RotateAxisZ();
    hinge->mNormalAxis1 = parent_frame.RotateAxisX();
    hinge->mNormalAxis2 = child_frame.RotateAxisX();
    hinge->mLimitsMin = twist.at(0);
    hinge->mLimitsMax = twist.at(1);
    hinge->mMotorSettings = damper(body);
    hinge->mMaxFrictionTorque = friction;
    return hinge.GetPtr();
  }
  const Ref ball = new JPH::SwingTwistConstraintSettings;
  ball->mSpace = JPH::EConstraintSpace::LocalToBodyCOM;
  ball->mPosition1 = in_parent;
  ball->mPosition2 = in_child;
  ball->mTwistAxis1 = parent_frame.RotateAxisZ();
  ball->mTwistAxis2 = child_frame.RotateAxisZ();
  ball->mPlaneAxis1 = parent_frame.RotateAxisX();
  ball->mPlaneAxis2 = child_frame.RotateAxisX();
  ball->mNormalHalfConeAngle = body.at("swing_limit").at(0);  // limits swing about the plane axis
  ball->mPlaneHalfConeAngle = body.at("swing_limit").at(1);
  ball->mTwistMinAngle = twist.at(0);
  ball->mTwistMaxAngle = twist.at(1);
  ball->mSwingMotorSettings = ball->mTwistMotorSettings = damper(body);
  ball->mMaxFrictionTorque = friction;
  return ball.GetPtr();
}

void turn_damper_on(JPH::TwoBodyConstraint& joint) {
  if (joint.GetSubType() == JPH::EConstraintSubType::Hinge) {
    static_cast<JPH::HingeConstraint&>(joint).SetMotorState(JPH::EMotorState::Position);
  } else {
    auto& ball = static_cast<JPH::SwingTwistConstraint&>(joint);
    ball.SetSwingMotorState(JPH::EMotorState::Position);
    ball.SetTwistMotorState(JPH::EMotorState::Position);
  }
}

Ref<JPH::RagdollSettings> ragdoll_of(const Json& scene) {
  const Json& bodies = scene.at("bodies");
  const Ref filter = new JPH::GroupFilterTable(bodies.size());
  for (const Json& pair : scene.at("excluded")) {
    filter->DisableCollision(pair.at(0), pair.at(1));
  }
  Ref ragdoll = new JPH::RagdollSettings;
  ragdoll->mSkeleton = new JPH::Skeleton;
  for (const Json& body : bodies) {
    const int parent = body.at("parent");
    const auto number = ragdoll->mSkeleton->AddJoint(body.at("name").get<std::string>(), parent);
    JPH::RagdollSettings::Part part;
    part.SetShape(shape_of(body));
    part.mObjectLayer = kBodyLayer;
    part.mCollisionGroup = {filter, 0, number};
    part.mFriction = body.at("friction");
    part.mOverrideMassProperties = JPH::EOverrideMassProperties::MassAndInertiaProvided;
    part.mMassPropertiesOverride.mMass = body.at("mass");
    part.mMassPropertiesOverride.mInertia = JPH::Mat44::sIdentity();
    for (int axis = 0; axis < 3; ++axis) {
      part.mMassPropertiesOverride.mInertia.SetColumn3(axis,
                                                       to_vector(body.at("inertia").at(axis)));
    }
    if (has_dampers(scene)) {
      part.mLinearDamping = part.mAngularDamping = 0;
    }
    if (parent >= 0) {
      part.mToParent = joint_of(body, bodies.at(parent), scene.value("joint_friction", 0.0F));
      filter->DisableCollision(number, parent);
    }
    ragdoll->mParts.push_back(part);
  }
  if (scene.value("stabilize", false) && !ragdoll->Stabilize()) {
    throw std::runtime_error("Jolt could not stabilize the ragdoll");
  }
  ragdoll->CalculateConstraintPriorities();
  return ragdoll;
}

/// Bodies meet each other and the floor, and each of the two has its own tree in the broad phase.
struct Layers {
  JPH::BroadPhaseLayerInterfaceTable trees{kLayers, kLayers};
  JPH::ObjectLayerPairFilterTable pairs{kLayers};

  Layers() {
    for (const JPH::ObjectLayer layer : {kFloorLayer, kBodyLayer}) {
      trees.MapObjectToBroadPhaseLayer(layer, JPH::BroadPhaseLayer(layer));
      pairs.EnableCollision(layer, kBodyLayer);
    }
  }
};

class World {
 public:
  explicit World(const Json& scene) : step_(1 / scene.at("step_rate").get<float>()) {
    const Json& starts = scene.at("starts");
    const auto bodies = static_cast<JPH::uint>(starts.size() * scene.at("bodies").size() + 1);
    system_.Init(bodies, 0, 16 * bodies, 8 * bodies, layers_.trees, tree_filter_, layers_.pairs);
    system_.SetGravity(to_vector(scene.at("gravity")));
    JPH::PhysicsSettings settings;
    settings.mAllowSleeping = scene.at("sleep");
    settings.mPenetrationSlop = scene.value("slop", settings.mPenetrationSlop);
    system_.SetPhysicsSettings(settings);

    const int columns = static_cast<int>(std::ceil(std::sqrt(starts.size())));
    const float half = kSpacing * static_cast<float>(columns);
    JPH::BodyCreationSettings floor(new JPH::PlaneShape({Vec3::sAxisZ(), 0}, nullptr, half),
                                    Vec3::sZero(), Quat::sIdentity(), JPH::EMotionType::Static,
                                    kFloorLayer);
    // Jolt takes the geometric mean of two bodies' frictions.
    floor.mFriction = scene.at("bodies").at(0).at("friction");
    system_.GetBodyInterface().CreateAndAddBody(floor, JPH::EActivation::DontActivate);

    const Ref<JPH::RagdollSettings> ragdoll = ragdoll_of(scene);
    for (int i = 0; i < std::ssize(starts); ++i) {
      const auto place = [&](int n) { return static_cast<float>(n) * kSpacing - half / 2; };
      add(*ragdoll, starts[i], Vec3(place(i % columns), place(i / columns), 0), has_dampers(scene));
    }
    system_.OptimizeBroadPhase();
  }

  ~World() {
    for (const Placed& placed : ragdolls_) {
      placed.ragdoll->RemoveFromPhysicsSystem();
    }
  }

  void step() {
    if (system_.Update(step_, 1, &scratch_, &jobs_) != JPH::EPhysicsUpdateError::None) {
      throw std::runtime_error("Jolt had no room for some contacts");
    }
  }

  void write_poses(std::ostream& out) const {
    for (const auto& [ragdoll, shift] : ragdolls_) {
      for (const JPH::BodyID id : ragdoll->GetBodyIDs()) {
        const Vec3 p = system_.GetBodyInterface().GetPosition(id) - shift;
        const Quat q = system_.GetBodyInterface().GetRotation(id);
        const float pose[] = {p.GetX(), p.GetY(), p.GetZ(), q.GetW(), q.GetX(), q.GetY(), q.GetZ()};
        out.write(reinterpret_cast<const char*>(pose), sizeof pose);
      }
    }
  }

 private:
  struct Placed {
    Ref<JPH::Ragdoll> ragdoll;
    Vec3 shift;  // from Tumble's world to this one
  };

  void add(const JPH::RagdollSettings& settings, const Json& start, Vec3 shift, bool is_damped) {
    const Ref ragdoll = settings.CreateRagdoll(ragdolls_.size(), 0, &system_);
    ragdolls_.push_back({ragdoll, shift});
    ragdoll->AddToPhysicsSystem(JPH::EActivation::Activate);
    for (int b = 0; b < std::ssize(settings.mParts); ++b) {
      const Quat rotation = to_quat(start.at("quat").at(b));
      const Vec3 omega = to_vector(start.at("ang_vel").at(b));
      // Tumble's velocity is that of the body's origin, and Jolt's that of its centre of mass.
      const Vec3 to_com = rotation * settings.mParts[b].GetShape()->GetCenterOfMass();
      system_.GetBodyInterface().SetPositionRotationAndVelocity(
          ragdoll->GetBodyID(b), to_vector(start.at("pos").at(b)) + shift, rotation,
          to_vector(start.at("vel").at(b)) + omega.Cross(to_com), omega);
    }
    for (int j = 0; is_damped && j < static_cast<int>(ragdoll->GetConstraintCount()); ++j) {
      turn_damper_on(*ragdoll->GetConstraint(j));
    }
  }

  float step_;
  Layers layers_;
  JPH::ObjectVsBroadPhaseLayerFilterTable tree_filter_{layers_.trees, kLayers, layers_.pairs,
                                                       kLayers};
  JPH::TempAllocatorImplWithMallocFallback scratch_{64 << 20};
  JPH::JobSystemSingleThreaded jobs_{JPH::cMaxPhysicsJobs};
  JPH::PhysicsSystem system_;
  std::vector<Placed> ragdolls_;
};

/// Returns the seconds spent in stepping.
double simulate(const Json& scene, std::ostream& poses) {
  World world(scene);
  const int steps = scene.at("steps_per_frame");
  std::chrono::duration<double> spent{};
  for (int frame = 0; frame < scene.at("frames"); ++frame) {
    const auto began = std::chrono::steady_clock::now();
    for (int step = 0; step < steps; ++step) {
      world.step();
    }
    spent += std::chrono::steady_clock::now() - began;
    world.write_poses(poses);
  }
  return spent.count();
}

/// The library's version and options. `RegisterTypes` aborts if they are not the headers'.
std::string describe_library() {
  std::string text = std::to_string(JPH_VERSION_MAJOR) + "." + std::to_string(JPH_VERSION_MINOR) +
                     "." + std::to_string(JPH_VERSION_PATCH);
#ifdef JPH_PROFILE_ENABLED
  text += ", with its profiler compiled in";
#else
  text += ", without its profiler";
#endif
#ifdef JPH_CROSS_PLATFORM_DETERMINISTIC
  text += ", built to give the same bits on every platform";
#endif
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    throw std::runtime_error("give it SCENE.json and a file for the poses");
  }
  JPH::RegisterDefaultAllocator();
  JPH::Factory factory;
  JPH::Factory::sInstance = &factory;
  JPH::RegisterTypes();
  std::ofstream poses(argv[2], std::ios::binary);
  poses.exceptions(std::ios::failbit | std::ios::badbit);
  const double seconds = simulate(Json::parse(std::ifstream(argv[1])), poses);
  poses.close();
  std::cout << Json{{"seconds", seconds}, {"library", describe_library()}} << '\n';
  JPH::UnregisterTypes();
} catch (const std::exception& error) {
  std::cerr << "jolt_falls: " << error.what() << '\n';
  return 1;
}
