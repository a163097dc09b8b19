tumble_library(dataset
  PUBLIC tumble_source HDF5::HDF5
  PRIVATE ${ISAL_LIBRARY} nlohmann_json::nlohmann_json)
