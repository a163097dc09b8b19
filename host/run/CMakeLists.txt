tumble_library(run
  PUBLIC tumble_cluster tumble_devices tumble_feedback tumble_recording
  PRIVATE TBB::tbb)
