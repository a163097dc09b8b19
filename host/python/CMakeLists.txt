find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS dataset.cpp imitation.cpp module.cpp run.cpp
                    score.cpp simulator.cpp)
target_link_libraries(_native PRIVATE tumble_library tomlplusplus::tomlplusplus)
# Its own code is not ours to warn of.
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
# Nothing but the module's entry is seen, so that no other package's libraries meet ours.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set(package ${PROJECT_BINARY_DIR}/python/tumble)
set_target_properties(_native PROPERTIES UNITY_BUILD ${TUMBLE_UNITY} UNITY_BUILD_BATCH_SIZE 0
                      LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _native DESTINATION tumble COMPONENT python EXCLUDE_FROM_ALL)
# The package carries the program itself, for its command and for reading FBX and glTF files.
set_target_properties(tumble PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tumble DESTINATION tumble/bin COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${PROJECT_SOURCE_DIR}/scripts/apply_in_blender.py DESTINATION tumble/share
        COMPONENT python EXCLUDE_FROM_ALL)

# With python/ on its path, Python takes the package from the build as it is.
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/tumble ${package}/bin/tumble SYMBOLIC)
file(GLOB sources CONFIGURE_DEPENDS tumble/*.py tumble/*.pyi)
foreach(source ${sources})
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
