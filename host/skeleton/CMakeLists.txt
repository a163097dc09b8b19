tumble_library(skeleton PUBLIC tumble_model)
