tumble_library(simulator PUBLIC tumble_devices)
