# libtumble, the one shared library that is installed. It holds all the other folders, and shows
# only what include/tumble declares, so its users need none of our dependencies' headers.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tumble_api SHARED ${sources})
add_library(tumble::tumble ALIAS tumble_api)
target_link_libraries(tumble_api PRIVATE tumble_library)
target_include_directories(tumble_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(tumble_api PUBLIC cxx_std_20)
target_compile_definitions(tumble_api PRIVATE TUMBLE_BUILDING_LIBRARY)
target_link_options(tumble_api PRIVATE LINKER:--exclude-libs,ALL)
# Before 1.0, each minor version may change the binary interface.
set_target_properties(tumble_api PROPERTIES
  OUTPUT_NAME tumble EXPORT_NAME tumble INSTALL_RPATH_USE_LINK_PATH ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  UNITY_BUILD ${TUMBLE_UNITY} UNITY_BUILD_BATCH_SIZE 0)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/tumble)
write_basic_package_version_file(tumbleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS tumble_api EXPORT tumble)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT tumble NAMESPACE tumble:: FILE tumbleConfig.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tumbleConfigVersion.cmake DESTINATION ${package})
