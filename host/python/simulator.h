// What the bindings of the Simulator and of its imitation task share.
#pragma once

#include "host/python/bindings.h"
#include "host/simulator/simulator.h"

/// Lets a bound function take a contiguous NumPy array of any shape as a flat span.
template <class T>
struct nanobind::detail::type_caster<std::span<const T>> {
  NB_TYPE_CASTER(std::span<const T>, const_name("numpy.ndarray"))
  make_caster<ndarray<const T, c_contig, device::cpu>> array;

  bool from_python(handle given, std::uint8_t flags, cleanup_list* cleanup) noexcept {
    if (!array.from_python(given, flags, cleanup)) {
      return false;
    }
    value = {array.value.data(), array.value.size()};
    return true;
  }
};

/// The same for a NumPy array, or a DLPack capsule of an array on the simulator's GPU.
template <>
struct nanobind::detail::type_caster<tumble::Simulator::Input> {
  NB_TYPE_CASTER(tumble::Simulator::Input, const_name("contiguous float32 array"))
  make_caster<ndarray<const float, c_contig>> array;

  bool from_python(handle given, std::uint8_t flags, cleanup_list* cleanup) noexcept {
    if (!array.from_python(given, flags, cleanup)) {
      return false;
    }
    value = {{array.value.data(), array.value.size()},
             array.value.device_type() == device::cuda::value};
    return true;
  }
};

namespace tumble::python {

/// A view of the simulator's device memory: a NumPy array, or on a GPU the arguments of a GpuField.
/// Only the newest libraries take a read-only array through DLPack, so that one is always writable.
template <class T>
nb::object device_view(const Simulator& simulator, T* data, const std::vector<std::size_t>& shape,
                       const std::shared_ptr<void>& memory) {
  using Plain = std::remove_const_t<T>;
  if (simulator.gpu() < 0) {
    return nb::cast(nb::ndarray<nb::numpy, T>(data, shape.size(), shape.data(), keeping(memory)));
  }
  const nb::ndarray<nb::array_api, Plain> array(
      const_cast<Plain*>(data), shape.size(), shape.data(), keeping(memory), nullptr,
      nb::dtype<Plain>(), nb::device::cuda::value, simulator.gpu());
  return nb::make_tuple(array, shape,
                        std::is_same_v<Plain, bool> ? "bool"
                        : std::is_integral_v<Plain> ? "int32"
                                                    : "float32");
}

}  // namespace tumble::python
