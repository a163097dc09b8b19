#pragma once

#include <string>

#include "host/run/run.h"

namespace tumble::cli {

/// "42 s", "3 min 05 s", "2 h 10 min".
std::string duration_text(double seconds);

/// "0.3 MB", "12.0 GB".
std::string size_text(double bytes);

/// On standard error: a bar on a terminal, and an occasional line in a log.
class Progress {
 public:
  explicit Progress(bool quiet);
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// It shows the run on this, which must outlive it.
  RunListener listener();
  void show(const RunSummary& so_far);
  /// Prints a line, without the bar getting in its way.
  void say(const std::string& line);
  void clear();

 private:
  bool quiet_, terminal_;
  bool drawn_ = false;
  double next_time_;
};

}  // namespace tumble::cli
