// A clip's source form as the JSON in clips/form.
#pragma once

#include <optional>

#include "host/motion/source_form.h"

namespace tumble {

/// Empty for a skeleton.
std::string to_json(const SourceForm& form);

/// Nothing if the text is damaged, or does not suit a skeleton of so many bones.
std::optional<SourceForm> parse_source_form(const std::string& text, int bones);

}  // namespace tumble
