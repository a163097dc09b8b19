// HDF5's C API behind handles that close themselves. Failures are std::runtime_error.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace tumble::h5 {

/// Must be held around every HDF5 call, since the library may be built without thread safety. It
/// also stops HDF5 from printing errors.
class Lock {
 public:
  Lock();

 private:
  std::lock_guard<std::recursive_mutex> lock_;
};

/// Throws with the library's innermost message.
[[noreturn]] void fail();

template <class Result>
Result check(Result result) {
  if (result < 0) {
    fail();
  }
  return result;
}

class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }

  /// Unlike the destructor, this reports a failure. A full disk often shows only here.
  void close();

 private:
  hid_t id_ = H5I_INVALID_HID;
};

using Dims = std::vector<hsize_t>;

Dims shape_of(hid_t space);

/// The type of variable-length UTF-8 text.
Handle text_type();

/// Link properties that create any missing parent groups.
Handle with_parents();
/// For a read or a write. By default, HDF5 clears a megabyte for each one that converts its values.
Handle with_small_buffer();

/// File access without locks, which fail on NFS and Lustre. Finished files are never written again.
Handle without_locking();

void set_attribute(hid_t object, const char* name, const std::string& text);
void set_attribute(hid_t object, const char* name, double number);
void set_attribute(hid_t object, const char* name, int number);

/// Sets the two attributes that every array has.
void describe(hid_t array, const std::string& unit, const std::string& description);

}  // namespace tumble::h5
