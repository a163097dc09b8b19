tumble_library(store
  SOURCES chunks.cpp codec.cpp contents.cpp driver.cpp event_rows.cpp h5.cpp
          reader.cpp schema.cpp table.cpp writer.cpp
  PUBLIC tumble_sim HDF5::HDF5
  PRIVATE ${ISAL_LIBRARY})
