// The host's one way to a device: runs, the planner and the Simulator all go through a Backend.
// Every back end gives the same bits.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/sim/batch.h"
#include "kernels/cpu/launcher.h"
#include "kernels/data/stepper.h"
#include "kernels/search/searcher.h"

namespace tumble {

/// The valid frames of consecutive episodes, end to end, all for one file. A long episode may
/// instead span several pieces. An episode's segments are always in the same piece.
struct Piece {
  std::vector<Episode> episodes;      // those that end in this piece
  std::optional<Episode> unfinished;  // a long episode that ends in a later piece
  std::vector<kernel::EpisodeResult> results;
  /// Null where the job does not store the output, or where it can only be zero.
  std::array<std::shared_ptr<float[]>, kernel::kOutputCount> outputs;
  std::int64_t rows = 0;

  const Episode& first() const { return episodes.empty() ? unfinished.value() : episodes.front(); }
  const Ragdoll& layout() const { return first().source->fit.ragdoll; }
  kernel::FrameDims frame_dims() const { return first().source->frame_dims(); }
};

/// A batch that has been handed to a back end.
class RunningBatch {
 public:
  virtual ~RunningBatch() = default;

  virtual int pieces() const = 0;
  /// Blocks until the piece is simulated. Several threads may ask for different pieces at once.
  virtual Piece collect(int piece) = 0;
};

struct BatchLimits {
  std::size_t episodes;
  /// A batch that has a multiple of this many episodes wastes no lane.
  std::size_t lanes;
  /// Bytes of frames and references: the target, and the limit when filling the lanes needs more.
  std::size_t bytes, max_bytes;
  /// Whether a batch may have episodes of several files, which it then keeps in different pieces.
  bool spans_files = false;
  /// The episode limit of a batch that exceeds `max_bytes` before filling its lanes once. Such a
  /// batch is spooled to disk. Zero forbids it.
  std::size_t long_episodes = 0;
  /// Whether an episode that the feedback does not carry has a batch to itself, in a planned job.
  bool plans_alone = false;
};

/// Receives the fraction of an episode done since the last call. It may throw to stop the run.
using OnProgress = std::function<void(double share)>;

class Backend {
 public:
  virtual ~Backend() = default;

  /// For the dataset and the summary, as in "cpu (avx2)".
  virtual std::string device() const = 0;
  virtual BatchLimits limits(const Source& source) const = 0;
  /// The most episodes that a batch should have, for a run of `episodes` to keep the device busy.
  virtual std::size_t batch_size(std::size_t episodes, int threads) const = 0;

  /// Runs whole episodes, which share a topology. They are planned first if the job asks for that.
  virtual std::shared_ptr<RunningBatch> start(std::vector<Episode> episodes) const = 0;
  /// Runs the planner's stages on a batch, which must outlive the result.
  virtual std::unique_ptr<kernel::Searcher> make_searcher(
      const HostBatch& batch, const kernel::SearchSettings& settings) const = 0;
  /// Keeps a batch on the device, to be stepped a frame at a time. `characters` guides its tuning.
  virtual std::unique_ptr<kernel::Stepper> make_stepper(const std::shared_ptr<const Source>& source,
                                                        std::int64_t characters) const = 0;

  /// The CPU's instruction set that this back end uses. A GPU back end plans leads and strays on
  /// the CPU, since one episode's search is too little work to fill a GPU.
  virtual const kernel::cpu::InstructionSet& instruction_set() const = 0;
  /// A CPU back end on that instruction set, which may be this one.
  virtual const Backend& on_cpu() const = 0;

  /// Where long episodes' frames and policies are spooled. Empty means the system's temporary
  /// folder.
  std::filesystem::path spool_folder;
  /// Called from any thread while episodes are planned or spooled.
  OnProgress on_progress = [](double) {};
  /// The same for the work that a clip's episodes share, as a fraction of one clip's.
  OnProgress on_lead_progress = [](double) {};
};

}  // namespace tumble
