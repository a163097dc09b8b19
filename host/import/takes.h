// A file may hold several motions, or takes. Each is a clip of its own, with a path such as
// "horse.glb#Gallop" or "results.npy#2".
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tumble {

inline constexpr const char* kArrayExtensions[] = {".npz", ".npy", ".pkl", ".pt"};
inline constexpr const char* kGameExtensions[] = {".fbx", ".glb", ".gltf", ".vrm", ".vrma"};

/// The value of `clip.animation` that stands for all takes.
inline constexpr const char* kEveryTake = "*";

struct TakePath {
  std::string file;
  std::optional<std::string> take;  // a name, or in a file of arrays a number from 0
};

TakePath take_of(const std::string& path);

struct ListedTake {
  int number;
  std::string name;
};

/// The inverse of `take_of`.
std::string path_of_take(const std::string& file, const ListedTake& take);

/// A clip's name without its folder or extension, as in "walk" and "horse-Gallop".
std::string clip_stem(const std::string& path);

/// For messages, as in "Walk, Gallop".
std::string take_names(const std::vector<ListedTake>& takes);

/// Finds a take by its name, by the end of a name such as "Armature|Walk", or by its number.
/// Throws InputError, which names `path`.
ListedTake find_take(const std::vector<ListedTake>& takes, const std::string& wanted,
                     const std::string& path);

}  // namespace tumble
