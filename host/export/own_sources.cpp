#include "host/export/own_sources.h"

#include <filesystem>

#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/hash.h"
#include "host/import/clip_file.h"

namespace tumble {

void refuse_own_sources(const Dataset& data, const std::set<std::string>& files) {
  namespace fs = std::filesystem;
  std::vector<std::string> existing;
  std::ranges::copy_if(files, std::back_inserter(existing),
                       [](const std::string& file) { return stamp_of(file).is_readable(); });
  if (existing.empty()) {
    return;
  }
  std::set<fs::path> paths;
  std::set<std::string> hashes;
  for (const Dataset::Block& block : data.blocks()) {
    const auto reader = data.open(block.file);
    for (const std::string& clip : reader->read<std::string>(block.array(array_names::kClipPath))) {
      std::error_code gone;
      paths.insert(fs::canonical(take_of(clip).file, gone));
    }
    std::ranges::move(reader->read<std::string>(block.array("clips/sha256")),
                      std::inserter(hashes, hashes.end()));
  }
  for (const std::string& file : existing) {
    const bool may_be_clip = fs::is_regular_file(file) && fs::file_size(file) <= kMaxClipBytes;
    if (paths.contains(fs::canonical(file)) ||
        (may_be_clip && hashes.contains(sha256(read_file(file, kMaxClipBytes))))) {
      throw InputError("{}: it is a clip that {} was made from; export to another name", file,
                       data.path());
    }
  }
}

}  // namespace tumble
