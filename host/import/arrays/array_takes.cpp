#include "host/import/arrays/array_takes.h"

#include <algorithm>
#include <cmath>

#include "host/core/text.h"
#include "host/import/clip_format.h"

namespace tumble {
namespace {

using arrays::Array;
using arrays::ContentError;
using arrays::Datum;

constexpr std::size_t kMaxTakes = 4096;
constexpr int kMaxNesting = 3;
/// A pickle can refer to one value many times, so a search may meet more than the file holds.
constexpr std::int64_t kMaxVisits = 4 * arrays::kMaxValues;
constexpr int kMinJoints = 8;

/// Flattened joints, SMPL poses with no translation, and other projects' features.
constexpr std::int64_t kUnclearWidths[] = {51, 66, 72, 156, 165, 251, 272};

/// Moves the rows to the first axis of a sample, where models of the MDM family have them last.
Array with_rows_first(const Array& sample) {
  const arrays::Dims& shape = sample.shape;
  if (sample.rank() != 3 || shape[2] == 3) {
    return sample;
  }
  return shape[1] == 3                                  ? sample.with_last_axis_first()
         : shape[1] == 1 && shape[0] == kFeatureColumns ? sample.slice(1, 0).with_last_axis_first()
                                                        : sample;
}

std::optional<ArrayTake::Kind> kind_by_shape(const Array& array) {
  const arrays::Dims& shape = array.shape;
  if (!array.type.is_number()) {
    return std::nullopt;
  }
  if (array.rank() == 3 && shape[2] == 3 && shape[1] >= kMinJoints && shape[1] <= kMaxPoints) {
    return ArrayTake::kJoints;
  }
  const std::int64_t width = array.rank() == 2 ? shape[1] : 0;
  return width == kFeatureColumns                        ? ArrayTake::kFeatures
         : width == kBareSmplColumns                     ? ArrayTake::kBareSmpl
         : std::ranges::count(kUnclearWidths, width) > 0 ? std::optional(ArrayTake::kUnclear)
                                                         : std::nullopt;
}

/// Whether a value is a dict, or a list that starts with more than a number or a text.
bool holds_containers(const Datum& value) {
  return value.kind == Datum::kDict || (value.kind == Datum::kList && !value.items.empty() &&
                                        value.items[0]->kind >= Datum::kArray);
}

/// A dict's key is a text, or a number such as a tracked person's.
std::string key_text(const Datum& key) {
  const bool is_scalar =
      key.kind == Datum::kArray && key.array->rank() == 0 && key.array->type.is_number();
  if (is_scalar || key.kind == Datum::kNumber) {
    return fmt::format("{}", is_scalar ? key.array->numbers()[0] : key.number);
  }
  return joined(key.as_texts());
}

class TakeFinder {
 public:
  void search(const Datum& datum, const std::string& name, int depth) {
    count_visits(1 + std::ssize(datum.items));
    if (datum.kind == Datum::kDict && (add_smpl(datum, name) || add_joints(datum, name))) {
      return;
    }
    if (datum.kind == Datum::kArray) {
      add_by_shape({ArrayTake::kJoints, *datum.array, name});
    } else if (depth < kMaxNesting) {
      search_within(datum, name, depth);
    }
  }

  std::vector<ArrayTake> takes;

 private:
  static std::string inner_name(const std::string& outer, const std::string& inner) {
    return outer.empty() ? inner : outer + "/" + inner;
  }

  void count_visits(std::int64_t count) {
    visits_ += count;
    if (visits_ > kMaxVisits) {
      throw ContentError(
          "its lists and dicts are over the limit; save each motion's arrays to a file of its own");
    }
  }

  void add(ArrayTake take) {
    if (takes.size() == kMaxTakes) {
      throw ContentError("it holds over {} motions; split it", grouped(kMaxTakes));
    }
    takes.push_back(std::move(take));
  }

  static ArrayTake sample_of(ArrayTake batch, std::int64_t index) {
    batch.array = batch.array.slice(0, index);
    batch.name = inner_name(batch.name, std::to_string(index));
    batch.sample = index;
    return batch;
  }

  bool add_one_by_shape(ArrayTake take) {
    take.array = with_rows_first(take.array);
    const auto kind = kind_by_shape(take.array);
    if (kind) {
      take.kind = *kind;
      add(std::move(take));
    }
    return kind.has_value();
  }

  bool add_by_shape(const ArrayTake& take) {
    if (add_one_by_shape(take)) {
      return true;
    }
    const Datum* stated = take.find({"lengths", "length", "m_length"});
    const auto lengths = stated != nullptr ? stated->as_array() : std::nullopt;
    const std::vector<double> rows = lengths ? lengths->numbers() : std::vector<double>();
    const std::int64_t samples = take.array.rank() >= 3 ? take.array.shape[0] : 0;
    for (std::int64_t i = 0; i < samples; ++i) {
      if (!add_one_by_shape(sample_of(take, i))) {
        return false;
      }
      // A batch is padded to its longest sample.
      if (std::int64_t& length = takes.back().array.shape[0];
          i < std::ssize(rows) && rows[i] >= 1 && rows[i] < static_cast<double>(length)) {
        length = static_cast<std::int64_t>(rows[i]);
      }
    }
    return samples > 0;
  }

  std::optional<ArrayTake> keyed(const Datum& dict, const std::string& name,
                                 std::initializer_list<std::string_view> keys) {
    const std::string_view key = dict.first_key(keys);
    const auto array = key.empty() ? std::nullopt : dict.find(key)->as_array();
    count_visits(std::ssize(dict.items) +
                 (array && dict.find(key)->kind == Datum::kList ? array->size() : 0));
    return array ? std::optional(ArrayTake{ArrayTake::kSmpl, *array, name, key, &dict})
                 : std::nullopt;
  }

  bool add_smpl(const Datum& dict, const std::string& name) {
    if (const Datum* world = dict.find("smpl_params_global"); world != nullptr) {
      return add_smpl_pose(*world, name);
    }
    return add_smpl_pose(dict, name);
  }

  bool add_smpl_pose(const Datum& dict, const std::string& name) {
    const auto take = keyed(dict, name,
                            {"pose_world", "poses", "smpl_poses", "pose_aa", "fullpose",
                             "body_pose", "pose_body", "pose", "thetas", "smpl_thetas"});
    if (!take || take->array.rank() < 2) {
      return false;
    }
    // A batch is [samples, rows, columns] or [samples, rows, joints, 3].
    const arrays::Dims& shape = take->array.shape;
    const bool is_batch = shape.size() == 5 || (shape.size() >= 3 && shape[2] != 3);
    for (std::int64_t i = 0; i < (is_batch ? shape[0] : 1); ++i) {
      add(is_batch ? sample_of(*take, i) : *take);
    }
    return true;
  }

  bool add_joints(const Datum& dict, const std::string& name) {
    const auto take = keyed(dict, name,
                            {"positions", "posed_joints", "motion", "joints", "joints3d",
                             "joints_3d", "keypoints3d", "reconstruction", "arr_0"});
    return take && add_by_shape(*take);
  }

  /// Arrays under keys that say nothing count as motions only if all of them look like motions.
  void search_within(const Datum& container, const std::string& name, int depth) {
    const std::size_t step = container.kind == Datum::kDict ? 2 : 1;
    const auto value_at = [&](std::size_t i) -> const Datum& {
      return container.items[i + step - 1]->loaded();
    };
    bool all_look_right = true;
    for (std::size_t i = 0; i + step <= container.items.size(); i += step) {
      const Datum& value = value_at(i);
      all_look_right =
          all_look_right && (value.kind != Datum::kArray || kind_by_shape(*value.array));
    }
    for (std::size_t i = 0; i + step <= container.items.size(); i += step) {
      const Datum& value = value_at(i);
      if (value.kind == Datum::kArray ? all_look_right : holds_containers(value)) {
        search(value,
               inner_name(name, step == 2 ? key_text(*container.items[i]) : std::to_string(i)),
               depth + 1);
      }
    }
  }

  std::int64_t visits_ = 0;
};

}  // namespace

const Datum* ArrayTake::find(std::initializer_list<std::string_view> keys) const {
  const std::string_view first = dict != nullptr ? dict->first_key(keys) : "";
  return first.empty() ? nullptr : dict->find(first);
}

double ArrayTake::stored_rate() const {
  const Datum* stated =
      find({"mocap_framerate", "mocap_frame_rate", "fps", "frame_rate", "framerate"});
  if (stated == nullptr) {
    return 0;
  }
  const auto array_of_one = stated->as_array();
  const double rate = array_of_one && array_of_one->size() == 1 && array_of_one->type.is_number()
                          ? array_of_one->numbers()[0]
                          : 0;
  if (!is_plausible_rate(rate)) {
    throw ContentError("its rate is not one number from 1 to 10,000; set clip.frame_rate");
  }
  // AMASS has rates such as 120.00005.
  return std::abs(rate - std::round(rate)) < 1e-5 * rate ? std::round(rate) : rate;
}

std::vector<ArrayTake> find_takes(const Datum& root) {
  TakeFinder finder;
  finder.search(root, "", 0);
  return std::move(finder.takes);
}

}  // namespace tumble
