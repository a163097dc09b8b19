#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/core/text.h"
#include "host/import/bvh/bvh_tracks.h"

namespace tumble::bvh {
namespace {

constexpr double kShortestFrame = 1e-5;
constexpr double kLongestFrame = 5;  // a larger number is likelier a rate, or milliseconds

struct Header {
  double frames = -1;  // as declared; negative if it is not
  long frames_line = 0;
};

/// "Frames:" and "Frame Time:", in any order and spelling, on one line or two.
Header read_header(Scanner& scanner, Clip& clip) {
  Header header;
  const bool is_given = clip.frame_time > 0;
  while (lower_case(scanner.peek().substr(0, 5)) == "frame") {
    std::string key;
    std::string_view value;
    for (int words = 0; words < 4 && value.empty(); ++words) {
      const std::string_view word = scanner.word();
      const std::size_t digits = std::min(word.find_first_of("0123456789.,+-"), word.size());
      key += lower_case(word.substr(0, digits));
      value = word.substr(digits);
    }
    if (key.find("time") == std::string::npos) {
      header = {to_number(value).value_or(-1), scanner.line()};
      continue;
    }
    clip.frame_time = is_given ? clip.frame_time : to_number(value).value_or(0);
    if (!is_given && (clip.frame_time < kShortestFrame || clip.frame_time > kLongestFrame)) {
      scanner.fail(
          "Frame Time is \"{}\"; make it the seconds between rows, such as 0.0333333, or set "
          "clip.frame_rate",
          excerpt(value));
    }
  }
  if (clip.frame_time == 0) {
    scanner.word();
    scanner.fail(
        "Frame Time is missing; add a line such as \"Frame Time: 0.0333333\", or set "
        "clip.frame_rate");
  }
  return header;
}

/// Reads a plain decimal of up to 15 digits, which nearly every value is. Its digits and its power
/// of ten are both exact, so the one division rounds as `std::from_chars` does, in a third of the
/// time. Returns the end of the number, or null.
const char* read_plain_decimal(const char* at, const char* end, double& value) {
  static constexpr double kPowers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool negative = *at == '-';
  at += negative ? 1 : 0;
  std::uint64_t digits = 0;
  const auto read_digits = [&] {
    const char* start = at;
    for (; at != end && static_cast<unsigned char>(*at - '0') < 10; ++at) {
      digits = digits * 10 + static_cast<unsigned char>(*at - '0');
    }
    return at - start;
  };
  const std::ptrdiff_t whole = read_digits();
  std::ptrdiff_t decimals = 0;
  if (at != end && (*at == '.' || *at == ',')) {
    ++at;
    decimals = read_digits();
  }
  if (whole + decimals == 0 || whole + decimals > 15 || (at != end && !is_blank(*at))) {
    return nullptr;
  }
  const auto magnitude = static_cast<std::int64_t>(digits);
  value = static_cast<double>(negative ? -magnitude : magnitude) / kPowers[decimals];
  return at;
}

/// Appends a line's numbers. Returns the first word that is not a number, or an empty view.
std::string_view read_numbers(std::string_view line, std::vector<double>& values) {
  const char* at = line.data();
  const char* end = at + line.size();
  while (true) {
    while (at != end && is_blank(*at)) {
      ++at;
    }
    if (at == end || *at == '#') {
      return {};
    }
    double value = 0;
    const char* stop = read_plain_decimal(at, end, value);
    if (stop == nullptr) {
      const auto [after, error] = std::from_chars(at, end, value);
      stop = std::find_if(after, end, is_blank);
      if (error != std::errc() || stop != after) {
        value = to_number({at, stop}).value_or(NAN);
      }
    }
    if (!(std::abs(value) <= kLargestValue)) {
      return {at, stop};
    }
    values.push_back(value);
    at = stop;
  }
}

class RowReader {
 public:
  RowReader(Scanner& scanner, const std::vector<Channel>& channels, Header header, Clip& clip)
      : scanner_(scanner),
        clip_(clip),
        header_(header),
        width_(channels.size()),
        tracks_(channels, expected_rows(), clip) {}

  void read() {
    if (is_one_stream()) {
      clip_.warnings.push_back(
          scanner_.at(scanner_.line() + 1,
                      "rows do not keep to lines; the values are read in rows of {}", width_));
      read_stream([&](std::span<const double> row) { add(row); });
    } else {
      read_lines();
    }
    tracks_.finish();
    if (rows_ == 0) {
      scanner_.fail("MOTION has no rows; export the clip with at least one frame");
    }
    if (header_.frames >= 0 && header_.frames != static_cast<double>(rows_) && !warned_) {
      clip_.warnings.push_back(scanner_.at(
          header_.frames_line, "Frames says {:.0f}, but the file has {}; using what it has",
          header_.frames, counted(rows_, "row")));
    }
  }

 private:
  /// A value takes at least two bytes, whatever the header claims.
  std::size_t expected_rows() const {
    const std::size_t max_rows = scanner_.bytes_left() / (2 * width_);
    return static_cast<std::size_t>(std::clamp(header_.frames, 0.0, static_cast<double>(max_rows)));
  }

  void add(std::span<const double> row) {
    tracks_.add_row(row);
    ++rows_;
  }

  /// Reads one line into `values_`, taking commas or semicolons between values if that fits better.
  std::string_view read_line(std::string_view line) {
    values_.clear();
    const std::string_view fault = read_numbers(line, values_);
    if (fault.empty()) {
      return fault;
    }
    separated_ = line;
    const char separator = line.find(';') != std::string_view::npos ? ';' : ',';
    std::ranges::replace(separated_, separator, ' ');
    std::vector<double> again;
    if (read_numbers(separated_, again).empty() && again.size() == width_) {
      values_ = std::move(again);
      return {};
    }
    return fault;
  }

  /// Gives each `width_` values to `take`, whatever the lines. Returns how many values there were,
  /// or −1 if one was not a number.
  template <class Take>
  double read_stream(const Take& take) const {
    Scanner ahead = scanner_;
    std::vector<double> values;
    double total = 0;
    for (std::string_view line = ahead.next_line(); !line.empty(); line = ahead.next_line()) {
      if (!read_numbers(line, values).empty()) {
        return -1;
      }
      std::size_t used = 0;
      for (; used + width_ <= values.size(); used += width_) {
        take(std::span(values).subspan(used, width_));
      }
      total += static_cast<double>(used);
      values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(used));
    }
    return total + static_cast<double>(values.size());
  }

  /// Rows that are wrapped or run together are taken only if the values add up exactly.
  bool is_one_stream() {
    Scanner ahead = scanner_;
    if (!read_line(ahead.next_line()).empty() || values_.size() == width_ || header_.frames < 1) {
      return false;
    }
    return read_stream([](std::span<const double>) {}) ==
           header_.frames * static_cast<double>(width_);
  }

  /// Whether a whole row follows, which makes an odd line a fault and not just a tail.
  bool has_row_ahead() {
    Scanner ahead = scanner_;
    for (std::string_view line = ahead.next_line(); !line.empty(); line = ahead.next_line()) {
      if (read_line(line).empty() && values_.size() == width_) {
        return true;
      }
    }
    return false;
  }

  void read_lines() {
    for (std::string_view line = scanner_.next_line(); !line.empty(); line = scanner_.next_line()) {
      const std::string_view fault = read_line(line);
      if (!fault.empty() || values_.size() != width_) {
        end_at_odd_line(line, fault);
        return;
      }
      add(values_);
    }
  }

  void end_at_odd_line(std::string_view line, std::string_view fault) {
    const std::size_t count = values_.size();
    const bool is_last = scanner_.peek().empty();
    const bool cut_in_a_number = !fault.empty() && fault.end() == trimmed(line).end() &&
                                 fault.find_first_not_of("0123456789.,+-eE") == std::string::npos;
    const bool cut_short = is_last && count < width_ && (fault.empty() || cut_in_a_number);
    const bool is_tail = static_cast<double>(rows_) >= header_.frames && !has_row_ahead();
    if (rows_ > 0 && (cut_short || is_tail)) {
      clip_.warnings.push_back(
          cut_short
              ? scanner_.at(scanner_.line(), "the last row is cut short; using the {} above it",
                            counted(rows_, "row"))
              : scanner_.at(scanner_.line(), "this is not a row; ignoring the rest of the file"));
      warned_ = cut_short;
    } else if (!fault.empty()) {
      scanner_.fail(
          "value {} of this row is \"{}\", which is not a usable number; correct the row "
          "or remove it",
          count + 1, excerpt(fault));
    } else {
      scanner_.fail("this row has {}, but the skeleton has {}; {}",
                    counted(static_cast<long long>(count), "value"),
                    counted(static_cast<long long>(width_), "channel"),
                    rows_ == 0 ? "make the CHANNELS lines match the rows, or export the clip again"
                               : "correct the row or remove it");
    }
  }

  Scanner& scanner_;
  Clip& clip_;
  Header header_;
  std::size_t width_;
  TrackBuilder tracks_;
  std::vector<double> values_;
  std::string separated_;
  long rows_ = 0;
  bool warned_ = false;  // whether the row count has been warned about
};

}  // namespace

void read_frame_time(Scanner& scanner, Clip& clip) { read_header(scanner, clip); }

void read_motion(Scanner& scanner, const std::vector<Channel>& channels, Clip& clip) {
  if (std::ranges::any_of(channels, [](const Channel& c) { return c.kind == Channel::kScale; })) {
    clip.warnings.push_back(scanner.at(scanner.line(), "scale channels are ignored"));
  }
  const Header header = read_header(scanner, clip);
  RowReader(scanner, channels, header, clip).read();
}

}  // namespace tumble::bvh
