// Simulates some episodes of some clips into some files.
#pragma once

#include "host/recording/writer.h"
#include "host/run/engine.h"

namespace tumble {

/// Where a run's files go. They are opened and published in order, one at a time.
class Destination {
 public:
  virtual ~Destination() = default;

  /// Gets each clip's outcome before any of its files is published. It may throw to stop the run.
  virtual void note(const ClipOutcome& outcome) = 0;
  /// Returns null to write nothing.
  virtual std::unique_ptr<DatasetWriter> open(int file, const std::string& device) = 0;
  virtual void publish(int file, DatasetWriter& writer) = 0;
  /// Whether another process has made the file, in which case a failure to write it is ignored.
  virtual bool is_made(int /*file*/) { return false; }
};

/// The work's file indices start at 0 and never decrease.
RunSummary run_pipeline(const Job& job, const RunOptions& options, const RunListener& listener,
                        const Engine& engine, Workload work, Destination& destination);

}  // namespace tumble
