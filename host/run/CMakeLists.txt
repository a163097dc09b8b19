tumble_library(run
  SOURCES batcher.cpp clip_reader.cpp file_sequence.cpp folder_plan.cpp folder_run.cpp forecast.cpp
          packing.cpp pipeline.cpp replay.cpp revision.cpp run.cpp shard.cpp
  PUBLIC tumble_store
  PRIVATE tumble_formats TBB::tbb)
