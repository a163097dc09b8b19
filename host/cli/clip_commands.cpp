// The commands that take one file.
#include "host/cli/commands.h"
#include "host/cli/inspect.h"
#include "host/core/error.h"
#include "host/core/files.h"
#include "host/core/text.h"
#include "host/ragdoll/mjcf.h"

namespace tumble::cli {

ExitStatus inspect(const JobRequest& request, bool as_json) {
  const Job job = resolve_job(request);
  const std::string& path = job.inputs[0];
  fmt::print("{}", is_hdf5(path) || (path.ends_with(".h5") && std::filesystem::exists(path))
                       ? describe_dataset(path, read_contents(path), as_json)
                       : describe_clip(*load_source(path, job), as_json));
  return kDone;
}

ExitStatus rig(const JobRequest& request, const std::string& output, bool overwrite) {
  if (!output.ends_with(".xml")) {
    throw InputError("{}: the output's name must end in .xml", output);
  }
  const Job job = resolve_job(request);
  const std::shared_ptr<const Source> source = load_source(job.inputs[0], job);
  for (const std::string& warning : source->warnings) {
    fmt::print(stderr, "tumble: warning: {}\n", printable(warning));
  }
  const Fit& fit = source->fit;
  const MjcfWorld world{
      job.step_rate(), job.physics.gravity,
      Dice(source->sha256, job.seed, 0).draw(job.character.friction, "character.friction")};
  write_file(output,
             to_mjcf(fit.ragdoll,
                     pose_bodies(fit.ragdoll, fit.motion.root(0), fit.motion.rotations(0)), world),
             overwrite);
  return kDone;
}

}  // namespace tumble::cli
