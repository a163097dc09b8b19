# The page's files are built into the program.
set(scripts episodes.js shapes.js scene.js plots.js table.js curves.js player.js)
foreach(name page.html page.css ${scripts})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  file(READ page/${name} text)
  get_filename_component(kind ${name} EXT)
  string(APPEND PAGE${kind} "${text}")
endforeach()
configure_file(page_files.cpp.in page_files.cpp @ONLY)

tumble_library(view
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp
  PUBLIC tumble_dataset tumble_score
  PRIVATE PNG::PNG Freetype::Freetype nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(tumble_view PRIVATE TUMBLE_FONT="${TUMBLE_FONT}")
