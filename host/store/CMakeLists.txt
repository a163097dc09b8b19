tumble_library(store
  SOURCES chunks.cpp codec.cpp contents.cpp event_rows.cpp h5.cpp schema.cpp table.cpp writer.cpp
  PUBLIC tumble_sim
  PRIVATE HDF5::HDF5 ${ISAL_LIBRARY})
