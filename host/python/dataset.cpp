// These keep the GIL, so that Python cannot fork while HDF5's lock is held.
#include "host/dataset/dataset.h"

#include "host/dataset/stored_contacts.h"
#include "host/python/bindings.h"

namespace tumble::python {
namespace {

using python::to_numpy;

nb::object to_numpy(const std::vector<std::string>& texts, const std::vector<std::size_t>& shape) {
  return nb::module_::import_("numpy")
      .attr("array")(text_list(texts), "object")
      .attr("reshape")(shape);
}

nb::object read_array(const Dataset& data, std::size_t file, const std::string& path,
                      std::int64_t first, std::int64_t count) {
  const auto reader = data.open(file);
  const h5::Dims whole = reader->shape(path);
  std::vector<std::size_t> shape(whole.begin(), whole.end());
  if (count >= 0 && !shape.empty()) {
    shape[0] = count;
  }
  return reader->read_as_stored(path, {first, count}, [&](auto&& values) {
    return to_numpy(std::forward<decltype(values)>(values), shape);
  });
}

}  // namespace

void bind_dataset(nb::module_& module) {
  using Path = const std::string&;
  nb::class_<Dataset>(module, "Dataset")
      .def("__init__",
           [](Dataset* data, const nb::bytes& path) { new (data) Dataset(from_bytes(path)); })
      .def("fingerprints", &Dataset::fingerprints)
      .def("require_files", &Dataset::require_files)
      .def("job", [](const Dataset& data) { return as_utf8(data.job()); })
      .def("blocks",
           [](const Dataset& data) {
             nb::list all;
             for (const Dataset::Block& block : data.blocks()) {
               all.append(nb::make_tuple(block.rig, block.file, block.episodes));
             }
             return all;
           })
      .def("skipped",
           [](const Dataset& data) {
             nb::dict all;
             for (const auto& [path, reason] : data.skipped()) {
               all[as_utf8(path).c_str()] = as_utf8(reason);
             }
             return all;
           })
      .def("attribute", [](const Dataset& data,
                           Path name) { return data.open(0)->number_attribute(name.c_str()); })
      .def("has", [](const Dataset& data, std::size_t file,
                     Path path) { return data.open(file)->has(path); })
      .def("shape", [](const Dataset& data, std::size_t file,
                       Path path) { return data.open(file)->shape(path); })
      .def("arrays",
           [](const Dataset& data, std::size_t file, Path group) {
             const auto reader = data.open(file);
             return text_list(reader->has(group) ? reader->arrays(group)
                                                 : std::vector<std::string>());
           })
      .def("read", read_array)
      .def("derive_contacts",
           [](const Dataset& data, std::int64_t episode, std::int64_t first, std::int64_t count) {
             return to_numpy(derive_contacts(StoredEpisode(data, episode).cut(first, count)));
           })
      .def("read_frames", [](const Dataset& data, std::size_t file, Path path, std::int64_t first,
                             std::int64_t count) {
        return to_numpy(data.open(file)->read_frames(path, {first, count}));
      });
}

}  // namespace tumble::python
