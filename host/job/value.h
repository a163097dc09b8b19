// A value in a job, with the place that it came from, and the same types written back as TOML.
#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <string>
#include <vector>

#include "host/job/rules.h"

namespace tumble {

/// Each reader throws InputError if the value is not of its kind.
class Value {
 public:
  /// `origin` is a flag or a file. Messages about a file also give the line.
  Value(const toml::node& node, std::string key, std::string origin, bool is_file)
      : node_(node), key_(std::move(key)), origin_(std::move(origin)), is_file_(is_file) {}

  const toml::node& node() const { return node_; }
  const std::string& key() const { return key_; }
  /// Wraps an item of this array, or the key `name` of this table.
  Value inner(const toml::node& node, std::string_view name = "") const;
  /// The value's file and line, or its flag.
  std::string place() const;
  /// The keys of a table and their values, in the order that they were written in.
  std::vector<std::pair<std::string, Value>> entries() const;

  const toml::table& table() const;
  std::optional<Value> optional(const char* name) const;
  Value required(const char* name) const;
  /// Refuses a table with any other key.
  void allow_only(const std::vector<std::string>& names) const;
  std::vector<Value> items() const;
  std::vector<Value> items_or_one() const;
  /// An array of tables.
  std::vector<Value> tables() const;

  std::vector<double> numbers(std::size_t count, Range range) const;
  double number(Range range) const;
  std::int64_t whole_number(std::int64_t low, std::int64_t high) const;
  bool boolean() const;
  std::string text() const;
  /// An array of texts, or one text.
  std::vector<std::string> texts() const;
  /// Text, or the table that `toml_path` writes.
  std::string path() const;
  std::vector<std::string> paths() const;
  /// The index of the text among the choices.
  int choice(const std::vector<std::string>& choices) const;
  Distribution distribution(Range range) const;
  Distributions distributions(std::size_t count, Range range) const;
  std::vector<LocatedText> located_texts() const;

  /// Throws "<place>: <key> must be <wanted>, not <the value>".
  [[noreturn]] void refuse(const std::string& wanted) const;
  [[noreturn]] void fail(const std::string& message) const;

 private:
  std::vector<Value> numeric_items(std::size_t count) const;

  const toml::node& node_;
  std::string key_, origin_;
  bool is_file_;
};

/// Throws InputError, with the line.
toml::table parse_toml(std::string_view text, const std::string& path);

std::string toml_text(double number);
std::string toml_text(const std::string& text);
std::string toml_text(const std::vector<std::string>& texts);
std::string toml_text(const std::vector<LocatedText>& located_texts);
std::string toml_text(const Distribution& distribution);
std::string toml_text(const Distributions& distributions);
/// A path that is not UTF-8 becomes a table, as in { percent_encoded = "caf%E9.bvh" }.
std::string toml_path(const std::string& path);
std::string toml_paths(const std::vector<std::string>& paths);
/// A key, in quotes if it needs them.
std::string toml_key(const std::string& name);

}  // namespace tumble
