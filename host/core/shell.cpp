#include "host/core/shell.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <sstream>
#include <system_error>

#include "host/core/error.h"
#include "host/core/text.h"

namespace tumble {
namespace {

std::string shell_word(const std::string& word) {
  constexpr const char* kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) {
    return word;
  }
  const bool needs_codes = word != printable(word) || word.find('\n') != std::string::npos;
  std::string text = needs_codes ? "$'" : "'";
  for (const char c : word) {
    const auto code = static_cast<unsigned char>(c);
    if (needs_codes && (code < ' ' || code > '~' || c == '\'' || c == '\\')) {
      text += fmt::format("\\{:03o}", code);
    } else {
      text += c == '\'' ? "'\\''" : std::string(1, c);
    }
  }
  return text + "'";
}

using UnnamedFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

UnnamedFile unnamed_file(const std::string& text) {
  UnnamedFile file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
  }
  return file;
}

}  // namespace

std::string shell_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  std::ranges::transform(words, std::back_inserter(quoted), shell_word);
  return joined(quoted, " ");
}

void require_program(const std::string& name, const std::string& cure) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (::access(fmt::format("{}/{}", folder.empty() ? "." : folder, name).c_str(), X_OK) == 0) {
      return;
    }
  }
  throw InputError("there is no {} on PATH; {}", name, cure);
}

std::string run_program(std::vector<std::string> words, const std::string& input) {
  const UnnamedFile in = unnamed_file(input);
  const UnnamedFile out = unnamed_file("");
  std::vector<char*> pointers;
  std::ranges::transform(words, std::back_inserter(pointers),
                         [](std::string& word) { return word.data(); });
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out.get()), STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start " + words[0]);
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) {
    throw std::runtime_error(words[0] + " failed; its own message is above");
  }
  std::string printed;
  std::rewind(out.get());
  for (int c = std::fgetc(out.get()); c != EOF; c = std::fgetc(out.get())) {
    printed += static_cast<char>(c);
  }
  return printed;
}

}  // namespace tumble
