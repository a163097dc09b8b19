#include "host/cluster/slurm.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <system_error>

#include "host/core/child.h"
#include "host/core/error.h"
#include "host/core/text.h"

namespace tumble {
namespace {

/// sbatch reads these lines itself, by rules that are not the shell's.
std::string directive(const std::string& name, const std::string& value) {
  const std::string both = name + value;
  if (both != printable(both) || both.find('\n') != std::string::npos) {
    throw InputError("{} {}: Slurm cannot take a control character; remove it", excerpt(name),
                     excerpt(value));
  }
  std::string text;
  for (const char c : value) {
    text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  }
  const bool is_plain = value.find_first_of(" \"'\\#") == std::string::npos;
  return value.empty() ? ""
                       : fmt::format("#SBATCH {0}={1}{2}{1}\n", name, is_plain ? "" : "\"", text);
}

}  // namespace

std::string BatchScript::text() const {
  std::string text = "#!/bin/bash\n";
  for (const auto& [name, value] : options) {
    text += value ? directive(name, *value) : "#SBATCH " + name + "\n";
  }
  return text + "\n" + commands;
}

std::vector<std::string> BatchScript::overriding_variables() const {
  const std::pair<const char*, const char*> variables[] = {
      {"--account", "SBATCH_ACCOUNT"},     {"--array", "SBATCH_ARRAY_INX"},
      {"--gres", "SBATCH_GRES"},           {"--mem", "SBATCH_MEM_PER_NODE"},
      {"--partition", "SBATCH_PARTITION"}, {"--qos", "SBATCH_QOS"},
      {"--time", "SBATCH_TIMELIMIT"}};
  std::vector<std::string> set;
  for (const auto& [name, variable] : variables) {
    const auto option = std::ranges::find(options, name, &Option::name);
    if (std::getenv(variable) != nullptr && option != options.end() && option->value != "") {
      set.emplace_back(variable);
    }
  }
  return set;
}

std::string sbatch(const BatchScript& script) {
  // SBATCH_* variables take the place of a script's directives, but not of arguments.
  std::vector<std::string> words{"sbatch", "--parsable"};
  for (const auto& [name, value] : script.options) {
    if (value != "") {
      words.push_back(value ? name + "=" + *value : name);
    }
  }
  const std::string printed = run_program(words, script.text());
  // A site's wrapper may print a banner first, and the cluster's name may follow the id.
  std::string_view line =
      trimmed(std::string_view(printed).substr(0, printed.find_last_not_of(" \n") + 1));
  line = line.substr(line.rfind('\n') + 1);
  line = line.substr(std::min(line.size(), line.find_first_of("0123456789")));
  std::string id(line.substr(0, line.find_first_not_of("0123456789")));
  if (id.empty()) {
    throw std::runtime_error(
        fmt::format("sbatch printed \"{}\", and no job id; see squeue", excerpt(printed)));
  }
  return id;
}

int max_array_size() {
  std::string settings;
  try {
    settings = run_child({"scontrol", "show", "config"}, std::nullopt).printed;
  } catch (const std::system_error&) {
    // A script may be printed on a machine that has no Slurm.
  }
  const std::size_t digits = settings.find_first_of("0123456789", settings.find("MaxArraySize"));
  int size = kDefaultMaxArraySize;
  if (digits != std::string::npos) {
    std::from_chars(settings.data() + digits, settings.data() + settings.size(), size);
  }
  return size;
}

}  // namespace tumble
