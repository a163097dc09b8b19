// A device on which characters stay between steps, for a controller of the user's own.
#pragma once

#include <memory>
#include <span>

#include "kernels/data/character.h"
#include "kernels/data/given.h"
#include "kernels/data/imitation.h"

namespace tumble::kernel {

/// Runs of 4-byte words in the device's memory. Word i of run r is at `starts[r]` + i·`stride`.
struct Runs {
  void* memory;
  std::span<const std::int64_t> starts;
  std::int64_t width, stride = 1;
};

class Stepper {
 public:
  virtual ~Stepper() = default;

  /// The number of characters in a tile, and the number of Reals from one tile to the next.
  virtual int lanes() const = 0;
  virtual int tile_reals(const TileSize& size) const = 0;
  /// CUDA's number for the device; −1 if its memory is the host's.
  virtual int gpu() const = 0;

  /// Zeroed device memory, aligned to 64 bytes. It may outlive the stepper.
  virtual std::shared_ptr<void> allocate(std::int64_t words) const = 0;
  // Copies between device and host. On the host the runs lie end to end. No run may be empty.
  virtual void write(const Runs& to, const void* from) const = 0;
  virtual void read(const Runs& from, void* to) const = 0;
  virtual void copy_out(const void* from, std::int64_t bytes, void* to) const = 0;

  // These take arrays that are on the device. `rows.characters` is on the host.
  virtual bool is_valid(const GivenArray& array, int characters) const = 0;
  virtual void give(const GivenRows& rows, int characters) const = 0;

  /// Steps a batch of whole tiles that is on the device and has begun. Returns when it is done.
  virtual void step(const Batch& batch, const TileSize& size, float* tiles, int frames) const = 0;
  virtual void imitate(const Batch& batch, const Imitation& task, const TileSize& size,
                       float* tiles) const = 0;

  /// A step or a write waits only for a GPU's default stream. This waits for all streams.
  virtual void wait_for_all_streams() const {}
};

}  // namespace tumble::kernel
