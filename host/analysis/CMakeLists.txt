tumble_library(analysis PUBLIC tumble_model)
