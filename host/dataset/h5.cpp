#include "host/dataset/h5.h"

#include <pthread.h>

#include <memory>
#include <stdexcept>

namespace tumble::h5 {
namespace {

void set_scalar(hid_t object, const char* name, hid_t type, const void* value) {
  const Handle space(H5Screate(H5S_SCALAR));
  Handle attribute(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
  attribute.close();
}

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  // A fork takes the lock first, so that the child finds HDF5 idle. The child then rebuilds the
  // lock, whose owning thread it does not have.
  [[maybe_unused]] static const int kOnce = ::pthread_atfork(
      [] { mutex.lock(); }, [] { mutex.unlock(); }, [] { std::construct_at(&mutex); });
  return mutex;
}

}  // namespace

Lock::Lock() : lock_(library_mutex()) {
  // After a failed write, the library's own clean-up at exit crashes.
  [[maybe_unused]] static const herr_t kOnce = H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void fail() {
  std::string message;
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
    if (depth == 0 && error->desc != nullptr) {
      *static_cast<std::string*>(out) = error->desc;
    }
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &message);
  H5Eclear2(H5E_DEFAULT);
  // Extracts the system's message from among HDF5's addresses and descriptors.
  const std::string label = "error message = '";
  if (const std::size_t at = message.find(label); at != std::string::npos) {
    message.erase(0, at + label.size());
    message = message.substr(0, message.find('\''));
  }
  throw std::runtime_error(message.empty() ? "the HDF5 library failed" : message);
}

Handle::~Handle() {
  if (id_ >= 0) {
    H5Idec_ref(id_);
  }
}

void Handle::close() {
  if (id_ >= 0) {
    check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)));
  }
}

Dims shape_of(hid_t space) {
  Dims shape(check(H5Sget_simple_extent_ndims(space)));
  check(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return shape;
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

Handle with_small_buffer() {
  Handle transfer(H5Pcreate(H5P_DATASET_XFER));
  check(H5Pset_buffer(transfer, std::size_t{16} << 10, nullptr, nullptr));
  return transfer;
}

Handle with_parents() {
  Handle properties(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(properties, 1));
  check(H5Pset_char_encoding(properties, H5T_CSET_UTF8));
  return properties;
}

Handle without_locking() {
  Handle properties(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(properties, false, true));
  return properties;
}

void set_attribute(hid_t object, const char* name, const std::string& text) {
  const char* pointer = text.c_str();
  set_scalar(object, name, text_type(), static_cast<const void*>(&pointer));
}

void set_attribute(hid_t object, const char* name, double number) {
  set_scalar(object, name, H5T_NATIVE_DOUBLE, &number);
}

void set_attribute(hid_t object, const char* name, int number) {
  set_scalar(object, name, H5T_NATIVE_INT, &number);
}

void describe(hid_t array, const std::string& unit, const std::string& description) {
  set_attribute(array, "unit", unit);
  set_attribute(array, "description", description);
}

}  // namespace tumble::h5
