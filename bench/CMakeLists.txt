add_executable(kernel_check kernel_check.cpp)
target_link_libraries(kernel_check PRIVATE tumble_cpu)
if(NOT TUMBLE_SANITIZE)
  target_link_options(kernel_check PRIVATE -static-libstdc++ -static-libgcc)
endif()
if(TUMBLE_KERNELS_ONLY)
  return()
endif()

add_executable(make_scene make_scene.cpp)
target_link_libraries(make_scene PRIVATE tumble_sim)

add_executable(simulator_speed simulator_speed.cpp)
target_link_libraries(simulator_speed PRIVATE tumble_run)

add_executable(tumble_bench benchmarks.cpp)
target_link_libraries(tumble_bench PRIVATE tumble_store tumble_formats tumble_cpu TBB::tbb benchmark::benchmark)
target_compile_definitions(tumble_bench PRIVATE TUMBLE_SAMPLE_CLIP="${PROJECT_SOURCE_DIR}/datasets/walk.bvh")

# It is compiled for one instruction set, and needs a processor that has it.
if(DEFINED TUMBLE_FLAGS_avx2 OR DEFINED TUMBLE_FLAGS_neon)
  add_executable(tumble_stages stages.cpp)
  target_link_libraries(tumble_stages PRIVATE tumble_sim tumble_cpu highway_headers benchmark::benchmark)
  target_compile_options(tumble_stages PRIVATE ${TUMBLE_FLAGS_avx2} ${TUMBLE_FLAGS_neon})
  target_compile_definitions(tumble_stages PRIVATE TUMBLE_SAMPLE_CLIP="${PROJECT_SOURCE_DIR}/datasets/walk.bvh")
endif()
