tumble_library(formats
  SOURCES bvh.cpp bvh_hierarchy.cpp bvh_motion.cpp bvh_scanner.cpp bvh_tracks.cpp bvh_writer.cpp
          bytes.cpp clip_file.cpp csv.cpp fbx_records.cpp fbx_writer.cpp gltf_writer.cpp
          npz_writer.cpp png_writer.cpp scene_binding.cpp scene_file.cpp scene_length.cpp
          scene_nodes.cpp scene_process.cpp scene_reader.cpp scene_tracks.cpp
  PUBLIC tumble_motion
  PRIVATE assimp_library nlohmann_json::nlohmann_json PNG::PNG ZLIB::ZLIB)
