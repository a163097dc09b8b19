add_executable(kernel_check kernel_check.cpp)
target_link_libraries(kernel_check PRIVATE tumble_cpu)
if(NOT TUMBLE_SANITIZE)
  target_link_options(kernel_check PRIVATE -static-libstdc++ -static-libgcc)
endif()
if(TUMBLE_KERNELS_ONLY)
  return()
endif()

add_executable(make_scene make_scene.cpp)
target_link_libraries(make_scene PRIVATE tumble_devices)

add_executable(simulator_speed simulator_speed.cpp)
target_link_libraries(simulator_speed PRIVATE tumble_run tumble_simulator)

add_executable(tumble_bench benchmarks.cpp)
target_link_libraries(tumble_bench PRIVATE tumble_devices tumble_recording tumble_cpu TBB::tbb benchmark::benchmark)
target_compile_definitions(tumble_bench PRIVATE TUMBLE_SAMPLE_CLIP="${PROJECT_SOURCE_DIR}/datasets/walk.bvh")

# It is compiled for one instruction set, and needs a processor that has it.
if(DEFINED TUMBLE_FLAGS_avx2 OR DEFINED TUMBLE_FLAGS_neon)
  add_executable(tumble_stages stages.cpp)
  target_link_libraries(tumble_stages PRIVATE tumble_devices tumble_cpu highway_headers benchmark::benchmark)
  target_compile_options(tumble_stages PRIVATE ${TUMBLE_FLAGS_avx2} ${TUMBLE_FLAGS_neon})
  target_compile_definitions(tumble_stages PRIVATE TUMBLE_SAMPLE_CLIP="${PROJECT_SOURCE_DIR}/datasets/walk.bvh")
endif()

# A peer for compare_engines.py. docs/development.md says how to install it.
find_package(Jolt QUIET)
if(Jolt_FOUND)
  # Jolt's package turns its profiler and renderer on by our build type, not by the library's own.
  get_target_property(jolt_builds Jolt::Jolt IMPORTED_CONFIGURATIONS)
  if(jolt_builds STREQUAL "DISTRIBUTION")
    get_target_property(definitions Jolt::Jolt INTERFACE_COMPILE_DEFINITIONS)
    list(FILTER definitions EXCLUDE REGEX "CONFIG:Debug,Release.*JPH_(PROFILE_ENABLED|DEBUG_RENDERER)")
    set_target_properties(Jolt::Jolt PROPERTIES INTERFACE_COMPILE_DEFINITIONS "${definitions}")
  endif()
  add_executable(jolt_falls jolt_falls.cpp)
  target_link_libraries(jolt_falls PRIVATE Jolt::Jolt nlohmann_json::nlohmann_json)
endif()
