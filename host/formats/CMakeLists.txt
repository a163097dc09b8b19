tumble_library(formats
  SOURCES bvh.cpp bvh_hierarchy.cpp bvh_motion.cpp bvh_scanner.cpp bvh_tracks.cpp
          clip_file.cpp csv.cpp
  PUBLIC tumble_motion)
