cmake_minimum_required(VERSION 3.16)
project(app CXX)

set(DEPLOY ort CACHE STRING "A target of confc.toml")
include(generated/${DEPLOY}/demo.cmake)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE confc::demo)
