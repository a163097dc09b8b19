tumble_library(source PUBLIC tumble_job)
