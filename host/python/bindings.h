// What the parts of the module share. tumble/_native.pyi lists all that it has.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "host/core/text.h"

namespace tumble::python {

namespace nb = nanobind;

/// A path need not be UTF-8, so paths and the words of a command come as bytes.
inline std::string from_bytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

inline std::vector<std::string> from_bytes(const std::vector<nb::bytes>& words) {
  std::vector<std::string> all;
  all.reserve(words.size());
  for (const nb::bytes& word : words) {
    all.push_back(from_bytes(word));
  }
  return all;
}

inline nb::list text_list(const std::vector<std::string>& texts) {
  nb::list all;
  for (const std::string& text : texts) {
    all.append(as_utf8(text));
  }
  return all;
}

/// A Python object that keeps the memory alive.
inline nb::capsule keeping(std::shared_ptr<void> memory) {
  return {new std::shared_ptr<void>(std::move(memory)),
          [](void* own) noexcept { delete static_cast<std::shared_ptr<void>*>(own); }};
}

/// With no copy. It is flat if there is no shape.
template <class T>
nb::object to_numpy(std::vector<T> values, std::vector<std::size_t> shape = {}) {
  if (shape.empty()) {
    shape = {values.size()};
  }
  const auto own = std::make_shared<std::vector<T>>(std::move(values));
  return nb::cast(nb::ndarray<nb::numpy, T>(own->data(), shape.size(), shape.data(), keeping(own)));
}

void bind_dataset(nb::module_& module);
void bind_run(nb::module_& module);
void bind_simulator(nb::module_& module);

}  // namespace tumble::python
