tumble_library(planner PUBLIC tumble_sim PRIVATE TBB::tbb)
