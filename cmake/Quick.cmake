# TUMBLE_QUICK: a quick linker, and one precompiled header for the code under host/.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld TUMBLE_HAS_LLD)
if(TUMBLE_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()

function(share_precompiled_header)
  # A unit can take the header only if it has the same flags and macros, so all are given these.
  add_library(common_flags INTERFACE)
  target_link_libraries(common_flags INTERFACE Eigen3::Eigen fmt::fmt tomlplusplus::tomlplusplus)
  target_compile_definitions(common_flags INTERFACE EIGEN_DONT_VECTORIZE)
  target_compile_options(common_flags INTERFACE -fPIC)

  set(empty ${PROJECT_BINARY_DIR}/common_headers.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(common_headers STATIC ${empty})
  target_link_libraries(common_headers PRIVATE common_flags)
  target_precompile_headers(common_headers PRIVATE
    <algorithm> <filesystem> <functional> <map> <memory> <numeric> <optional> <set> <span>
    <Eigen/Core> <Eigen/Geometry> <fmt/format.h> <toml++/toml.h>)

  get_directory_property(folders DIRECTORY ${PROJECT_SOURCE_DIR}/host SUBDIRECTORIES)
  # nanobind sets the module's flags.
  list(FILTER folders EXCLUDE REGEX "/python$")
  foreach(folder ${folders})
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target ${targets})
      get_target_property(type ${target} TYPE)
      if(type MATCHES "STATIC_LIBRARY|EXECUTABLE")
        target_link_libraries(${target} PRIVATE common_flags)
        target_precompile_headers(${target} REUSE_FROM common_headers)
      endif()
    endforeach()
  endforeach()
endfunction()

if(NOT TUMBLE_KERNELS_ONLY)
  cmake_language(DEFER CALL share_precompiled_header)
endif()
