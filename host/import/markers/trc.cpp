#include "host/import/markers/trc.h"

#include <algorithm>

#include "host/core/error.h"
#include "host/core/text.h"

namespace tumble {
namespace {

using Cells = std::vector<std::string_view>;

constexpr std::size_t kLeadingCells = 2;  // the frame's number and its time
constexpr int kMaxTitleLines = 8;
constexpr double kMaxSkippedFrames = 1000;
constexpr std::size_t kMaxPositions = 50'000'000;

class TrcParser {
 public:
  TrcParser(std::string_view text, const std::string& path) : rest_(text), clip_(points_.clip) {
    clip_.path = path;
  }

  PointClip parse(double frame_time) {
    read_header();
    while (!rest_.empty()) {
      const Cells cells = next_cells();
      const bool names_axes =
          clip_.rows == 0 && !cells.empty() && lower_case(cells.back()).starts_with('z');
      if (!cells.empty() && !names_axes) {
        read_row(cells);
      }
    }
    clip_.frame_time = frame_time > 0 ? frame_time : 1 / choose_rate();
    if (const auto stated = to_number(header_["numframes"]); stated > clip_.rows) {
      warn(fmt::format("NumFrames is {}, but the file ends after {} rows", *stated, clip_.rows));
    }
    return std::move(points_);
  }

 private:
  [[noreturn]] void fail(const std::string& text) const {
    throw InputError("{}:{}: {}", clip_.path, line_, text);
  }
  void warn(const std::string& text) {
    clip_.warnings.push_back(fmt::format("{}:{}: {}", clip_.path, line_, text));
  }

  /// Single tabs part the cells, since an empty one is a gap. A line with no tab is split at
  /// spaces. Empty cells at the end are left out.
  Cells next_cells() {
    std::string_view line(rest_.begin(),
                          std::ranges::find_first_of(rest_, std::string_view("\r\n")));
    is_line_ended_ = line.size() < rest_.size();
    rest_.remove_prefix(std::min(
        rest_.size(), line.size() + (rest_.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
    ++line_;
    has_tabs_ = line.find('\t') != std::string_view::npos;
    Cells cells;
    while (!trimmed(line).empty()) {
      line = has_tabs_ ? line : trimmed(line);
      const std::size_t end = std::min(line.find(has_tabs_ ? '\t' : ' '), line.size());
      cells.push_back(trimmed(line.substr(0, end)));
      line.remove_prefix(std::min(end + 1, line.size()));
    }
    return cells;
  }

  void read_header() {
    Cells keys;
    while (keys.empty() || lower_case(keys[0]) != "datarate") {
      if (line_ == kMaxTitleLines) {
        line_ = 2;
        fail("no line starts with DataRate, so this is not a TRC file; export it again");
      }
      keys = next_cells();
    }
    Cells values = next_cells();
    std::erase(keys, "");
    std::erase(values, "");
    for (std::size_t i = 0; i < std::min(keys.size(), values.size()); ++i) {
      header_[lower_case(keys[i])] = values[i];
    }
    clip_.hints.metres_per_unit = metres_in(header_["units"]);
    clip_.hints.usual_up = Axis{1, 1};

    const Cells labels = next_cells();
    if (labels.size() <= kLeadingCells || !lower_case(labels[0]).starts_with("frame")) {
      fail("the markers' names are missing; this line must have Frame#, Time and the names");
    }
    // Names stand over every third column, where one may be blank, or else they simply follow on.
    bool is_spaced = true;
    for (std::size_t i = kLeadingCells; i < labels.size(); ++i) {
      is_spaced = is_spaced && (labels[i].empty() || (i - kLeadingCells) % 3 == 0);
    }
    for (std::size_t i = kLeadingCells; i < labels.size(); i += is_spaced ? 3 : 1) {
      if (is_spaced || !labels[i].empty()) {
        points_.names.push_back(as_utf8(labels[i]));
      }
    }
    const double stated = to_number(header_["nummarkers"]).value_or(0);
    if (std::max<double>(stated, points_.count()) > kMaxPoints) {
      fail(fmt::format("it has over {} markers; export fewer", kMaxPoints));
    }
    points_.names.resize(static_cast<std::size_t>(std::max<double>(stated, points_.count())));
  }

  double number_in(std::string_view cell, const char* what) const {
    const auto number = to_number(cell);
    if (!number) {
      fail(fmt::format("\"{}\" is not {}; correct it", excerpt(cell), what));
    }
    return *number;
  }

  double coordinate_in(const Cells& cells, std::size_t index) const {
    const std::string_view cell = index < cells.size() ? cells[index] : "";
    if (const auto number = to_number(cell)) {
      return *number;
    }
    const std::string word = lower_case(cell);
    return word.empty() || word.find("nan") != std::string::npos || word == "na"
               ? NAN
               : number_in(cell, "a number, or a gap");
  }

  void add_row(const Cells& cells) {
    if (clip_.rows == kMaxPointRows || points_.positions.size() > kMaxPositions) {
      fail(fmt::format("it is over the limit of {} rows, or {} positions; split it",
                       grouped(kMaxPointRows), grouped(kMaxPositions)));
    }
    for (std::size_t at = kLeadingCells; at < kLeadingCells + 3 * points_.names.size(); at += 3) {
      points_.add_marker(
          {coordinate_in(cells, at), coordinate_in(cells, at + 1), coordinate_in(cells, at + 2)});
    }
    ++clip_.rows;
  }

  void read_row(const Cells& cells) {
    const std::size_t width = kLeadingCells + 3 * points_.names.size();
    if (cells.size() < width && !is_line_ended_) {
      warn("the last row is cut short, and is left out");
      return;
    }
    const bool has_whole_markers =
        cells.size() >= kLeadingCells && (cells.size() - kLeadingCells) % 3 == 0;
    if (cells.size() > width || !has_whole_markers || (cells.size() < width && !has_tabs_)) {
      fail(fmt::format("this row has {} cells, and {} markers need {}; part them with single tabs",
                       cells.size(), points_.count(), width));
    }
    const double frame = number_in(cells[0], "a frame's number");
    const double time = number_in(cells[1], "a time");
    if (clip_.rows > 0 && !(frame > last_frame_ && frame - last_frame_ <= kMaxSkippedFrames)) {
      fail(fmt::format("frame {} follows frame {}; number them in order, or split the clip here",
                       frame, last_frame_));
    }
    frame_step_ = frame_step_ == 0 && clip_.rows > 0 ? frame - last_frame_ : frame_step_;
    const long missing =
        clip_.rows > 0 ? std::lround((frame - last_frame_) / std::max(frame_step_, 1.0)) - 1 : 0;
    for (long i = 0; i < missing; ++i) {
      add_row({});
    }
    first_time_ = clip_.rows == 0 ? time : first_time_;
    last_time_ = time;
    last_frame_ = frame;
    add_row(cells);
  }

  /// The header's rate is the more exact, but it is often left as it was when a file is resampled.
  double choose_rate() {
    const double stated = to_number(header_["datarate"]).value_or(0);
    const double span = last_time_ - first_time_;
    const double timed = span > 0 ? (clip_.rows - 1) / span : stated;
    const bool agree = stated > 0 && (span <= 0 || std::abs((clip_.rows - 1) / stated - span) <
                                                       0.01 + 0.005 * span);
    const double rate = agree ? stated : timed;
    line_ = 3;
    if (!is_plausible_rate(rate)) {
      fail("neither DataRate nor Time gives a rate from 1 to 10,000 Hz; set clip.frame_rate");
    }
    if (!agree) {
      warn(
          fmt::format("DataRate is {:g}, but the times give {:.4g} Hz, which is taken; set "
                      "clip.frame_rate to settle it",
                      stated, rate));
    }
    return rate;
  }

  std::string_view rest_;
  long line_ = 0;
  bool is_line_ended_ = true, has_tabs_ = true;
  PointClip points_;
  Clip& clip_;
  std::map<std::string, std::string_view> header_;
  double last_frame_ = 0, frame_step_ = 0, first_time_ = 0, last_time_ = 0;
};

}  // namespace

PointClip parse_trc(std::string bytes, const std::string& path, double frame_time) {
  const std::string text = decode_text(std::move(bytes));
  refuse_stand_in(text, path);
  return TrcParser(text, path).parse(frame_time);
}

bool looks_like_trc(std::string_view head) { return head.starts_with("PathFileType"); }

Clip read_trc(std::string bytes, const ReadRequest& request) {
  return fit_requested_points(parse_trc(std::move(bytes), request.path, request.frame_time),
                              request);
}

ClipPreview preview_trc(const InputFile& file, const ReadRequest& request) {
  const std::string head = file.read(0, 64 << 10);
  try {
    const Clip start = parse_trc(head, "", request.frame_time).clip;
    return human_preview(start.rows * start.frame_time * static_cast<double>(file.size()) /
                         static_cast<double>(head.size()));
  } catch (const InputError&) {
    return {};  // `read_trc` reports the fault
  }
}

}  // namespace tumble
