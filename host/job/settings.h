// The table of job keys: how each is read, checked and written.
#pragma once

#include <functional>

#include "host/job/job.h"
#include "host/job/value.h"

namespace tumble {

struct Setting {
  std::string key;
  bool physical;  // whether it shapes an episode, and so its id
  std::function<void(Job&, const Value&)> read;
  std::function<std::string(const Job&)> write;
};

/// Keys of one table stand together, after those of no table.
const std::vector<Setting>& settings();

}  // namespace tumble
