#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tumble {

/// The bone that all of an FBX or glTF file's nodes hang from.
inline constexpr const char* kSceneRootName = "scene_root";
/// A glTF node that has no name is called this, followed by its index in the file.
inline constexpr const char* kUnnamedNodePrefix = "unnamed_";

/// What a job or a rig file stored by Tumble 0.1 may call the bone or body that has this name.
/// These count only where nothing has the stored name.
std::vector<std::string> names_in_stored_files(const std::string& name);

/// The words of a bone's name, without its namespace: "rig:LHipJoint_2" gives l, hip and joint.
std::vector<std::string> words_of(std::string_view name);

bool has_word(std::string_view name, std::initializer_list<std::string_view> words);

/// Whether those words, run together, hold any of `parts`.
bool name_holds(std::string_view name, std::initializer_list<std::string_view> parts);

}  // namespace tumble
