tumble_library(run
  SOURCES batcher.cpp clip_reader.cpp forecast.cpp replay.cpp run.cpp
  PUBLIC tumble_job
  PRIVATE tumble_store TBB::tbb)
