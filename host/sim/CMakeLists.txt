tumble_library(sim PUBLIC tumble_episode PRIVATE tumble_cpu)
