#include "host/import/data_file.h"

#include <algorithm>
#include <cmath>

#include "host/core/hash.h"
#include "host/import/arrays/array_file.h"
#include "host/import/arrays/array_takes.h"
#include "host/import/clip_format.h"
#include "host/motion/smpl.h"

namespace tumble {
namespace {

/// SMPL-X's later directions are for the face's expression.
constexpr std::int64_t kMaxShapeDirections = 300;

[[noreturn]] void refuse_model(std::string_view key) {
  throw arrays::ContentError(
      "it has no {} of the right shape; name a model file of SMPL, SMPL-H or SMPL-X in "
      "clip.body_model",
      key);
}

arrays::Array model_array(const arrays::Datum& dict, std::string_view key, int rank) {
  const arrays::Datum* value = dict.find(key);
  if (value != nullptr && value->find("x") != nullptr) {  // as the chumpy library wraps an array
    value = value->find("x");
  }
  const auto array = value != nullptr ? value->as_array() : std::nullopt;
  if (!array || array->rank() != rank) {
    refuse_model(key);
  }
  return *array;
}

struct JointWeight {
  double joint, vertex, weight;
};

/// The regressor is a dense array, or one of SciPy's sparse matrices.
std::vector<JointWeight> regressor_weights(const arrays::Datum& model) {
  std::vector<JointWeight> weights;
  const arrays::Datum* sparse = model.find("J_regressor");
  if (sparse == nullptr || sparse->kind != arrays::Datum::kDict) {
    const arrays::Array dense = model_array(model, "J_regressor", 2);
    const std::vector<double> numbers = dense.numbers();
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
      const auto [joint, vertex] = std::div(i, dense.shape[1]);
      if (numbers[i] != 0) {
        weights.push_back({static_cast<double>(joint), static_cast<double>(vertex), numbers[i]});
      }
    }
    return weights;
  }
  const std::vector<double> values = model_array(*sparse, "data", 1).numbers();
  const std::vector<double> indices = model_array(*sparse, "indices", 1).numbers();
  const std::vector<double> starts = model_array(*sparse, "indptr", 1).numbers();
  if (indices.size() != values.size() || !std::ranges::is_sorted(starts)) {
    refuse_model("J_regressor");
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto line = static_cast<double>(std::ranges::upper_bound(starts, static_cast<double>(i)) -
                                          starts.begin() - 1);
    weights.push_back(sparse->text.starts_with("csr") ? JointWeight{line, indices[i], values[i]}
                                                      : JointWeight{indices[i], line, values[i]});
  }
  return weights;
}

void regress_joints(const arrays::Datum& model, DataFile& out) {
  const arrays::Array mesh = model_array(model, "v_template", 2);
  const arrays::Array directions = model_array(model, "shapedirs", 3);
  if (mesh.shape[1] != 3 || directions.shape[0] != mesh.shape[0] || directions.shape[1] != 3) {
    refuse_model("shapedirs");
  }
  const std::int64_t terms = 1 + std::min(directions.shape[2], kMaxShapeDirections);
  for (const auto& [joint, vertex, weight] : regressor_weights(model)) {
    if (!(joint >= 0 && joint < smpl::kExpressiveJoints && vertex >= 0 &&
          vertex < static_cast<double>(mesh.shape[0]))) {
      refuse_model("J_regressor");
    }
    const auto j = static_cast<std::int64_t>(joint);
    const auto v = static_cast<std::int64_t>(vertex);
    const std::vector<double> place = mesh.slice(0, v).numbers();
    const std::vector<double> changes = directions.slice(0, v).numbers();
    out.numbers.resize(std::max<std::size_t>(out.numbers.size(), 3 * (j + 1) * terms));
    for (int axis = 0; axis < 3; ++axis) {
      for (std::int64_t t = 0; t < terms; ++t) {
        out.numbers[(3 * j + axis) * terms + t] +=
            weight * (t == 0 ? place[axis] : changes[axis * directions.shape[2] + t - 1]);
      }
    }
  }
  out.shape = {std::ssize(out.numbers) / (3 * terms), 3, terms};
  if (out.shape[0] < smpl::kBodyJoints) {
    refuse_model("J_regressor");
  }
}

void take_statistic(const arrays::Datum& root, DataFile& out) {
  const auto array = root.as_array();
  if (!array || array->size() != kFeatureColumns) {
    throw arrays::ContentError(
        "it is not an array of {} numbers; name the model's Mean.npy or Std.npy", kFeatureColumns);
  }
  out.shape = {kFeatureColumns};
  out.numbers = array->numbers();
}

DataFile read_data_file(const std::string& path, void (*extract)(const arrays::Datum&, DataFile&)) {
  std::string bytes = read_file(path, kMaxClipBytes);
  DataFile file{sha256(bytes), {}, {}};
  arrays::naming_file(path,
                      [&] { extract(arrays::ArrayFile::of_bytes(std::move(bytes)).root(), file); });
  if (!std::ranges::all_of(file.numbers, [](double x) { return std::abs(x) < 1e6; })) {
    throw InputError("{}: it has a number that is huge or not finite; download it again", path);
  }
  return file;
}

}  // namespace

DataFile read_body_model(const std::string& path) { return read_data_file(path, regress_joints); }

DataFile read_feature_statistic(const std::string& path) {
  return read_data_file(path, take_statistic);
}

}  // namespace tumble
