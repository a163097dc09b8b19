#include "host/job/job_files.h"

#include <algorithm>

#include "host/import/data_file.h"
#include "host/job/labels.h"
#include "host/job/rig_file.h"

namespace tumble {

Job load_job(const JobRequest& request) {
  Job job = parse_job(request);
  for (const std::string* path : rig_paths(job)) {
    job.rig_files.emplace(*path, std::make_shared<const RigAsset>(read_rig_file(*path)));
  }
  for (const ClipOptions* options : all_clip_options(job)) {
    for (const auto& [option, file] : kDataOptions) {
      if (const auto& path = options->*option; path && !job.data_files.contains(*path)) {
        const auto read =
            option == &ClipOptions::body_model ? read_body_model : read_feature_statistic;
        job.data_files.emplace(*path, std::make_shared<const DataFile>(read(*path)));
      }
    }
  }
  job.labeller = std::make_shared<const Labeller>(
      job.label_pattern, job.label_file,
      std::ranges::any_of(all_clip_options(job), &ClipOptions::wants_several_takes));
  job.label_names = job.labeller->names();
  return job;
}

}  // namespace tumble
