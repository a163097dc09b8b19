#include "host/import/open_files.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace tumble {
namespace {

struct FileIdentity {
  std::type_index type;
  std::string path;
  FileStamp stamp;
  std::shared_ptr<const std::string> held;

  bool operator==(const FileIdentity&) const = default;
};

struct OpenFile {
  explicit OpenFile(FileIdentity given) : identity(std::move(given)) {}

  FileIdentity identity;
  std::mutex opening;
  std::shared_ptr<const void> content;  // null until a thread has opened it
};

struct OpenFiles {
  std::mutex mutex;
  int keepers = 0;
  std::map<std::pair<std::thread::id, std::type_index>, std::shared_ptr<OpenFile>> last;
};

OpenFiles& open_files() {
  static OpenFiles files;
  return files;
}

/// Finds or adds the file, and makes it this thread's last. Null if no files are being kept.
std::shared_ptr<OpenFile> keep_open(const FileIdentity& identity) {
  OpenFiles& files = open_files();
  const std::lock_guard lock(files.mutex);
  if (files.keepers == 0) {
    return nullptr;
  }
  const auto found = std::ranges::find_if(
      files.last, [&](const auto& entry) { return entry.second->identity == identity; });
  return files.last[{std::this_thread::get_id(), identity.type}] =
             found != files.last.end() ? found->second : std::make_shared<OpenFile>(identity);
}

}  // namespace

KeepFilesOpen::KeepFilesOpen() {
  const std::lock_guard lock(open_files().mutex);
  ++open_files().keepers;
}

KeepFilesOpen::~KeepFilesOpen() {
  const std::lock_guard lock(open_files().mutex);
  --open_files().keepers;
  open_files().last.clear();
}

void close_open_files() {
  const std::lock_guard lock(open_files().mutex);
  open_files().last.clear();
}

std::shared_ptr<const void> find_or_open(std::type_index type, const ReadRequest& request,
                                         const std::function<std::shared_ptr<const void>()>& open) {
  const auto [path, take] = take_of(request.path);
  const std::shared_ptr<OpenFile> file =
      take ? keep_open({type, path, stamp_of(path), request.held}) : nullptr;
  if (!file) {
    return open();
  }
  const std::lock_guard lock(file->opening);
  if (!file->content) {
    file->content = open();
  }
  return file->content;
}

}  // namespace tumble
