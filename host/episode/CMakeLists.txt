tumble_library(episode PUBLIC tumble_source)
