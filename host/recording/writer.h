#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "host/dataset/part.h"
#include "host/recording/chunks.h"

namespace tumble {

/// Writes a dataset as its pieces come, in bounded memory. Only one thread may use it at a time.
/// The file appears under its name when `finish` returns, and otherwise never.
class DatasetWriter {
 public:
  /// The job must outlive the writer. Throws InputError if the file may not or cannot be made.
  DatasetWriter(const std::filesystem::path& path, bool overwrite, const Job& job,
                const std::string& device);
  ~DatasetWriter();

  /// Writes a piece's episodes, and extends the frame arrays for it. Pieces must come in order.
  void add_episodes(const Piece& piece);
  /// Writes encoded chunks, of rows that `add_episodes` has already made room for.
  void add_chunks(std::span<const Chunk> chunks);
  void add_skipped(const std::string& path, const std::string& reason);
  void add_part(const PartRecord& record);
  void finish();

 private:
  struct File;

  template <class Work>
  void guarded(const Work& work);

  std::filesystem::path path_;
  std::unique_ptr<File> file_;
};

}  // namespace tumble
