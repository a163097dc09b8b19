#include "host/formats/bytes.h"

#include "host/core/error.h"

namespace tumble {

std::uint32_t to_offset(std::size_t bytes, const char* format) {
  if (bytes >= UINT32_MAX) {
    throw InputError("the episode is over the 4 GiB limit of {}; run with a shorter --duration",
                     format);
  }
  return static_cast<std::uint32_t>(bytes);
}

}  // namespace tumble
