#include "host/core/threads.h"
#include "host/formats/open_files.h"
#include "host/python/bindings.h"
#include "host/score/scoring.h"

namespace tumble::python {
namespace {

/// Lets Ctrl-C stop work that has released the GIL.
void check_signals(const RunSummary& /*so_far*/) {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
}

/// Returns the table's rows, each a dict.
nb::list score(const Request& asked, const nb::bytes& report, bool any_floor, nb::list warnings) {
  const RunRequest given = to_run_request(asked, false);
  const scoring::Outputs outputs(given.options.output, from_bytes(report), given.options.overwrite);
  std::vector<std::string> said;
  scoring::Scores scores;
  {
    const nb::gil_scoped_release unlocked;
    const auto say = [&](const std::string& text) { said.push_back(printable(text)); };
    const scoring::Request request{load_job(given.job.for_fitting()), any_floor};
    const KeepFilesOpen keep_open;
    with_threads(given.options.threads, say, [&] {
      scores = scoring::score_clips(request, {say, say, check_signals});
      outputs.write(request, scores.rows);
    });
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
  return rows;
}

}  // namespace

void bind_score(nb::module_& module) { module.def("score", score); }

}  // namespace tumble::python
