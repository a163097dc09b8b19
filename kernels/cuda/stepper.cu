// The Stepper of a GPU. Each call first waits for the default stream, on which the user's own work
// may still be making its input, or reading the last frame.
#include <thrust/copy.h>

#include <cstring>
#include <vector>

#include "kernels/cuda/buffers.h"
#include "kernels/cuda/frames.h"
#include "kernels/episode/imitation.h"

namespace tumble::kernel::cuda {
namespace {

struct FindInvalid {
  GivenArray array;
  int* found;

  TUMBLE_INLINE void operator()(int item) const {
    if (!array.is_valid(item)) {
      *found = 1;
    }
  }
};

/// A warp for each character.
struct Restart {
  StartPool pool;
  const bool* is_over;

  TUMBLE_INLINE void operator()(int thread) const {
    if (is_over[thread / kWarpSize]) {
      pool.restart(thread / kWarpSize, thread % kWarpSize, kWarpSize);
    }
  }
};

struct ImitationStage {
  Batch batch;
  Imitation task;
  RigSize count;
  bool acts;

  TUMBLE_INLINE const Topology& rig() const { return *batch.rig; }

  static constexpr bool compiles(Variant /*variant*/) { return false; }
  static Variant variant() { return Variant::kGeneral; }

  template <Variant, class R>
  TUMBLE_INLINE void run(int episode, const TileMemory<R>& memory) const {
    const ImitationTile<R> tile(batch, task, count, &episode, memory);
    acts ? tile.act() : tile.observe();
  }
};

/// Copies between strided runs and a packed array, with a word in each thread.
struct MoveWords {
  std::uint32_t *memory, *packed;
  const std::int64_t* starts;
  std::int64_t width, stride;
  bool is_write;

  TUMBLE_INLINE void operator()(int word) const {
    std::uint32_t& stored = memory[starts[word / width] + word % width * stride];
    (is_write ? stored : packed[word]) = is_write ? packed[word] : stored;
  }
};

class GpuStepper : public Stepper {
 public:
  GpuStepper(const RigSize& count, int team) : count_(count), team_(team) {}

  int lanes() const override { return kWarpSize / team_; }
  int tile_reals(const TileSize& size) const override { return size.whole; }
  int gpu() const override { return stream_.device(); }

  std::shared_ptr<void> allocate(std::int64_t words) const override {
    const DeviceScope scope(gpu());
    // With the padding of a tile's last Real.
    const auto block = std::make_shared<DeviceVector<float>>(words + kWarpSize);
    // The user's own streams may still be reading the block when the user releases it.
    return {pointer(*block),
            [block, device = gpu()](void* /*start*/) { release_on(device, Stream::wait_for_all); }};
  }

  void write(const Runs& to, const void* from) const override {
    const DeviceScope scope(gpu());
    std::vector<std::uint32_t> words(to.starts.size() * to.width);
    std::memcpy(words.data(), from, 4 * words.size());
    upload(packed_, words.data(), words.size());
    move(to, true);
  }

  void read(const Runs& from, void* to) const override {
    const DeviceScope scope(gpu());
    std::vector<std::uint32_t> words(from.starts.size() * from.width);
    packed_.resize(words.size());
    move(from, false);
    thrust::copy(packed_.cbegin(), packed_.cend(), words.data());
    std::memcpy(to, words.data(), 4 * words.size());
  }

  void copy_out(const void* from, std::int64_t bytes, void* to) const override {
    const DeviceScope scope(gpu());
    thrust::copy_n(thrust::device_pointer_cast(static_cast<const char*>(from)), bytes,
                   static_cast<char*>(to));
  }

  bool is_valid(const GivenArray& array, int characters) const override {
    const DeviceScope scope(gpu());
    found_.assign(1, 0);
    run(FindInvalid{array, pointer(found_)}, characters * array.bodies);
    return found_[0] == 0;
  }

  void give(const GivenRows& rows, int characters) const override {
    const DeviceScope scope(gpu());
    GivenRows work = rows;
    if (rows.characters != nullptr) {
      work.characters = upload(starts_, rows.characters, characters);
    }
    run(work, characters * rows.first.bodies);
  }

  void step(const Batch& batch, const TileSize& size, float* tiles, int frames) const override {
    const DeviceScope scope(gpu());
    Stream::wait_for_copies();
    queue_frames(stream_, batch, count_, {tiles, size.whole}, team_, frames);
    stream_.wait();
  }

  void imitate(const Batch& batch, const Imitation& task, const TileSize& size,
               float* tiles) const override {
    const DeviceScope scope(gpu());
    const Tiles all{tiles, size.whole};
    const auto queue_stage = [&](bool acts) {
      launch_characters(stream_, ImitationStage{batch, task, count_, acts}, batch.episodes, 1, all,
                        team_);
    };
    Stream::wait_for_copies();
    if (task.actions != nullptr) {
      queue_stage(true);
      queue_frames(stream_, batch, count_, all, team_, 1);
    }
    if (task.restarts) {
      stream_.launch(Restart{task.pool, task.is_over}, batch.episodes * kWarpSize);
    }
    queue_stage(false);
    stream_.wait();
  }

  void wait_for_all_streams() const override {
    const DeviceScope scope(gpu());
    Stream::wait_for_all();
  }

 private:
  void move(const Runs& runs, bool is_write) const {
    if (packed_.size() > INT32_MAX - kWarpSize) {
      throw std::runtime_error("that is too much to copy at once; choose fewer characters");
    }
    const MoveWords work{static_cast<std::uint32_t*>(runs.memory),
                         pointer(packed_),
                         upload(starts_, runs.starts.data(), runs.starts.size()),
                         runs.width,
                         runs.stride,
                         is_write};
    run(work, static_cast<int>(packed_.size()));
  }

  template <class Work>
  void run(const Work& work, int threads) const {
    Stream::wait_for_copies();
    stream_.launch(work, threads);
    stream_.wait();
  }

  RigSize count_;
  int team_;
  mutable DeviceVector<std::uint32_t> packed_;
  mutable DeviceVector<std::int64_t> starts_;
  mutable DeviceVector<int> found_;
  Stream stream_;
};

}  // namespace

std::unique_ptr<Stepper> make_stepper(int device, const RigSize& rig, int team) {
  const DeviceScope scope(device);
  const bool has_teams =
      team == kTeam && prepare_frame_teams(rig) && prepare_teams<ImitationStage>(rig);
  return std::make_unique<GpuStepper>(rig, has_teams ? kTeam : 1);
}

}  // namespace tumble::kernel::cuda
