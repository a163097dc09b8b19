#include <filesystem>

#include "host/cli/program.h"

int main(int argc, char** argv) {
  std::error_code unknown;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", unknown);
  return tumble::cli::run_tumble({unknown ? argv[0] : self.string()}, {argv + 1, argv + argc});
}
