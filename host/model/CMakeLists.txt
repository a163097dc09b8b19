tumble_library(model PUBLIC tumble_motion tumble_data PRIVATE tumble_physics)
