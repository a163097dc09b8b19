tumble_library(cluster PUBLIC tumble_core PRIVATE TBB::tbb)
