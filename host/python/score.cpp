#include "host/library/score_job.h"
#include "host/python/bindings.h"

namespace tumble::python {
namespace {

/// Lets Ctrl-C stop work that has released the GIL.
void check_signals(const RunSummary& /*so_far*/) {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
}

/// Returns the table's rows, each a dict. That of a clip that could not be read has only its path.
nb::list score(const Request& asked, const nb::bytes& report, bool any_floor, nb::list warnings) {
  const RunRequest given = to_run_request(asked, false);
  const ScoreOptions options{from_bytes(report), any_floor};
  std::vector<std::string> said;
  scoring::Scores scores;
  {
    const nb::gil_scoped_release unlocked;
    const auto say = [&](const std::string& text) { said.push_back(printable(text)); };
    scores = score_job(given, options, {{say, say}, check_signals});
  }
  warnings.extend(text_list(said));
  nb::list rows;
  for (const scoring::ClipScore& clip : scores.rows) {
    nb::dict row;
    for (const auto& [name, cell] : scoring::cells_of(clip)) {
      row[name.c_str()] = std::visit([](const auto& value) { return nb::cast(value); }, cell);
    }
    rows.append(row);
  }
  for (const auto& [place, path] : scores.skipped) {
    nb::dict row;
    row["path"] = as_utf8(path);
    rows.insert(static_cast<Py_ssize_t>(place), row);
  }
  return rows;
}

}  // namespace

void bind_score(nb::module_& module) { module.def("score", score); }

}  // namespace tumble::python
