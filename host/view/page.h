// One HTML file that plays episodes, with nothing to fetch. Its own source is in page/.
#pragma once

#include "host/view/showing.h"

namespace tumble {

inline constexpr std::int64_t kPageEpisodes = 48;

std::string make_page(const Dataset& data, const std::vector<std::int64_t>& chosen);

struct PageFiles {
  const char *body, *style, *script;
};

extern const PageFiles kPageFiles;

}  // namespace tumble
