tumble_library(devices PUBLIC tumble_sim PRIVATE tumble_planner tumble_cpu tumble_cuda TBB::tbb)
