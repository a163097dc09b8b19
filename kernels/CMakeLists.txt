add_library(tumble_math INTERFACE)
target_include_directories(tumble_math INTERFACE ${PROJECT_SOURCE_DIR})
add_library(tumble_data INTERFACE)
target_link_libraries(tumble_data INTERFACE tumble_math)
add_library(tumble_physics INTERFACE)
target_link_libraries(tumble_physics INTERFACE tumble_data)

add_subdirectory(cpu)
add_subdirectory(cuda)
