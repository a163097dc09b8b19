#include "host/api/boundary.h"

namespace tumble::api {

const char* version() { return TUMBLE_VERSION; }

RunRequest to_run_request(const Request& request, bool needs_output) {
  RunRequest inner;
  inner.job.inputs = request.inputs;
  inner.options.overwrite = request.overwrite;
  for (const auto& [flag, text] :
       {std::pair("output", request.output), {"preset", request.preset}, {"job", request.job}}) {
    if (!text.empty()) {
      set_flag(inner, flag, text);
    }
  }
  for (const auto& [key, value] : request.settings) {
    set_flag(inner, "set", fmt::format("{}={}", key, value));
  }
  for (const auto& [flag, text] : request.flags) {
    set_flag(inner, flag, text);
  }
  complete_request(inner, needs_output);
  return inner;
}

RunListener listener_of(const Request& request) {
  const auto warn = [&request](const std::string& text) {
    if (request.on_warning) {
      request.on_warning(printable(text));
    } else {
      fmt::print(stderr, "tumble: warning: {}\n", printable(text));
    }
  };
  return {{warn, warn}, [&request](const RunSummary& so_far) {
            if (request.on_progress) {
              request.on_progress(so_far.share_done);
            }
          }};
}

}  // namespace tumble::api
