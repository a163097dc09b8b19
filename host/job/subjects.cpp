#include "host/job/subjects.h"

#include "host/core/error.h"
#include "host/core/hash.h"

namespace tumble {
namespace {

constexpr std::string_view kSubjectProfiles = R"(
[young]
height = { normal = [1.74, 0.065] }
bmi = { uniform = [18, 25] }
strength = { uniform = [0.85, 1.15] }
reaction_time = { uniform = [0.08, 0.12] }

[frail]
height = { normal = [1.65, 0.09] }
bmi = { uniform = [20, 28] }
strength = { uniform = [0.45, 0.65] }
reaction_time = { uniform = [0.16, 0.2] }
)";

void fill_from_profile(SubjectRule& rule) {
  const toml::table profiles = parse_toml(kSubjectProfiles, "profiles");
  const LocatedText chosen = rule.profile.value_or(
      profiles.contains(rule.name.text) ? rule.name : LocatedText{"young", ""});
  if (!profiles.contains(chosen.text)) {
    throw InputError("{}: there is no profile of subjects named \"{}\"; choose young or frail",
                     chosen.place, excerpt(chosen.text));
  }
  const Value profile(*profiles.get(chosen.text), "subjects." + rule.name.text, chosen.text, false);
  const Keys<SubjectRule> keys = subject_keys();
  for (const auto& [name, value] : profile.entries()) {
    const Key<SubjectRule>& key = *std::ranges::find(keys, name, &Key<SubjectRule>::name);
    if (key.write(rule).empty() && !(name == "bmi" && rule.mass)) {
      key.read(rule, value);
    }
  }
}

}  // namespace

Keys<SubjectRule> subject_keys() {
  using K = KeyMaker<SubjectRule>;
  return {
      K::not_physical(K::reference("profile", TUMBLE_MEMBER(profile))),
      K::whole_number("count", TUMBLE_MEMBER(count), 0, 1'000'000),
      K::drawn("height", TUMBLE_MEMBER(height), {0.3, 3}, "m"),
      instead_of(TUMBLE_MEMBER(mass), K::drawn("bmi", TUMBLE_MEMBER(bmi), {10, 80}, "kg/m^2")),
      instead_of(TUMBLE_MEMBER(bmi), K::drawn("mass", TUMBLE_MEMBER(mass), {2, 500}, "kg")),
      K::drawn("strength", TUMBLE_MEMBER(strength), {0, 20}),
      K::drawn("reaction_time", TUMBLE_MEMBER(reaction_time), kReactionRange, "s"),
  };
}

void settle_subjects(Job& job) {
  std::erase_if(job.subjects, [](const SubjectRule& rule) { return rule.count == 0; });
  if (job.subjects.empty()) {
    return;
  }
  if (job.height || job.character.mass || !job.size.is(1)) {
    throw InputError(
        "{}: subjects have their own height and mass; remove character.height, character.size and "
        "character.mass",
        job.subjects[0].name.place);
  }
  std::ranges::for_each(job.subjects, fill_from_profile);
  for (std::optional<Distribution>* scale : {&job.character.mass_scale, &job.character.strength}) {
    if (*scale && (*scale)->kind != Distribution::kFixed) {
      *scale = 1;
    }
  }
  job.reaction_time = Job().reaction_time;
}

std::optional<Subject> draw_subject(const Job& job, const std::string& clip_sha256,
                                    std::int64_t number) {
  std::uint64_t total = 0;
  for (const SubjectRule& rule : job.subjects) {
    total += rule.count;
  }
  if (total == 0) {
    return std::nullopt;
  }
  // Clips start at different subjects, so that even one episode of each spreads over them all.
  auto index = static_cast<std::int64_t>((hash64(clip_sha256) % total + number) % total);
  const SubjectRule* rule = job.subjects.data();
  for (; index >= rule->count; ++rule) {
    index -= rule->count;
  }
  const std::string name = fmt::format("{}-{}", rule->name.text, index + 1);
  const Rng rng = Rng::of_subject(job.seed, name);
  const double height = rng.draw(rule->height.value_or(0));
  return Subject{
      name, height,
      rule->mass ? rng.draw(*rule->mass) : rng.draw(rule->bmi.value_or(0)) * height * height,
      rng.draw(rule->strength.value_or(0)), rng.draw(rule->reaction_time.value_or(0))};
}

}  // namespace tumble
