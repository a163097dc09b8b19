add_executable(tumble
  arguments.cpp bench_command.cpp bench_control.cpp clip_commands.cpp episode_commands.cpp inspect.cpp main.cpp
  progress.cpp repair_command.cpp run_command.cpp score_command.cpp slurm.cpp
  submit_command.cpp verify_command.cpp)
target_link_libraries(tumble PRIVATE tumble_score tumble_view cli11_headers nlohmann_json::nlohmann_json)
set_target_properties(tumble PROPERTIES UNITY_BUILD ${TUMBLE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
# Nothing here is hot, and its libraries are slow to optimise.
target_compile_options(tumble PRIVATE $<$<CONFIG:Release>:-O1>)

include(GNUInstallDirs)
install(TARGETS tumble)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/datasets/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tumble
        FILES_MATCHING PATTERN "*.toml" PATTERN "*.bvh")
install(FILES ${PROJECT_SOURCE_DIR}/scripts/apply_in_blender.py DESTINATION ${CMAKE_INSTALL_DATADIR}/tumble)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
