tumble_library(feedback PUBLIC tumble_planner PRIVATE tumble_cpu)
