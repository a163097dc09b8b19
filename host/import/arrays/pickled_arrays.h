// What the calls in a pickle stand for. Those that rebuild the arrays of NumPy, PyTorch and joblib
// are known by name, and give an Array. Any other gives an empty object.
#pragma once

#include "host/import/arrays/pickle.h"

namespace tumble::arrays {

struct ObjectBuilder {
  PickleStream& stream;
  Heap& heap;
  const ReadStorage& storage;
  int depth;

  Datum* result_of(std::string_view function, const Datum& arguments) const;
  void set_state(Datum& object, const Datum& state) const;
  /// A PyTorch storage, as a flat array.
  Datum* persistent_value(const Datum& id) const;
};

}  // namespace tumble::arrays
