#include "host/job/value.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "host/core/error.h"
#include "host/core/hash.h"
#include "host/core/text.h"

namespace tumble {
namespace {

/// TOML's text is UTF-8, and a path need not be.
constexpr const char* kEncodedPathKey = "percent_encoded";
constexpr int kMaxKeyLevels = 16;

/// The index just past the string that starts at `at`.
std::size_t skip_string(std::string_view toml, std::size_t at) {
  const char quote = toml[at];
  const bool is_multiline = toml.substr(at, 3) == std::string(3, quote);
  const std::string end(is_multiline ? 3 : 1, quote);
  for (at += end.size(); at < toml.size() && toml.substr(at, end.size()) != end;) {
    at += quote == '"' && toml[at] == '\\' ? 2 : 1;
  }
  // A multi-line string may end in quotes of its own.
  return is_multiline ? toml.find_first_not_of(quote, at) : at + 1;
}

/// toml++ limits nested brackets, but recurses over a dotted key until the stack overflows.
void refuse_deep_keys(std::string_view toml, const std::string& path) {
  int levels = 1;
  for (std::size_t at = 0; at < toml.size();) {
    const char c = toml[at];
    if (c == '.' && ++levels > kMaxKeyLevels) {
      throw InputError("{}:{}: a key is over the limit of {} levels; remove some of its dots", path,
                       1 + std::ranges::count(toml.substr(0, at), '\n'), kMaxKeyLevels);
    }
    levels = c == '=' || c == ',' || c == '\n' ? 1 : levels;
    at = c == '"' || c == '\'' ? skip_string(toml, at) : c == '#' ? toml.find('\n', at) : at + 1;
  }
}

/// A TOML array with each item on its own line.
template <class Write>
std::string toml_list(const std::vector<std::string>& items, const Write& write) {
  std::string out = "[";
  for (const std::string& item : items) {
    out += "\n  " + write(item) + ",";
  }
  return out + (items.empty() ? "]" : "\n]");
}

/// Indexed by Distribution::Kind. kFixed needs no name, so its slot holds the key "nominal".
const std::vector<std::string>& distribution_names() {
  static const std::vector<std::string> kNames{"nominal", "uniform", "log_uniform", "normal",
                                               "choice"};
  return kNames;
}

std::vector<double> read_parameters(Distribution::Kind kind, const Value& list, Range range) {
  const std::size_t count = list.items().size();
  if (kind == Distribution::kChoice) {
    return list.numbers(std::max<std::size_t>(count, 1), range);
  }
  if (count != 2) {
    list.refuse("two numbers in brackets");
  }
  if (kind == Distribution::kLogUniform) {
    range.low = std::max(range.low, 1e-9);
  }
  const double first = list.items()[0].number(range);
  return {first,
          list.items()[1].number(kind == Distribution::kNormal ? Range{0, range.high - range.low}
                                                               : Range{first, range.high})};
}

}  // namespace

Value Value::inner(const toml::node& node, std::string_view name) const {
  const char* dot = key_.empty() || name.empty() ? "" : ".";
  return {node, fmt::format("{}{}{}", key_, dot, name), origin_, is_file_};
}

std::string Value::place() const {
  return is_file_ ? fmt::format("{}:{}", origin_, node_.source().begin.line) : origin_;
}

std::vector<std::pair<std::string, Value>> Value::entries() const {
  std::vector<std::pair<std::string, const toml::node*>> found;
  for (const auto& [name, node] : table()) {
    found.emplace_back(name.str(), &node);
  }
  std::ranges::stable_sort(found, [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  std::vector<std::pair<std::string, Value>> all;
  all.reserve(found.size());
  for (const auto& [name, node] : found) {
    all.emplace_back(name, inner(*node, name));
  }
  return all;
}

void Value::fail(const std::string& message) const { throw InputError("{}: {}", place(), message); }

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
                                   excerpt(name.str()), nearest(name.str(), names)));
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

std::vector<Value> Value::items_or_one() const {
  return node_.is_array() ? items() : std::vector{*this};
}

std::vector<Value> Value::numeric_items(std::size_t count) const {
  if (!node_.is_array() || node_.as_array()->size() != count) {
    refuse(counted(static_cast<long long>(count), "number") + " in brackets");
  }
  return items();
}

std::vector<Value> Value::tables() const {
  if (!node_.is_array()) {
    refuse(fmt::format("a list of tables, each headed [[{}]]", key_));
  }
  return items();
}

std::vector<double> Value::numbers(std::size_t count, Range range) const {
  std::vector<double> all;
  for (const Value& item : numeric_items(count)) {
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
  std::vector<std::string> all;
  std::ranges::transform(items_or_one(), std::back_inserter(all), &Value::text);
  return all;
}

std::string Value::path() const {
  if (!node_.is_table() || !table().contains(kEncodedPathKey)) {
    return text();
  }
  allow_only({kEncodedPathKey});
  return percent_decoded(required(kEncodedPathKey).text());
}

std::vector<std::string> Value::paths() const {
  std::vector<std::string> all;
  std::ranges::transform(items_or_one(), std::back_inserter(all), &Value::path);
  return all;
}

int Value::choice(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, lower_case(trimmed(node_.value_or(std::string()))));
  if (found == choices.end()) {
    const std::string given = node_.value_or(std::string());
    refuse("one of " + joined(choices) +
           (choices.size() > 3 && !given.empty()
                ? " (the nearest is " + nearest(given, choices) + ")"
                : ""));
  }
  return static_cast<int>(found - choices.begin());
}

Distribution Value::distribution(Range range) const {
  if (!node_.is_table()) {
    return number(range);
  }
  allow_only(distribution_names());
  Distribution result;
  result.low = range.low;
  result.high = range.high;
  result.stream = hash64(key_);
  int forms = 0;
  for (const auto& [name, part] : entries()) {
    if (name == distribution_names()[Distribution::kFixed]) {
      result.nominal = part.number(range);
      continue;
    }
    ++forms;
    result.kind = Distribution::Kind(std::ranges::find(distribution_names(), name) -
                                     distribution_names().begin());
    result.numbers = read_parameters(result.kind, part, range);
  }
  if (forms != 1) {
    refuse(
        "a number, or one of uniform, log_uniform, normal and choice, as in { uniform = [1, 2] }");
  }
  return result;
}

Distributions Value::distributions(std::size_t count, Range range) const {
  Distributions all;
  for (const Value& item : numeric_items(count)) {
    all.push_back(item.distribution(range));
  }
  return all;
}

std::vector<LocatedText> Value::located_texts() const {
  std::vector<LocatedText> all;
  for (const Value& item : items_or_one()) {
    all.push_back({item.text(), item.place()});
  }
  if (all.empty()) {
    refuse("at least one name");
  }
  return all;
}

toml::table parse_toml(std::string_view text, const std::string& path) {
  refuse_deep_keys(text, path);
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
  return toml_list(texts, [](const std::string& text) { return toml_text(text); });
}

std::string toml_path(const std::string& path) {
  return is_utf8(path)
             ? toml_text(path)
             : fmt::format("{{ {} = {} }}", kEncodedPathKey, toml_text(percent_encoded(path)));
}

std::string toml_paths(const std::vector<std::string>& paths) {
  return toml_list(paths, toml_path);
}

std::string toml_text(const std::vector<LocatedText>& located_texts) {
  std::vector<std::string> texts;
  std::ranges::transform(located_texts, std::back_inserter(texts),
                         [](const LocatedText& name) { return toml_text(name.text); });
  return "[" + joined(texts) + "]";
}

std::string toml_text(const Distribution& distribution) {
  if (distribution.kind == Distribution::kFixed) {
    return toml_text(distribution.numbers[0]);
  }
  return fmt::format(
      "{{ {} = {}{} }}", distribution_names()[distribution.kind],
      toml_text(Distributions(distribution.numbers.begin(), distribution.numbers.end())),
      distribution.nominal ? ", nominal = " + toml_text(*distribution.nominal) : "");
}

std::string toml_text(const Distributions& distributions) {
  std::vector<std::string> texts;
  std::ranges::transform(distributions, std::back_inserter(texts),
                         [](const Distribution& each) { return toml_text(each); });
  return "[" + joined(texts) + "]";
}

std::string toml_key(const std::string& name) {
  const auto is_bare = [](char c) {
    return c == '_' || c == '-' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') ||
           (c >= 'A' && c <= 'Z');
  };
  return std::ranges::all_of(name, is_bare) ? name : toml_text(name);
}

}  // namespace tumble
