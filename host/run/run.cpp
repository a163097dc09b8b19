#include "host/run/run.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <mutex>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/run/batcher.h"
#include "host/store/writer.h"

namespace tumble {
namespace {

/// With fewer episodes than this, most of a GPU would idle.
constexpr double kLeastForGpu = 1024;
constexpr double kLeastPlannedForGpu = 64;
constexpr std::size_t kFailuresListed = 20;

/// A piece on its way through the pipeline. The last may have only news.
struct Parcel {
  std::vector<ClipNews> news;
  std::shared_ptr<RunningBatch> batch;
  int index = 0;
  std::optional<Piece> piece;
  std::vector<Chunk> chunks;
};
using ParcelPtr = std::shared_ptr<Parcel>;

/// Plan, simulate, cut into chunks, compress and write, with a bounded number of pieces under way.
/// The stages that keep an order are serial, so the file does not depend on timing.
class Pipeline {
 public:
  Pipeline(const Job& job, const RunOptions& options, const RunListener& listener,
           std::vector<std::string> clips, Backend& backend, int threads)
      : job_(job),
        listener_(listener),
        backend_(backend),
        clip_count_(clips.size()),
        reader_(job, std::move(clips), threads),
        replay_(options.replay.empty() ? nullptr : std::make_unique<Replay>(options.replay, job)),
        batcher_(job, reader_, backend, batch_size(options, threads), replay_.get()),
        cutter_(find_fields(job.fields)) {
    if (!options.output.empty()) {
      writer_ =
          std::make_unique<DatasetWriter>(options.output, options.overwrite, job, backend.device());
    }
    summary_.device = backend.device();
    summary_.threads = threads;
    backend.pulse = [this](double share) {
      const std::lock_guard lock(summary_mutex_);
      planned_ += share;
      show_progress();
    };
  }

  RunSummary run() {
    using tbb::filter_mode;
    const auto stage = [this](filter_mode mode, void (Pipeline::*work)(Parcel&)) {
      return tbb::make_filter<ParcelPtr, ParcelPtr>(mode, [this, work](ParcelPtr parcel) {
        (this->*work)(*parcel);
        return parcel;
      });
    };
    tbb::parallel_pipeline(
        summary_.threads + summary_.threads / 2 + 1,
        tbb::make_filter<void, ParcelPtr>(filter_mode::serial_in_order,
                                          [this](tbb::flow_control& flow) { return plan(flow); }) &
            stage(filter_mode::parallel, &Pipeline::simulate) &
            stage(filter_mode::serial_in_order, &Pipeline::cut) &
            stage(filter_mode::parallel, &Pipeline::compress) &
            tbb::make_filter<ParcelPtr, void>(filter_mode::serial_in_order,
                                              [this](const ParcelPtr& parcel) { write(*parcel); }));
    if (summary_.clips == 0) {
      throw InputError("none of the {} could be read", counted(summary_.skipped, "clip"));
    }
    if (writer_) {
      Parcel last;
      last.chunks = cutter_.finish();
      compress(last);
      writer_->add_chunks(last.chunks);
      writer_->finish();
    }
    summary_.seconds = elapsed();
    return summary_;
  }

 private:
  std::size_t batch_size(const RunOptions& options, int threads) const {
    if (options.batch_size != 0) {
      return options.batch_size;
    }
    return backend_.batch_size(clip_count_ * job_.episodes, threads);
  }

  double elapsed() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  std::shared_ptr<RunningBatch> start_batch() {
    std::vector<Episode> episodes = batcher_.next_batch();
    return episodes.empty() ? nullptr : backend_.start(std::move(episodes));
  }

  ParcelPtr plan(tbb::flow_control& flow) {
    if (!batch_ || next_piece_ == batch_->pieces()) {
      // A GPU steps the next batch while this one is copied back and written.
      batch_ = next_batch_ ? std::move(next_batch_) : start_batch();
      next_batch_ = batch_ && batch_->pieces() > 1 ? start_batch() : nullptr;
      next_piece_ = 0;
    }
    auto parcel =
        std::make_shared<Parcel>(Parcel{reader_.take_news(), batch_, next_piece_++, {}, {}});
    if (!batch_ && parcel->news.empty()) {
      flow.stop();
    }
    return parcel;
  }

  void simulate(Parcel& parcel) {
    if (parcel.batch) {
      parcel.piece = std::exchange(parcel.batch, nullptr)->collect(parcel.index);
    }
  }

  void cut(Parcel& parcel) {
    if (parcel.piece && writer_) {
      parcel.chunks = cutter_.cut(*parcel.piece);
    }
  }

  void compress(Parcel& parcel) {
    for (Chunk& chunk : parcel.chunks) {
      chunk.encode(job_.compress);
    }
  }

  void write(const Parcel& parcel) {
    if (parcel.piece && writer_) {
      writer_->add_episodes(*parcel.piece);
      writer_->add_chunks(parcel.chunks);
    }
    const std::lock_guard lock(summary_mutex_);
    std::ranges::for_each(parcel.news, [&](const ClipNews& news) { report(news); });
    if (parcel.piece) {
      count(*parcel.piece);
    }
    show_progress();
  }

  void show_progress() {
    const auto each = static_cast<double>(job_.episodes);
    summary_.seconds = elapsed();
    summary_.share_done = (std::max(planned_, static_cast<double>(written_)) +
                           static_cast<double>(summary_.skipped) * each) /
                          (static_cast<double>(clip_count_) * each);
    listener_.progress(summary_);
  }

  void report(const ClipNews& news) {
    if (tell_news(news, clip_count_, listener_)) {
      ++summary_.clips;
    } else {
      ++summary_.skipped;
      if (writer_) {
        writer_->add_skipped(news.path, news.fault.value_or(""));
      }
    }
  }

  void hash_row(const Piece& piece, std::int64_t row) {
    if (const float* positions = piece.outputs[kernel::kBodyPos].get()) {
      const std::int64_t width = piece.row_shape().floats(kernel::kBodyPos);
      for (const float number : std::span(positions + row * width, width)) {
        summary_.state_hash =
            (summary_.state_hash ^ std::bit_cast<std::uint32_t>(number)) * 0x100000001B3;
      }
    }
  }

  void count(const Piece& piece) {
    std::int64_t rows = 0;
    for (std::size_t e = 0; e < piece.episodes.size(); ++e) {
      const kernel::EpisodeResult& result = piece.results[e];
      ++summary_.episodes;
      written_ += piece.episodes[e].segment == 0 ? 1 : 0;
      summary_.frames += result.frames;
      summary_.steps += std::int64_t{result.frames} * job_.steps_per_frame();
      summary_.judged_frames += result.judged_frames;
      summary_.floor_depth += result.floor_depth;
      summary_.most_floor_depth = std::max<double>(summary_.most_floor_depth, result.floor_depth);
      if (rows += result.frames; result.frames > 0) {
        hash_row(piece, rows - 1);
      }
      summary_.error += result.error;
      summary_.assist_lift += result.assist_lift;
      summary_.assist_force += result.assist_force;
      if (result.status == kernel::Status::kWhole) {
        continue;
      }
      ++(result.status == kernel::Status::kDiverged ? summary_.diverged : summary_.lost);
      if (summary_.first_failures.size() < kFailuresListed) {
        summary_.first_failures.push_back({piece.episodes[e].source->path, piece.episodes[e].number,
                                           piece.episodes[e].segment, result.status,
                                           result.frames / job_.fps});
      }
    }
  }

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const Job& job_;
  const RunListener& listener_;
  const Backend& backend_;
  std::size_t clip_count_;
  ClipReader reader_;
  std::unique_ptr<Replay> replay_;
  Batcher batcher_;
  std::shared_ptr<RunningBatch> batch_, next_batch_;
  int next_piece_ = 0;
  ChunkCutter cutter_;
  std::unique_ptr<DatasetWriter> writer_;
  std::mutex summary_mutex_;
  RunSummary summary_;
  // Episodes, not counting later segments.
  double planned_ = 0;
  std::int64_t written_ = 0;
};

}  // namespace

RunSummary run_job(const Job& job, const RunOptions& options, const RunListener& listener) {
  if (!options.output.empty() && !options.output.ends_with(".h5")) {
    throw InputError("{}: the output's name must end in .h5", options.output);
  }
  std::vector<std::string> clips = find_job_clips(job, listener);
  const double episodes = static_cast<double>(clips.size()) * static_cast<double>(job.episodes);
  const bool on_gpu = options.device == DeviceChoice::kCuda ||
                      (options.device == DeviceChoice::kAuto && options.instruction_set.empty() &&
                       episodes >= (job.planner.enabled ? kLeastPlannedForGpu : kLeastForGpu) &&
                       has_gpu(options.gpu));
  const std::unique_ptr<Backend> backend =
      on_gpu ? make_cuda_backend(job, options.gpu) : make_cpu_backend(job, options.instruction_set);

  const int threads = options.threads > 0 ? options.threads : tbb::info::default_concurrency();
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, threads);
  return tbb::task_arena(threads).execute(
      [&] { return Pipeline(job, options, listener, std::move(clips), *backend, threads).run(); });
}

}  // namespace tumble
