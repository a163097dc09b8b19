#include "host/import/arrays/datum.h"

#include <algorithm>

#include "host/core/text.h"

namespace tumble::arrays {
namespace {

constexpr std::size_t kMaxKeptBytes = std::size_t{2} << 30;
constexpr std::size_t kSpareBytes = 16 << 20;
constexpr std::size_t kMaxListDepth = 4;
constexpr std::size_t kMaxNames = 1 << 12;
constexpr std::size_t kMaxNameBytes = 1 << 10;

/// Appends the numbers of nested lists, and returns whether they have the shape from `axis` on.
bool flatten(const Datum& datum, const Dims& shape, std::size_t axis, std::vector<double>& out) {
  if (datum.kind == Datum::kArray) {
    const Array& part = *datum.array;
    const bool fits =
        part.type.is_number() && part.shape == Dims(shape.begin() + axis, shape.end());
    if (fits) {
      std::ranges::copy(part.numbers(), std::back_inserter(out));
    }
    return fits;
  }
  if (axis == shape.size()) {
    out.push_back(datum.number);
    return datum.kind == Datum::kNumber;
  }
  return datum.kind == Datum::kList && std::ssize(datum.items) == shape[axis] &&
         std::ranges::all_of(
             datum.items, [&](const Datum* item) { return flatten(*item, shape, axis + 1, out); });
}

}  // namespace

const Datum* Datum::find(std::string_view key) const {
  for (std::size_t i = 0; kind == kDict && i + 1 < items.size(); i += 2) {
    if (items[i]->kind == kText && items[i]->text == key) {
      const Datum& value = items[i + 1]->loaded();
      return value.kind == kNone ? nullptr : &value;
    }
  }
  return nullptr;
}

std::string_view Datum::first_key(std::initializer_list<std::string_view> keys) const {
  const auto* found =
      std::ranges::find_if(keys, [&](std::string_view key) { return find(key) != nullptr; });
  return found == keys.end() ? "" : *found;
}

std::optional<Array> Datum::as_array() const {
  if (kind == kArray) {
    return *array;
  }
  Dims shape;
  const Datum* inner = this;
  for (; inner->kind == kList && !inner->items.empty() && shape.size() < kMaxListDepth;
       inner = inner->items[0]) {
    shape.push_back(std::ssize(inner->items));
  }
  if (inner->kind == kArray) {
    std::ranges::copy(inner->array->shape, std::back_inserter(shape));
  }
  const auto values = std::make_shared<std::vector<double>>();
  Array made = Array::packed({'f', sizeof(double)}, shape, false, [values] {
    return std::string_view(reinterpret_cast<const char*>(values->data()),
                            values->size() * sizeof(double));
  });
  // A pickle can repeat one list, and so describe far more numbers than it holds.
  if (made.size() > static_cast<std::int64_t>(4 * kMaxValues)) {
    throw ContentError("nested lists of shape {} are over the limit; save them as an array",
                       made.shape_text());
  }
  return made.size() > 0 && flatten(*this, shape, 0, *values) ? std::optional(made) : std::nullopt;
}

std::vector<std::string> Datum::as_texts() const {
  const auto texts_of = [](const Datum& datum) {
    return datum.kind == kArray  ? datum.array->texts()
           : datum.kind == kText ? std::vector{as_utf8(datum.text.substr(0, kMaxNameBytes))}
                                 : std::vector<std::string>();
  };
  std::vector<std::string> texts = texts_of(*this);
  for (std::size_t i = 0; kind == kList && i < items.size() && texts.size() < kMaxNames; ++i) {
    std::ranges::move(texts_of(*items[i]), std::back_inserter(texts));
  }
  return texts;
}

void Heap::charge(std::size_t count) {
  value_count_ += count;
  if (value_count_ > kMaxValues) {
    throw ContentError("it holds over {} values; save long lists as arrays", grouped(kMaxValues));
  }
}

Datum* Heap::add(Datum datum) {
  charge(1);
  return &values_.emplace_back(std::move(datum));
}

Datum* Heap::add(Array array) {
  return add({.kind = Datum::kArray, .array = &arrays_.emplace_back(std::move(array))});
}

Datum* Heap::add_lazily(std::function<Datum*()> load) {
  const auto once = [this, load = std::move(load), value = static_cast<Datum*>(nullptr)]() mutable {
    const auto locked = lock();
    return value != nullptr ? value : value = load();
  };
  return add({.load = &loaders_.emplace_back(once)});
}

std::string_view Heap::keep(std::string bytes) {
  text_bytes_ += bytes.size();
  needed_bytes_ = std::max(needed_bytes_, bytes.size());
  if (text_bytes_ > kMaxKeptBytes) {
    throw ContentError("it unpacks to over the limit of 2 GiB; split the file");
  }
  return texts_.emplace_back(std::move(bytes));
}

bool Heap::is_full() const {
  const auto locked = lock();
  return value_count_ > kMaxValues ||
         text_bytes_ > std::min(kMaxKeptBytes, kSpareBytes + 4 * needed_bytes_);
}

}  // namespace tumble::arrays
