#include "host/devices/spooled_batch.h"

#include <algorithm>

#include "host/core/spool_file.h"
#include "host/core/threads.h"
#include "host/sim/batch.h"

namespace tumble {
namespace {

/// For the humanoid's default fields, a tile's slice and a piece are each a few megabytes.
constexpr int kSliceFrames = 256;
constexpr int kPieceFrames = 4096;

class SpooledBatch : public RunningBatch {
 public:
  SpooledBatch(const Job& job, const kernel::cpu::InstructionSet& set,
               std::vector<Episode> episodes, const std::filesystem::path& folder,
               const OnProgress& on_progress)
      : outputs_(job.produced_outputs()),
        episodes_(std::move(episodes)),
        shape_(episodes_[0].source->frame_dims()),
        spool_(folder),
        results_(episodes_.size()) {
    HostBatch inputs = make_batch(job, episodes_);
    lanes_ = inputs.lane;
    specs_ = inputs.specs;
    rows_ = inputs.rows;
    const int tiles = (static_cast<int>(episodes_.size()) + set.lanes - 1) / set.lanes;
    parallel_for(tiles, [&](int tile) { run_tile(inputs, set, tile * set.lanes, on_progress); });
    for (std::size_t e = 0; e < episodes_.size(); ++e) {
      for (int first = 0; first == 0 || first < results_[lanes_[e]].frames; first += kPieceFrames) {
        starts_.push_back({e, first});
      }
    }
  }

  int pieces() const override { return static_cast<int>(starts_.size()); }

  Piece collect(int index) override {
    const std::size_t e = starts_[index].episode;
    const int first = starts_[index].frame;
    const kernel::EpisodeResult& result = results_[lanes_[e]];
    Piece piece;
    piece.rows = std::min(kPieceFrames, result.frames - first);
    if (first + piece.rows < result.frames) {
      piece.unfinished = episodes_[e];
    } else {
      piece.episodes = {episodes_[e]};
      piece.results = {result};
    }
    each_output([&](int output, std::int64_t width) {
      piece.outputs[output] = std::make_unique_for_overwrite<float[]>(piece.rows * width);
      spool_.read(
          place(output, lanes_[e], first),
          std::as_writable_bytes(std::span(piece.outputs[output].get(), piece.rows * width)));
    });
    return piece;
  }

 private:
  struct Start {
    std::size_t episode;
    int frame;
  };

  /// Calls work(output, floats per row) for each output that is produced.
  template <class Work>
  void each_output(const Work& work) const {
    for (int output = 0; output < kernel::kOutputCount; ++output) {
      if (outputs_[output]) {
        work(output, shape_.floats(output));
      }
    }
  }

  /// A frame's byte offset in the spool, which holds all the batch's rows of each output in turn.
  std::uint64_t place(int output, int lane, int frame) const {
    std::int64_t floats = (specs_[lane].first_row + frame) * shape_.floats(output);
    each_output(
        [&](int other, std::int64_t width) { floats += other < output ? rows_ * width : 0; });
    return sizeof(float) * floats;
  }

  /// Steps one tile in slices, shifting its plans' `first_row` so that frames land in the slice.
  void run_tile(HostBatch& inputs, const kernel::cpu::InstructionSet& set, int first,
                const OnProgress& on_progress) {
    const int count = std::min(set.lanes, static_cast<int>(episodes_.size()) - first);
    kernel::Batch batch = inputs.view();
    batch.results = results_.data();
    std::vector<float> slices[kernel::kOutputCount];
    each_output([&](int output, std::int64_t width) {
      slices[output].resize(width * count * kSliceFrames);
      batch.outputs[output] = slices[output].data();
    });
    kernel::cpu::SlicedTile tile(batch, set, first);
    // A tile's first lane has its longest episode.
    for (int done = 0; done < specs_[first].frames; done += kSliceFrames) {
      for (int i = 0; i < count; ++i) {
        inputs.specs[first + i].first_row = i * kSliceFrames - done;
      }
      tile.run(batch, kSliceFrames);
      double share = 0;
      for (int i = 0; i < count; ++i) {
        const int frames = std::max(results_[first + i].frames - done, 0);
        share += static_cast<double>(frames) / specs_[first + i].frames;
        each_output([&](int output, std::int64_t width) {
          const auto slice =
              std::span(slices[output]).subspan(width * i * kSliceFrames, width * frames);
          spool_.write(place(output, first + i, done), std::as_bytes(slice));
        });
      }
      on_progress(share);
    }
  }

  OutputSet outputs_;
  std::vector<Episode> episodes_;
  kernel::FrameDims shape_;
  SpoolFile spool_;
  std::vector<int> lanes_;
  // These two are indexed by lane.
  std::vector<kernel::EpisodeSpec> specs_;
  std::vector<kernel::EpisodeResult> results_;
  std::int64_t rows_ = 0;
  std::vector<Start> starts_;  // of each piece
};

}  // namespace

std::shared_ptr<RunningBatch> run_spooled(const Job& job, const kernel::cpu::InstructionSet& set,
                                          std::vector<Episode> episodes,
                                          const std::filesystem::path& folder,
                                          const OnProgress& on_progress) {
  return std::make_shared<SpooledBatch>(job, set, std::move(episodes), folder, on_progress);
}

}  // namespace tumble
