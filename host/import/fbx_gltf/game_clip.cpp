#include "host/import/fbx_gltf/game_clip.h"

#include <algorithm>
#include <set>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/import/fbx_gltf/game_preview.h"
#include "host/import/game/clip.h"

namespace tumble {
namespace {

game::Graph load_graph(std::string bytes, const std::string& file) {
  refuse_stand_in(bytes, file);
  const bool is_fbx =
      looks_like_fbx(bytes) || (extension(file) == ".fbx" && !looks_like_glb(bytes));
  return (is_fbx ? load_fbx : load_gltf)(std::move(bytes), file);
}

/// A take with no keys on any node, such as Mixamo's "Take 001", is no motion. One with no name
/// goes by its number, and one with a repeated name by both.
std::vector<ListedTake> takes_with_keys(const game::Graph& graph) {
  std::vector<ListedTake> takes;
  std::set<std::string> names;
  for (int t = 0; t < std::ssize(graph.takes); ++t) {
    if (graph.takes[t].key_count > 0) {
      std::string name = as_utf8(graph.takes[t].name);
      while (name.empty() || !names.insert(name).second) {
        name += (name.empty() ? "" : ".") + std::to_string(t);
      }
      takes.push_back({t, name});
    }
  }
  return takes;
}

std::optional<ListedTake> choose_game_take(const game::Graph& graph,
                                           const std::vector<ListedTake>& takes,
                                           const ReadRequest& request,
                                           std::vector<std::string>& warnings) {
  if (const std::optional<std::string> named = take_of(request.path).take) {
    return find_take(takes, *named, request.path);
  }
  if (!request.animation.empty() && request.animation != kEveryTake) {
    return find_take(takes, request.animation, request.path);
  }
  if (takes.empty()) {
    return std::nullopt;
  }
  ListedTake longest = std::ranges::max(
      takes, {}, [&](const ListedTake& take) { return graph.takes[take.number].key_count; });
  if (takes.size() > 1) {
    warnings.push_back(fmt::format(
        "{}: of its animations [{}], \"{}\" has the most keys; set clip.animation to a name, or "
        "to \"*\" to run them all",
        request.path, take_names(takes), excerpt(longest.name)));
  }
  return longest;
}

game::Graph without_surfaces(game::Graph graph) {
  for (game::Mesh& mesh : graph.meshes) {
    if (mesh.load) {
      mesh.load = [] { return game::Surface(); };
    }
  }
  return graph;
}

class GameTakeReader : public TakeReader {
 public:
  explicit GameTakeReader(game::Graph graph) : graph_(std::move(graph)) {}

  Clip read(const ReadRequest& request) const override {
    const game::Graph& graph = request.use_skin ? graph_ : bare_graph_;
    Clip clip;
    clip.path = request.path;
    const std::optional<ListedTake> take = choose_game_take(graph, takes_, request, clip.warnings);
    clip.frame_time = request.frame_time;
    return game::to_clip(graph, take ? &graph.takes[take->number] : nullptr, request.use_take_range,
                         request.length_limit, std::move(clip));
  }

 private:
  game::Graph graph_;
  game::Graph bare_graph_ = without_surfaces(graph_);
  std::vector<ListedTake> takes_ = takes_with_keys(graph_);
};

}  // namespace

std::unique_ptr<TakeReader> open_game_takes(std::string bytes, const ReadRequest& request) {
  return std::make_unique<GameTakeReader>(load_graph(std::move(bytes), take_of(request.path).file));
}

std::vector<ListedTake> list_game_takes(const ReadRequest& request) {
  return takes_with_keys(load_graph(
      request.held ? *request.held : read_file(request.path, kMaxClipBytes), request.path));
}

}  // namespace tumble
