if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The same objects go in the program and in the Python module.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Contraction into fused multiply-adds would make the bits depend on the compiler and the processor.
set(flags -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 sees overlaps in std::string's own code, and takes the files of a unity build for headers.
  list(APPEND flags -Wno-restrict -Wno-subobject-linkage)
endif()
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR megabytes_for_each_core "${megabytes} / ${cores}")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND megabytes_for_each_core GREATER 6000)
  # With memory to spare, GCC is a tenth quicker if it seldom collects its garbage.
  list(APPEND flags --param=ggc-min-heapsize=1500000)
endif()
if(TUMBLE_WERROR)
  list(APPEND flags -Werror)
endif()
if(TUMBLE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND flags ${sanitizers} -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # The same checks as calls, which compile several times as fast as inline ones.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:--param=asan-instrumentation-with-call-threshold=0>)
    # These halve a sanitized program's time: it starts with little to relocate, and calls its
    # checks directly. cmake/wide_accesses.c says what it is for.
    add_library(wide_accesses STATIC ${CMAKE_CURRENT_LIST_DIR}/wide_accesses.c)
    target_compile_options(wide_accesses PRIVATE -O2)
    set_target_properties(wide_accesses PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    set(direct -no-pie -static-libasan -static-libubsan)
    add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${direct}>")
    add_link_options(LINKER:--wrap=__asan_loadN,--wrap=__asan_storeN,--undefined=__wrap___asan_loadN)
    link_libraries($<BUILD_INTERFACE:wide_accesses>)
  endif()
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

option(TUMBLE_QUICK "Precompile the common headers and link with lld, for development" OFF)
if(TUMBLE_QUICK)
  include(${CMAKE_CURRENT_LIST_DIR}/Quick.cmake)
endif()

# A library of SOURCES: tumble_library(NAME SOURCES ... PUBLIC ... PRIVATE ...). Under host/ it also
# takes every source in its folder and below.
function(tumble_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  if(CMAKE_CURRENT_SOURCE_DIR STREQUAL ${PROJECT_SOURCE_DIR}/host/${name})
    file(GLOB_RECURSE own CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(tumble_${name} STATIC ${own} ${ARG_SOURCES})
  # Most of the time to compile a file goes on its libraries' headers, so each folder is one unit.
  set_target_properties(tumble_${name} PROPERTIES UNITY_BUILD ${TUMBLE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(tumble_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(tumble_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()
