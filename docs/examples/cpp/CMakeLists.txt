cmake_minimum_required(VERSION 3.22)
project(hello_tumble CXX)

find_package(tumble 0.2 REQUIRED)
add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE tumble::tumble)
