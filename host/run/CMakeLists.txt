tumble_library(run
  SOURCES affinity.cpp batcher.cpp clip_reader.cpp cost.cpp engine.cpp file_sequence.cpp
          finished_parts.cpp folder_plan.cpp folder_run.cpp forecast.cpp kept_part.cpp
          lead_queue.cpp packing.cpp pipeline.cpp plan_change.cpp replay.cpp request.cpp
          revision.cpp run.cpp shard.cpp share.cpp step_rate.cpp
  PUBLIC tumble_feedback tumble_store
  PRIVATE tumble_formats TBB::tbb)
