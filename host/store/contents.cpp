#include "host/store/contents.h"

#include <algorithm>

#include "host/core/error.h"
#include "host/store/h5.h"
#include "host/store/writer.h"

namespace tumble {
namespace {

using h5::check;
using h5::Handle;

std::string take_text(char* text) {
  std::string own = text == nullptr ? "" : text;
  H5free_memory(text);
  return own;
}

template <class T>
T read_attribute(hid_t object, const char* name, hid_t type) {
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) {
    throw std::runtime_error(fmt::format("the attribute {} is not a single value", name));
  }
  T value{};
  check(H5Aread(attribute, type, static_cast<void*>(&value)));
  return value;
}

std::string text_attribute(hid_t object, const char* name) {
  return take_text(read_attribute<char*>(object, name, h5::text_type()));
}

template <class T>
std::vector<T> read_array(hid_t file, const std::string& path, hid_t type) {
  const Handle array(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  std::vector<T> values(check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(array)))));
  if (!values.empty()) {
    check(H5Dread(array, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(values.data())));
  }
  return values;
}

std::vector<std::string> read_texts(hid_t file, const std::string& path) {
  std::vector<std::string> texts;
  std::ranges::transform(read_array<char*>(file, path, h5::text_type()), std::back_inserter(texts),
                         take_text);
  return texts;
}

std::vector<std::string> members(hid_t file, const std::string& path) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* out) -> herr_t {
    static_cast<std::vector<std::string>*>(out)->emplace_back(name);
    return 0;
  };
  const Handle group(H5Gopen2(file, path.c_str(), H5P_DEFAULT));
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

RigContents read_rig(hid_t file, const std::string& name) {
  const std::string group = "rigs/" + name;
  RigContents rig{name, read_texts(file, group + "/bodies/name"),
                  read_texts(file, group + "/clips/path"), members(file, group + "/frames"),
                  members(file, group + "/episodes/drawn")};
  for (const auto length :
       read_array<std::int64_t>(file, group + "/episodes/length", H5T_NATIVE_INT64)) {
    ++rig.episodes;
    rig.frames += length;
  }
  for (const int status : read_array<int>(file, group + "/episodes/status", H5T_NATIVE_INT)) {
    if (status != 0) {
      ++(status == 1 ? rig.diverged : status == 2 ? rig.lost : rig.otherwise_failed);
    }
  }
  return rig;
}

DatasetContents read_open(hid_t file, const std::string& path) {
  if (H5Aexists(file, "format") <= 0 || text_attribute(file, "format") != "tumble") {
    throw InputError("{}: this HDF5 file is not a Tumble dataset; name one that `tumble run` made",
                     path);
  }
  DatasetContents contents;
  contents.format_version = read_attribute<int>(file, "format_version", H5T_NATIVE_INT);
  if (contents.format_version > kFormatVersion) {
    throw InputError("{}: its format is version {}, and this program reads up to {}; update Tumble",
                     path, contents.format_version, kFormatVersion);
  }
  contents.physics_version = read_attribute<int>(file, "physics_version", H5T_NATIVE_INT);
  contents.software = text_attribute(file, "software");
  contents.device = text_attribute(file, "device");
  contents.fps = read_attribute<double>(file, "fps", H5T_NATIVE_DOUBLE);
  contents.step_rate = read_attribute<double>(file, "step_rate", H5T_NATIVE_DOUBLE);
  for (const std::string& text : read_texts(file, "job")) {
    contents.job += text;
  }
  contents.skipped_paths = read_texts(file, "skipped/path");
  contents.skipped_reasons = read_texts(file, "skipped/reason");
  contents.skipped_reasons.resize(contents.skipped_paths.size());
  for (const std::string& name : members(file, "rigs")) {
    contents.rigs.push_back(read_rig(file, name));
  }
  return contents;
}

}  // namespace

bool is_hdf5(const std::string& path) {
  h5::quieten();
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && H5Fis_hdf5(path.c_str()) > 0;
}

DatasetContents read_contents(const std::string& path) {
  h5::quieten();
  try {
    return read_open(Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, h5::without_locking())), path);
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw InputError("{}: the dataset is damaged: {}; copy it or make it again", path,
                     error.what());
  }
}

}  // namespace tumble
