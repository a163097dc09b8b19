#include "host/devices/carried_batch.h"

#include <algorithm>

#include "host/sim/pieces.h"
#include "host/sim/policy.h"

namespace tumble {
namespace {

/// Steps through a piece's episodes, and their rows.
struct PieceCursor {
  const Piece& piece;
  std::size_t episode = 0;
  std::int64_t row = 0;

  bool is_at_later_segment() const {
    return episode < piece.episodes.size() && piece.episodes[episode].segment > 0;
  }
  void skip() { row += piece.results[episode++].frames; }

  /// Appends the episode to a piece that has room for it.
  void copy_to(Piece& to) {
    const kernel::EpisodeResult& result = piece.results[episode];
    for (int output = 0; output < kernel::kOutputCount; ++output) {
      if (const float* from = piece.outputs[output].get()) {
        const std::int64_t width = piece.frame_dims().floats(output);
        std::copy_n(from + row * width, result.frames * width,
                    to.outputs[output].get() + to.rows * width);
      }
    }
    to.episodes.push_back(piece.episodes[episode]);
    to.results.push_back(result);
    to.rows += result.frames;
    skip();
  }
};

class CarriedBatch : public RunningBatch {
 public:
  CarriedBatch(const Job& job, std::shared_ptr<RunningBatch> carried, const Backend& planner)
      : job_(job), carried_(std::move(carried)), planner_(planner) {}

  int pieces() const override { return carried_->pieces(); }

  Piece collect(int index) override {
    Piece first = carried_->collect(index);
    const auto is_done = [&](std::size_t e) {
      return is_carried(job_, first.episodes[e]) &&
             first.results[e].status == kernel::Status::kWhole;
    };
    std::vector<Episode> again;
    for (std::size_t e = 0; e < first.episodes.size(); ++e) {
      if (!is_done(e)) {
        again.emplace_back(first.episodes[e]).has_strayed = true;
      }
    }
    if (again.empty()) {
      return first;
    }
    const Piece second = planner_.start(std::move(again))->collect(0);

    Piece whole;
    allocate_rows(whole, job_.produced_outputs(), first.frame_dims(), first.rows + second.rows);
    PieceCursor carried{first};
    PieceCursor planned{second};
    while (carried.episode < first.episodes.size()) {
      if (is_done(carried.episode)) {
        carried.copy_to(whole);
        continue;
      }
      do {
        carried.skip();
      } while (carried.is_at_later_segment());
      do {
        planned.copy_to(whole);
      } while (planned.is_at_later_segment());
    }
    return whole;
  }

 private:
  const Job& job_;
  std::shared_ptr<RunningBatch> carried_;
  const Backend& planner_;
};

}  // namespace

std::shared_ptr<RunningBatch> with_strays_planned(const Job& job,
                                                  std::shared_ptr<RunningBatch> carried,
                                                  const Backend& planner) {
  return std::make_shared<CarriedBatch>(job, std::move(carried), planner);
}

}  // namespace tumble
