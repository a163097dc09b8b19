# test_library.py builds this against an installed copy.
cmake_minimum_required(VERSION 3.22)
project(use_tumble CXX)

find_package(tumble REQUIRED)
add_executable(use use.cpp)
target_link_libraries(use PRIVATE tumble::tumble)
