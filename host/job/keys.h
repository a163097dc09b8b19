// The keys of a job's table: how each is read, checked and written.
#pragma once

#include <functional>
#include <span>

#include "host/core/text.h"
#include "host/job/value.h"

namespace tumble {

template <class Table>
struct Key {
  std::string name;
  std::function<void(Table&, const Value&)> read;
  /// Returns the value as TOML, or nothing if it is not set.
  std::function<std::string(const Table&)> write;
  std::function<std::span<const Distribution>(const Table&)> distributions = nullptr;
  const char* unit = "1";
  bool physical = true;  // whether it affects an episode, and so its id
};

template <class Table>
using Keys = std::vector<Key<Table>>;

// An accessor for the member that holds a setting, as each KeyMaker function takes it.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a lambda
#define TUMBLE_MEMBER(name) \
  [](auto& table) -> auto& { return table.name; }
// NOLINTEND(bugprone-macro-parentheses)

template <class Table>
struct KeyMaker {
  /// `read` converts a Value to the member's type, and `write` converts that to TOML.
  template <class Member, class Read, class Write>
  static Key<Table> plain(std::string name, Member member, const Read& read, const Write& write) {
    return {std::move(name), [=](Table& table, const Value& v) { member(table) = read(v); },
            [=](const Table& table) { return if_set(member(table), write); }};
  }

  template <class Member>
  static Key<Table> number(std::string name, Member member, Range range) {
    return plain(
        std::move(name), member, [=](const Value& v) { return v.number(range); },
        [](double x) { return toml_text(x); });
  }

  template <class Member>
  static Key<Table> whole_number(std::string name, Member member, std::int64_t low,
                                 std::int64_t high) {
    return plain(
        std::move(name), member, [=](const Value& v) { return v.whole_number(low, high); },
        [](std::int64_t x) { return std::to_string(x); });
  }

  template <class Member>
  static Key<Table> boolean(std::string name, Member member) {
    return plain(
        std::move(name), member, [](const Value& v) { return v.boolean(); },
        [](bool x) { return std::string(x ? "true" : "false"); });
  }

  /// A name that is looked up later, and so remembers where it was given.
  template <class Member>
  static Key<Table> reference(std::string name, Member member) {
    return plain(
        std::move(name), member,
        [](const Value& v) {
          return LocatedText{v.text(), v.place()};
        },
        [](const LocatedText& x) { return toml_text(x.text); });
  }

  template <class Member>
  static Key<Table> path(std::string name, Member member) {
    return plain(
        std::move(name), member,
        [](const Value& v) {
          return LocatedText{v.path(), v.place()};
        },
        [](const LocatedText& x) { return toml_path(x.text); });
  }

  template <class Member>
  static Key<Table> references(std::string name, Member member) {
    return plain(
        std::move(name), member, [](const Value& v) { return v.located_texts(); },
        [](const std::vector<LocatedText>& x) { return toml_text(x); });
  }

  /// An enumeration, whose `names` are in the order of its values.
  template <class Enum, class Member>
  static Key<Table> choice(std::string name, Member member, const std::vector<std::string>& names) {
    return plain(
        std::move(name), member, [=](const Value& v) { return static_cast<Enum>(v.choice(names)); },
        [=](Enum x) { return toml_text(names[static_cast<int>(x)]); });
  }

  template <class Member>
  static Key<Table> drawn(std::string name, Member member, Range range, const char* unit = "1") {
    return with_draws(
        plain(
            std::move(name), member, [=](const Value& v) { return v.distribution(range); },
            [](const Distribution& x) { return toml_text(x); }),
        member, unit);
  }

  /// A list of `count` numbers or distributions.
  template <class Member>
  static Key<Table> list(std::string name, Member member, std::size_t count, Range range,
                         const char* unit) {
    return with_draws(
        plain(
            std::move(name), member, [=](const Value& v) { return v.distributions(count, range); },
            [](const Distributions& x) { return toml_text(x); }),
        member, unit);
  }

  /// A list of three, or a single setting that each of three axes draws from.
  template <class Member>
  static Key<Table> per_axis(std::string name, Member member, Range range, const char* unit) {
    const auto read = [=](const Value& v) {
      return v.node().is_array() ? v.distributions(3, range)
                                 : Distributions(3, v.distribution(range));
    };
    const auto write = [](const Distributions& x) {
      const std::string first = toml_text(x[0]);
      return first == toml_text(x[1]) && first == toml_text(x[2]) ? first : toml_text(x);
    };
    return with_draws(plain(std::move(name), member, read, write), member, unit);
  }

  template <class Member>
  static Key<Table> with_draws(Key<Table> key, Member member, const char* unit) {
    key.distributions = [=](const Table& table) { return as_span(member(table)); };
    key.unit = unit;
    return key;
  }

  static Key<Table> not_physical(Key<Table> key) {
    key.physical = false;
    return key;
  }

  /// Adds the keys of an inner table, under `prefix`.
  template <class Inner, class Member>
  static void nest(Keys<Table>& keys, const std::string& prefix, Member member,
                   const Keys<Inner>& inner) {
    for (const Key<Inner>& nested : inner) {
      Key<Table>& key = keys.emplace_back(
          Key<Table>{prefix + nested.name,
                     [=](Table& table, const Value& v) { nested.read(member(table), v); },
                     [=](const Table& table) { return nested.write(member(table)); }, nullptr,
                     nested.unit, nested.physical});
      if (nested.distributions) {
        key.distributions = [=](const Table& table) { return nested.distributions(member(table)); };
      }
    }
  }

 private:
  template <class T, class Write>
  static std::string if_set(const T& value, const Write& write) {
    return write(value);
  }
  template <class T, class Write>
  static std::string if_set(const std::optional<T>& value, const Write& write) {
    return value ? write(*value) : "";
  }
  template <class T, class Write>
  static std::string if_set(const std::vector<T>& values, const Write& write) {
    return values.empty() ? "" : write(values);
  }

  static std::span<const Distribution> as_span(const Distribution& one) { return {&one, 1}; }
  static std::span<const Distribution> as_span(const Distributions& all) { return all; }
  static std::span<const Distribution> as_span(const std::optional<Distribution>& one) {
    return one ? as_span(*one) : std::span<const Distribution>();
  }
};

/// Makes `key` clear the setting `other`, its alternative, so that a later layer can switch.
template <class Table, class Member>
Key<Table> instead_of(Member other, Key<Table> key) {
  key.read = [other, read = key.read](Table& table, const Value& value) {
    read(table, value);
    other(table) = {};
  };
  return key;
}

template <class Table>
std::vector<std::string> key_names(const Keys<Table>& keys, const std::string& prefix = "") {
  std::vector<std::string> names;
  for (const Key<Table>& key : keys) {
    names.push_back(prefix + key.name);
  }
  return names;
}

}  // namespace tumble
