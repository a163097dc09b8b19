#include "host/store/contents.h"

#include "host/core/text.h"

namespace tumble {
namespace {

RigContents read_rig(const DatasetReader& file, const std::string& name) {
  const std::string group = "rigs/" + name;
  RigContents rig{name, file.read<std::string>(group + "/bodies/name"),
                  file.read<std::string>(group + "/clips/path"), file.members(group + "/frames"),
                  file.members(group + "/episodes/drawn")};
  for (const std::int64_t length : file.read<std::int64_t>(group + "/episodes/length")) {
    ++rig.episodes;
    rig.frames += length;
  }
  for (const std::int64_t status : file.read<std::int64_t>(group + "/episodes/status")) {
    if (status != 0) {
      ++(status == 1 ? rig.diverged : status == 2 ? rig.lost : rig.otherwise_failed);
    }
  }
  return rig;
}

}  // namespace

DatasetContents read_contents(const std::string& path) {
  const DatasetReader file(path);
  DatasetContents contents;
  contents.format_version = static_cast<int>(file.number_attribute("format_version"));
  contents.physics_version = static_cast<int>(file.number_attribute("physics_version"));
  contents.software = file.text_attribute("software");
  contents.device = file.text_attribute("device");
  contents.fps = file.number_attribute("fps");
  contents.step_rate = file.number_attribute("step_rate");
  contents.job = joined(file.read<std::string>("job"));
  contents.skipped_paths = file.read<std::string>("skipped/path");
  contents.skipped_reasons = file.read<std::string>("skipped/reason");
  contents.skipped_reasons.resize(contents.skipped_paths.size());
  for (const std::string& name : file.members("rigs")) {
    contents.rigs.push_back(read_rig(file, name));
  }
  return contents;
}

}  // namespace tumble
