#include <sstream>

#include "host/core/error.h"
#include "host/job/value.h"
#include "host/python/bindings.h"

namespace tumble::python {
namespace {

void set_error(const char* kind, const std::exception& error) {
  const nb::object type = nb::module_::import_("tumble.errors").attr(kind);
  PyErr_SetString(type.ptr(), printable(error.what()).c_str());
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const nb::builtin_exception&) {
    throw;
  } catch (const DamagedError& error) {
    set_error("DamagedError", error);
  } catch (const InputError& error) {
    set_error("InputError", error);
  } catch (const std::runtime_error& error) {
    set_error("RunError", error);
  }
}

std::string toml_to_json(const std::string& text) {
  std::ostringstream out;
  out << toml::json_formatter(parse_toml(text, "the job"));
  return out.str();
}

}  // namespace
}  // namespace tumble::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own
NB_MODULE(_native, module) {
  using namespace tumble::python;
  // Objects that a daemon thread holds at exit are no leak of ours.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = TUMBLE_VERSION;
  module.def("toml_to_json", toml_to_json);
  bind_dataset(module);
  bind_run(module);
  bind_score(module);
  bind_simulator(module);
  bind_imitation(module);
}
