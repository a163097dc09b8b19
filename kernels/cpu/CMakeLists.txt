tumble_library(cpu SOURCES launcher.cpp searcher.cpp stepper.cpp tile_portable.cpp
  PUBLIC tumble_data PRIVATE tumble_physics)
target_compile_options(tumble_cpu PRIVATE $<$<CONFIG:Dev>:-O2>)

# The same source again for each instruction set. launcher.cpp checks for the same features.
function(vector_tiles name lanes)
  add_library(tumble_tiles_${name} OBJECT tile_vector.cpp)
  target_link_libraries(tumble_tiles_${name} PRIVATE tumble_physics highway_headers)
  # -O3 unrolls the short loops over contacts, which is slower.
  set(flags ${ARGN} $<$<CONFIG:Release,Dev>:-O2> -DHWY_COMPILE_ONLY_STATIC
            -DHWY_DISABLE_PCLMUL_AES -DHWY_DISABLE_F16C)
  if(TUMBLE_SANITIZE)
    # Guarding the scope of each vector temporary makes the step five times as slow. The portable
    # and the GPU's builds of the same source do guard them.
    list(APPEND flags -O1 -fno-sanitize-address-use-after-scope)
    # Without this GCC emits no vzeroupper, and all later scalar code is four times as slow.
    list(APPEND flags $<$<CXX_COMPILER_ID:GNU>:-fexpensive-optimizations>)
  endif()
  set(TUMBLE_FLAGS_${name} ${flags} CACHE INTERNAL "")
  target_compile_options(tumble_tiles_${name} PRIVATE ${flags})
  target_compile_definitions(tumble_tiles_${name} PRIVATE TUMBLE_TILE_LANES=${lanes}
    TUMBLE_KERNELS=kernels_${name})
  target_sources(tumble_cpu PRIVATE $<TARGET_OBJECTS:tumble_tiles_${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mbmi -mbmi2)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT TUMBLE_SANITIZE)
    # With only 16 vector registers, ordering the instructions to spare them gains 2 to 3%.
    set(spare_registers -fschedule-insns -fsched-pressure)
  endif()
  vector_tiles(avx2 8 ${avx2} ${spare_registers})
  vector_tiles(avx512 16 ${avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512cd)
  # Sanitizing takes a minute to compile, which is wasted on code that this processor cannot run.
  if(TUMBLE_SANITIZE)
    file(STRINGS /proc/cpuinfo has_avx512 REGEX avx512f LIMIT_COUNT 1)
    if(NOT has_avx512)
      target_compile_options(tumble_tiles_avx512 PRIVATE -O0 -fno-sanitize=all)
    endif()
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  vector_tiles(neon 4 -march=armv8-a+crypto)
endif()
