// Lets the takes of one file share the work of reading, hashing and parsing it.
#pragma once

#include <functional>
#include <memory>
#include <typeindex>

#include "host/import/clip_format.h"

namespace tumble {

/// While one of these exists, each thread keeps the last file that it opened with `open_once`, for
/// all threads to use. So memory follows the number of threads, and not that of the files.
class KeepFilesOpen {
 public:
  KeepFilesOpen();
  ~KeepFilesOpen();
  KeepFilesOpen(const KeepFilesOpen&) = delete;
  KeepFilesOpen& operator=(const KeepFilesOpen&) = delete;
};

/// `open_once`, for any type.
std::shared_ptr<const void> find_or_open(std::type_index type, const ReadRequest& request,
                                         const std::function<std::shared_ptr<const void>()>& open);

/// The `T` that `open` makes from the request's file, which must not depend on the take. If the
/// path names a take, it may be the one that was made for another, unless the file has changed.
template <class T, class Open>
std::shared_ptr<const T> open_once(const ReadRequest& request, const Open& open) {
  return std::static_pointer_cast<const T>(
      find_or_open(typeid(T), request, [&] { return std::make_shared<const T>(open()); }));
}

/// Makes the next `open_once` of each file start afresh.
void close_open_files();

}  // namespace tumble
