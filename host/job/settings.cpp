#include "host/job/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "host/core/text.h"
#include "host/job/fields.h"
#include "host/job/presets.h"

namespace tumble {
namespace {

// Each maker takes a function from a job, const or not, to the member that holds the setting.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a lambda
#define MEMBER(name) \
  [](auto& job) -> auto& { return job.name; }

template <class Member>
Setting number(std::string key, Member member, Range range) {
  return {std::move(key), true, [=](Job& job, const Value& v) { member(job) = v.number(range); },
          [=](const Job& job) { return toml_text(member(job)); }};
}

template <class Member>
Setting whole_number(std::string key, Member member, std::int64_t low, std::int64_t high) {
  return {std::move(key), true,
          [=](Job& job, const Value& v) { member(job) = v.whole_number(low, high); },
          [=](const Job& job) { return std::to_string(member(job)); }};
}

template <class Member>
Setting boolean(std::string key, Member member) {
  return {std::move(key), true, [=](Job& job, const Value& v) { member(job) = v.boolean(); },
          [=](const Job& job) { return member(job) ? "true" : "false"; }};
}

template <class Member>
Setting drawn(std::string key, Member member, Range range) {
  return {std::move(key), true,
          [=](Job& job, const Value& v) { member(job) = v.distribution(range); },
          [=](const Job& job) { return toml_text(member(job)); }};
}

/// The names are in the order of the enumeration.
template <class Member>
Setting choice(std::string key, Member member, const std::vector<std::string>& names) {
  return {std::move(key), true,
          [=](Job& job, const Value& v) {
            member(job) = static_cast<std::decay_t<decltype(member(job))>>(v.choice(names));
          },
          [=](const Job& job) { return toml_text(names[static_cast<int>(member(job))]); }};
}

Setting not_physical(Setting setting) {
  setting.physical = false;
  return setting;
}

void read_duration(Job& job, const Value& value) {
  const bool is_clip = value.node().value_or(std::string()) == "clip";
  job.duration = is_clip ? std::nullopt : std::optional(value.number({0.001, 86400}));
}

/// "a,b" stores exactly those, and "+a,+b" adds them to the defaults.
void read_fields(Job& job, const Value& value) {
  const std::vector<std::string> known = field_names();
  std::vector<std::string> names;
  std::istringstream list(joined(value.texts(), ","));
  for (std::string item; std::getline(list, item, ',');) {
    std::string name(trimmed(item));
    if (name.starts_with('+')) {
      name.erase(0, 1);
      names.insert(names.end(), job.fields.begin(), job.fields.end());
    }
    if (std::ranges::find(known, name) == known.end()) {
      value.fail(fmt::format("there is no field \"{}\"; the nearest is {}", excerpt(name),
                             nearest(name, known)));
    }
    names.push_back(name);
  }
  if (names.empty()) {
    value.refuse("at least one of " + joined(known));
  }
  job.fields.clear();
  std::ranges::transform(find_fields(names), std::back_inserter(job.fields), &Field::name);
}

std::vector<Setting> make_settings() {
  return {
      // `resolve_job` has chosen the preset before any layer is read.
      {"preset", false, [](Job&, const Value& v) { v.choice(preset_names()); },
       [](const Job& job) { return toml_text(job.preset); }},
      {"inputs", false, [](Job& job, const Value& v) { job.inputs = v.texts(); },
       [](const Job& job) { return toml_text(job.inputs); }},
      not_physical(whole_number("episodes", MEMBER(episodes), 1, 1'000'000'000)),
      {"duration", true, read_duration,
       [](const Job& job) { return job.duration ? toml_text(*job.duration) : "\"clip\""; }},
      number("fps", MEMBER(fps), {1, 10000}),
      whole_number("seed", MEMBER(seed), INT64_MIN, INT64_MAX),
      {"fields", false, read_fields, [](const Job& job) { return toml_text(job.fields); }},
      not_physical(choice("compress", MEMBER(compress), {"fast", "none"})),

      number("physics.min_step_rate", MEMBER(physics.min_step_rate), {60, 20000}),
      whole_number("physics.passes", MEMBER(physics.passes), 2, 200),
      number("physics.gravity", MEMBER(physics.gravity), {0, 100}),
      boolean("physics.self_collision", MEMBER(physics.self_collision)),
      boolean("physics.joint_limits", MEMBER(physics.joint_limits)),

      boolean("reference.grounded", MEMBER(fit.grounded)),
      number("reference.clearance", MEMBER(fit.clearance), {0, 0.2}),

      drawn("start.phase", MEMBER(start.phase), {0, 1}),
      drawn("start.velocity", MEMBER(start.velocity), {-100, 100}),
      drawn("start.lift", MEMBER(start.lift), {0, 100}),

      choice("character.state", MEMBER(character.state), {"unpowered", "powered", "keyframed"}),
      drawn("character.mass_scale", MEMBER(character.mass_scale), {0.05, 20}),
      drawn("character.strength", MEMBER(character.strength), {0, 20}),
      drawn("character.friction", MEMBER(character.friction), {0, 5}),

      number("controller.position_strength", MEMBER(controller.linear.stiffness), {0, 1e6}),
      number("controller.velocity_strength", MEMBER(controller.linear.damping), {0, 1e4}),
      number("controller.local_gain", MEMBER(controller.linear.local_gain), {0, 1}),
      number("controller.local_limit", MEMBER(controller.linear.local_limit), {0, 1e6}),
      number("controller.parent_gain", MEMBER(controller.linear.parent_gain), {0, 1}),
      number("controller.parent_limit", MEMBER(controller.linear.parent_limit), {0, 1e6}),
      number("controller.orientation_strength", MEMBER(controller.angular.stiffness), {0, 1e6}),
      number("controller.angular_velocity_strength", MEMBER(controller.angular.damping), {0, 1e4}),
      number("controller.angular_local_gain", MEMBER(controller.angular.local_gain), {0, 1}),
      number("controller.angular_local_limit", MEMBER(controller.angular.local_limit), {0, 1e6}),
      number("controller.angular_parent_gain", MEMBER(controller.angular.parent_gain), {0, 1}),
      number("controller.angular_parent_limit", MEMBER(controller.angular.parent_limit), {0, 1e6}),
  };
}

#undef MEMBER

}  // namespace

const std::vector<Setting>& settings() {
  static const std::vector<Setting> kAll = make_settings();
  return kAll;
}

}  // namespace tumble
