tumble_library(run SOURCES planner.cpp run.cpp PUBLIC tumble_job PRIVATE tumble_store TBB::tbb)
