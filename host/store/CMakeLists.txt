tumble_library(store
  SOURCES chunks.cpp codec.cpp contents.cpp dataset.cpp driver.cpp event_rows.cpp frame_array.cpp
          h5.cpp manifest.cpp outcome.cpp part.cpp reader.cpp reference_rows.cpp row_deflate.cpp schema.cpp source_form_text.cpp
          stored_episode.cpp table.cpp verify.cpp writer.cpp
  PUBLIC tumble_sim HDF5::HDF5
  PRIVATE tumble_formats ${ISAL_LIBRARY} nlohmann_json::nlohmann_json)
