#include "host/job/value.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "host/core/error.h"
#include "host/core/text.h"

namespace tumble {

Value Value::inner(const toml::node& node, std::string_view name) const {
  const char* dot = key_.empty() || name.empty() ? "" : ".";
  return {node, fmt::format("{}{}{}", key_, dot, name), origin_, is_file_};
}

void Value::fail(const std::string& message) const {
  throw InputError("{}{}: {}", origin_,
                   is_file_ ? fmt::format(":{}", node_.source().begin.line) : "", message);
}

void Value::refuse(const std::string& wanted) const {
  std::ostringstream found;
  if (node_.is_table()) {
    found << "a table";
  } else if (node_.is_floating_point()) {
    found << toml_text(node_.value_or(0.0));
  } else {
    found << toml::node_view<const toml::node>(node_);
  }
  fail(fmt::format("{} must be {}, not {}", key_, wanted, excerpt(found.str())));
}

const toml::table& Value::table() const {
  if (!node_.is_table()) {
    refuse("a table");
  }
  return *node_.as_table();
}

std::optional<Value> Value::optional(const char* name) const {
  const toml::node* found = table().get(name);
  return found == nullptr ? std::nullopt : std::optional(inner(*found, name));
}

Value Value::required(const char* name) const {
  if (!table().contains(name)) {
    fail(fmt::format("{} needs the key \"{}\"; add it", key_.empty() ? "the file" : "this " + key_,
                     name));
  }
  return inner(*table().get(name), name);
}

void Value::allow_only(const std::vector<std::string>& names) const {
  for (const auto& [name, node] : table()) {
    if (std::ranges::find(names, name.str()) == names.end()) {
      inner(node).fail(fmt::format("there is no key \"{}\" here; the nearest is {}",
                                   excerpt(name.str()), nearest(name.str().substr(0, 100), names)));
    }
  }
}

std::vector<Value> Value::items() const {
  if (!node_.is_array()) {
    refuse("a list in brackets");
  }
  std::vector<Value> all;
  for (const toml::node& item : *node_.as_array()) {
    all.push_back(inner(item));
  }
  return all;
}

std::vector<Value> Value::tables() const {
  if (!node_.is_array()) {
    refuse(fmt::format("a list of tables, each headed [[{}]]", key_));
  }
  return items();
}

std::vector<double> Value::numbers(std::size_t count, Range range) const {
  if (!node_.is_array() || node_.as_array()->size() != count) {
    refuse(counted(static_cast<long long>(count), "number") + " in brackets");
  }
  std::vector<double> all;
  for (const Value& item : items()) {
    all.push_back(item.number(range));
  }
  return all;
}

double Value::number(Range range) const {
  const double value = node_.is_number() ? node_.value_or(std::nan("")) : std::nan("");
  if (!(value >= range.low && value <= range.high)) {
    refuse(fmt::format("a number from {} to {}", range.low, range.high));
  }
  return value + 0.0;
}

std::int64_t Value::whole_number(std::int64_t low, std::int64_t high) const {
  const auto value = node_.is_number() ? node_.value<std::int64_t>() : std::nullopt;
  if (!value || *value < low || *value > high) {
    refuse(fmt::format("a whole number from {} to {}", low, high));
  }
  return *value;
}

bool Value::boolean() const {
  if (!node_.is_boolean()) {
    refuse("true or false");
  }
  return node_.value_or(false);
}

std::string Value::text() const {
  if (!node_.is_string()) {
    refuse("text in quotes");
  }
  return node_.as_string()->get();
}

std::vector<std::string> Value::texts() const {
  if (!node_.is_array()) {
    return {text()};
  }
  std::vector<std::string> all;
  for (const Value& item : items()) {
    all.push_back(item.text());
  }
  return all;
}

int Value::choice(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, lower_case(trimmed(node_.value_or(std::string()))));
  if (found == choices.end()) {
    refuse("one of " + joined(choices));
  }
  return static_cast<int>(found - choices.begin());
}

Distribution Value::distribution(Range range) const {
  const toml::table* table = node_.as_table();
  if (table == nullptr) {
    return Distribution::fixed(number(range));
  }
  Distribution result{Distribution::kFixed, 0, 0, std::nullopt, range.low, range.high};
  const std::string forms = "a number, { uniform = [low, high] } or { normal = [mean, deviation] }";
  for (const auto& [name, node] : *table) {
    const Value part = inner(node, name.str());
    const toml::array* pair = node.as_array();
    if (name == "nominal") {
      result.nominal = part.number(range);
    } else if ((name != "uniform" && name != "normal") || result.kind != Distribution::kFixed) {
      part.fail(
          fmt::format("{} must be {}, so it cannot have \"{}\"", key_, forms, excerpt(name.str())));
    } else if (pair == nullptr || pair->size() != 2) {
      part.refuse("two numbers in brackets");
    } else {
      result.kind = name == "uniform" ? Distribution::kUniform : Distribution::kNormal;
      result.a = part.inner((*pair)[0]).number(range);
      result.b = part.inner((*pair)[1])
                     .number(name == "uniform" ? Range{result.a, range.high}
                                               : Range{0, range.high - range.low});
    }
  }
  if (result.kind == Distribution::kFixed) {
    refuse(forms);
  }
  return result;
}

toml::table parse_toml(std::string_view text, const std::string& path) {
  try {
    return toml::parse(text, path);
  } catch (const toml::parse_error& error) {
    const bool is_escape = error.description().find("escape") != std::string_view::npos;
    throw InputError(
        "{}:{}: this is not valid TOML: {}; {}", path, error.source().begin.line,
        error.description(),
        is_escape ? "put a path with backslashes in 'single quotes'" : "correct the line");
  }
}

std::string toml_text(double number) { return fmt::format("{}", number); }

std::string toml_text(const std::string& text) {
  std::string out = "\"";
  for (const char c : as_utf8(text)) {
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (static_cast<unsigned char>(c) < 0x20 || c == 0x7F) {
      out += fmt::format("\\u{:04X}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  return out + '"';
}

std::string toml_text(const std::vector<std::string>& texts) {
  std::string out = "[";
  for (const std::string& text : texts) {
    out += "\n  " + toml_text(text) + ",";
  }
  return out + (texts.empty() ? "]" : "\n]");
}

std::string toml_text(const Distribution& distribution) {
  if (distribution.kind == Distribution::kFixed) {
    return toml_text(distribution.a);
  }
  return fmt::format("{{ {} = [{}, {}]{} }}",
                     distribution.kind == Distribution::kUniform ? "uniform" : "normal",
                     distribution.a, distribution.b,
                     distribution.nominal ? ", nominal = " + toml_text(*distribution.nominal) : "");
}

}  // namespace tumble
