// A view of one tile: a run of Reals that holds as many characters as a Real has lanes. Each number
// of each character has its own Real, so memory is structure-of-arrays with the character fastest.
#pragma once

#include <cstddef>

#include "kernels/data/model.h"
#include "kernels/data/scratch.h"
#include "kernels/data/state.h"
#include "kernels/data/topology.h"

namespace tumble::kernel {

/// The start of a tile: all that the host gives the step for a character.
template <class R>
struct Record {
  WorldModel<R>* world;
  BodyModel<R>* body_model;
  JointModel<R>* joint_model;
  BodyDrive<R>* drive;
  BodyExtras<R>* extras;
  SensorModel<R>* sensor;
  PointModel<R>* point;
  CapsuleModel<R>* capsule;
  R* pair_distance;  // at which the two capsules' segments touch
  BodyState<R>* body;
};

template <class R>
struct Character : Record<R> {
  const Topology* rig;

  JointMemory<R>* joint_memory;
  Vec3<R>* point_load;
  PlacedCapsule<R>* placed;
  PairMemory<R>* pair_memory;
  JointTarget<R>* joint_target;  // the clip's
  JointTarget<R>* action;
  BodyTarget<R>* target;
  BodyTally<R>* body_tally;
  Tally<R>* tally;
  LastQuats<R>* last_quats;
  ExtraTally<R>* extra_tally;
  PinMemory<R>* pin_memory;
  LoadHistory<R>* load_history;
  R* point_approach;  // the speed at which it came to the floor
  SensorState<R>* sensor_state;

  StepScratch<R>* scratch;
  BodyDynamics<R>* dynamics;
  BodySolve<R>* solve;
  JointLimits<R>* limits;
  JointBend<R>* bend;
  MotorRow<R>* motor;
  JointTarget<R>* motor_aim;  // the action, at the end of this step
  Pin<R>* pin;
  Wrench<R>* given;  // about the centre of mass

  Vec3<R>* blend_pos;
  FloorContact<R>* floor;
  SelfContact<R>* self;
};

/// Counts of Reals, each from the tile's start.
struct TileSize {
  int record;  // given by the host
  int kept;    // carried between steps; zero at the start, past the record
  int whole;
};

/// Hands out consecutive arrays of a tile. With no tile it only counts.
template <class R>
class TileCursor {
 public:
  TUMBLE_INLINE explicit TileCursor(R* tile) : tile_(tile) {}

  template <class T>
  TUMBLE_INLINE void take(T*& array, int count) {
    static_assert(sizeof(T) % sizeof(R) == 0);  // NOLINT(misc-redundant-expression): T may be R
    array = tile_ == nullptr ? nullptr : reinterpret_cast<T*>(tile_ + used_);
    used_ += static_cast<int>(static_cast<std::size_t>(count) * sizeof(T) / sizeof(R));
  }

  TUMBLE_INLINE int used() const { return used_; }
  TUMBLE_INLINE void move_to(R* tile) { tile_ = tile; }

 private:
  R* tile_;
  int used_ = 0;
};

template <class R>
TUMBLE_INLINE void lay_out_record(const Topology& rig, TileCursor<R>& cursor, Record<R>& record) {
  cursor.take(record.world, 1);
  cursor.take(record.body_model, rig.bodies);
  cursor.take(record.joint_model, rig.bodies);
  cursor.take(record.drive, rig.bodies);
  cursor.take(record.extras, rig.bodies);
  cursor.take(record.sensor, rig.sensors);
  cursor.take(record.point, rig.first_point[rig.bodies]);
  cursor.take(record.capsule, rig.shapes);
  cursor.take(record.pair_distance, rig.pairs);
  cursor.take(record.body, rig.bodies);
}

/// With `scratch`, the tile need hold only what is kept, and the rest is in that whole tile.
template <class R>
TUMBLE_INLINE TileSize lay_out(const Topology& rig, R* tile, Character<R>& c,
                               R* scratch = nullptr) {
  const int points = rig.first_point[rig.bodies];
  TileCursor<R> cursor(tile);
  TileSize size{};
  c.rig = &rig;
  lay_out_record(rig, cursor, c);
  size.record = cursor.used();

  cursor.take(c.joint_memory, rig.bodies);
  cursor.take(c.point_load, points);
  cursor.take(c.placed, rig.shapes);
  cursor.take(c.pair_memory, rig.pairs);
  cursor.take(c.joint_target, rig.bodies);
  cursor.take(c.action, rig.bodies);
  cursor.take(c.target, rig.bodies);
  cursor.take(c.body_tally, rig.bodies);
  cursor.take(c.tally, 1);
  cursor.take(c.last_quats, rig.bodies);
  cursor.take(c.extra_tally, rig.bodies);
  cursor.take(c.pin_memory, rig.bodies);
  cursor.take(c.load_history, rig.bodies);
  cursor.take(c.point_approach, points);
  cursor.take(c.sensor_state, rig.sensors);
  size.kept = cursor.used();

  if (scratch != nullptr) {
    cursor.move_to(scratch);
  }

  cursor.take(c.scratch, 1);
  cursor.take(c.dynamics, rig.bodies);
  cursor.take(c.solve, rig.bodies);
  cursor.take(c.limits, rig.bodies);
  cursor.take(c.bend, rig.bodies);
  cursor.take(c.motor, rig.bodies);
  cursor.take(c.motor_aim, rig.bodies);
  cursor.take(c.pin, rig.bodies);
  cursor.take(c.given, rig.bodies);
  cursor.take(c.blend_pos, rig.bodies);
  cursor.take(c.floor, points);
  cursor.take(c.self, rig.pairs);
  size.whole = cursor.used();
  return size;
}

template <class R>
TUMBLE_INLINE Character<R> view_tile(const Topology& rig, R* tile, R* scratch = nullptr) {
  Character<R> character{};
  lay_out(rig, tile, character, scratch);
  return character;
}

/// A view of `tile_size(rig).record` numbers.
template <class R>
TUMBLE_INLINE Record<R> view_record(const Topology& rig, R* numbers) {
  Record<R> record{};
  TileCursor<R> cursor(numbers);
  lay_out_record(rig, cursor, record);
  return record;
}

TUMBLE_INLINE TileSize tile_size(const Topology& rig) {
  Character<float> unused{};
  return lay_out<float>(rig, nullptr, unused);
}

}  // namespace tumble::kernel
