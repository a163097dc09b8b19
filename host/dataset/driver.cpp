#include "host/dataset/driver.h"

#include <algorithm>
#include <limits>

#include "host/core/block_file.h"

namespace tumble::h5 {
namespace {

struct OpenFile : H5FD_t {
  explicit OpenFile(const char* path) : H5FD_t{}, blocks(path) {}

  BlockFile blocks;
  haddr_t allocated = 0;
};

OpenFile& opened(H5FD_t* file) { return *static_cast<OpenFile*>(file); }
const OpenFile& opened(const H5FD_t* file) { return *static_cast<const OpenFile*>(file); }

/// No exception may pass through the library, so it goes on the library's own stack of errors.
template <class Work>
herr_t attempt(const Work& work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    H5Epush2(H5E_DEFAULT, "", "", 0, H5E_ERR_CLS, H5E_VFL, H5E_WRITEERROR, "%s", error.what());
    return -1;
  }
}

hid_t register_driver() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 13, 2)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 437;  // in the range for drivers that are not registered; it is never stored
#endif
  driver.name = "tumble blocks";
  driver.maxaddr = std::numeric_limits<std::int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  const H5FD_mem_t free_lists[] = H5FD_FLMAP_DICHOTOMY;
  std::ranges::copy(free_lists, driver.fl_map);
  driver.open = [](const char* path, unsigned, hid_t, haddr_t) {
    H5FD_t* file = nullptr;
    attempt([&] { file = new OpenFile(path); });
    return file;
  };
  driver.close = [](H5FD_t* file) {
    const std::unique_ptr<OpenFile> closed(&opened(file));
    return attempt([&] { closed->blocks.finish(closed->allocated); });
  };
  driver.query = [](const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA |
                H5FD_FEAT_AGGREGATE_SMALLDATA;
    return herr_t{0};
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return opened(file).allocated; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    opened(file).allocated = end;
    return herr_t{0};
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t {
    return opened(file).blocks.size();
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t at, std::size_t size, void* to) {
    return attempt([&] { opened(file).blocks.read(at, {static_cast<std::byte*>(to), size}); });
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t at, std::size_t size,
                    const void* from) {
    return attempt([&] {
      opened(file).blocks.write(at, {static_cast<const std::byte*>(from), size});
    });
  };
  return check(H5FDregister(&driver));
}

}  // namespace

Handle writing_in_blocks() {
  static const hid_t kDriver = register_driver();
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_driver(access, kDriver, nullptr));
  // Only the ends of the arrays are written to. Left alone, this cache grows with the file.
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  check(H5Pget_mdc_config(access, &cache));
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = std::size_t{1} << 20;
  check(H5Pset_mdc_config(access, &cache));
  return access;
}

}  // namespace tumble::h5
