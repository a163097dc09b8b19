#include <malloc.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <system_error>

#include "host/cli/commands.h"
#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/text.h"
#include "host/import/open_files.h"

namespace tumble::cli {
namespace {

extern "C" void leave_on_signal(int signal) {
  PendingFile::abandon_newest();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

ExitStatus report(const char* message, ExitStatus status) {
  std::fflush(stdout);
  std::fprintf(stderr, "tumble: error: %s\n", printable(message).c_str());
  return status;
}

/// TBB's threads start each other, and nothing catches the exception if one cannot.
[[noreturn]] void leave_on_uncaught_exception() {
  PendingFile::abandon_newest();
  try {
    if (const std::exception_ptr thrown = std::current_exception()) {
      std::rethrow_exception(thrown);
    }
  } catch (const std::exception& error) {
    std::_Exit(report(error.what(), kFailed));
  }
  std::abort();
}

void prepare_process() {
  std::set_terminate(leave_on_uncaught_exception);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // A signal that is already ignored, as under nohup, stays ignored.
    if (std::signal(signal, leave_on_signal) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
  // A limit on a file's size is then a write error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Lets each piece reuse the last one's buffers, instead of faulting in fresh pages.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write the standard output, which is incomplete");
  }
}

int run_main(const char* name, std::vector<std::string> words) {
  try {
    prepare_process();
    Arguments args = parse_arguments(std::move(words));
    std::error_code unknown;
    const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", unknown);
    args.submit.program = {unknown ? name : self.string()};
    const KeepFilesOpen keep_open;
    const ExitStatus status = args.command(args);
    flush_output();
    return status;
  } catch (const InputError& error) {
    return report(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use fewer --threads, or a shorter --duration", kFailed);
  } catch (const std::exception& error) {
    return report(error.what(), kFailed);
  }
}

}  // namespace
}  // namespace tumble::cli

int main(int argc, char** argv) { return tumble::cli::run_main(argv[0], {argv + 1, argv + argc}); }
