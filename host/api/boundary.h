// What the installed library does on the way in from its user, and on the way out.
#pragma once

#include <cfenv>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/run/request.h"
#include "tumble/request.h"

namespace tumble::api {

RunRequest to_run_request(const Request& request, bool needs_output);

/// The request must outlive it.
RunListener listener_of(const Request& request);

/// Does some work with the usual rounding and denormals, which a host program may have changed,
/// and throws the library's own InputError in place of the inner one.
template <class Work>
auto guarded(const Work& work) {
  struct FloatEnvironment {
    std::fenv_t saved{};
    FloatEnvironment() {
      std::fegetenv(&saved);
      std::fesetenv(FE_DFL_ENV);
    }
    ~FloatEnvironment() { std::fesetenv(&saved); }
  } const usual;
  try {
    return work();
  } catch (const tumble::InputError& error) {
    throw InputError(printable(error.what()));
  }
}

static_assert(static_cast<int>(Status::kDiverged) == static_cast<int>(kernel::Status::kDiverged) &&
              static_cast<int>(Status::kLost) == static_cast<int>(kernel::Status::kLost));

}  // namespace tumble::api
