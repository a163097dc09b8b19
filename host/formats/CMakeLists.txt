tumble_library(formats
  SOURCES bvh.cpp bvh_hierarchy.cpp bvh_motion.cpp bvh_scanner.cpp bvh_tracks.cpp bvh_writer.cpp
          amc.cpp asf.cpp clip_file.cpp clip_format.cpp takes.cpp csv.cpp npz_writer.cpp
          png_writer.cpp fbx_reader.cpp fbx_records.cpp fbx_writer.cpp game_clip.cpp
          game_preview.cpp gltf_file.cpp gltf_keys.cpp gltf_reader.cpp gltf_writer.cpp
          array_clip.cpp array_takes.cpp c3d.cpp c3d_file.cpp c3d_plates.cpp
          data_file.cpp joint_layouts.cpp joint_reader.cpp open_files.cpp smpl_reader.cpp trc.cpp
  PUBLIC tumble_arrays tumble_game tumble_points
  PRIVATE meshoptimizer_library nlohmann_json::nlohmann_json PNG::PNG tinygltf_library ufbx_library
          zip_library)
