tumble_library(score PUBLIC tumble_source)
