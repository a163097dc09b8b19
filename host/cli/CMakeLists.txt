add_executable(tumble bench_command.cpp clip_commands.cpp inspect.cpp main.cpp progress.cpp run_command.cpp)
set_target_properties(tumble PROPERTIES UNITY_BUILD ${TUMBLE_UNITY})
# Nothing here is hot, and its libraries are slow to optimise.
target_compile_options(tumble PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(tumble PRIVATE tumble_run tumble_store cli11_headers nlohmann_json::nlohmann_json)

include(GNUInstallDirs)
install(TARGETS tumble)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/datasets/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tumble
        FILES_MATCHING PATTERN "*.toml" PATTERN "*.bvh")
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
