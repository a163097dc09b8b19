// What every task takes, and what it throws.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#define TUMBLE_API __attribute__((visibility("default")))

namespace tumble::api {

/// Bad usage or input. The message names the file, the place and the cure. A failure of the work
/// itself, such as a full disk, is a plain std::runtime_error.
class TUMBLE_API InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The command line's arguments. Whatever is left empty has the command's default.
struct Request {
  std::vector<std::string> inputs = {};  // clips, or folders of them
  std::string output = {};
  std::string preset = {};
  std::string job = {};  // a job file's path
  /// Job keys and their values in TOML, as for --set: {"character.friction", "0.5"}.
  std::map<std::string, std::string> settings = {};
  /// Other flags of `tumble run`, without their dashes: {"episodes", "64"}. A switch's value is "".
  std::map<std::string, std::string> flags = {};
  bool overwrite = false;

  // These are called from any thread, one at a time.

  /// Receives each warning, and the reason for each clip that is skipped. By default they are
  /// printed to standard error.
  std::function<void(const std::string&)> on_warning = {};
  /// Receives the share of the work that is done. It may throw, to stop the task.
  std::function<void(double)> on_progress = {};
};

/// Numbers in row-major order.
struct Array {
  std::vector<std::size_t> shape;
  std::vector<float> values;
};

/// How an episode ended.
enum class Status { kWhole, kDiverged, kLost };

/// As in "0.2.0".
TUMBLE_API const char* version();

}  // namespace tumble::api

// Users write `tumble::Request`. The library's own sources have other types of some of these names.
#ifndef TUMBLE_BUILDING_LIBRARY
namespace tumble {
using namespace api;
}
#endif
