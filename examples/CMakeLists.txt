# A project for hexsim's toolchain file: it builds the examples for Hexagon, and ctest runs them.
cmake_minimum_required(VERSION 3.17)
project(hexsim_examples C)
enable_testing()
include_directories(..)

if(HEXSIM_OS STREQUAL "standalone")
    add_executable(dot_product standalone/dot_product.c)
    add_test(NAME dot_product COMMAND dot_product)
else()
    add_executable(edges edges.c)
    add_test(NAME edges COMMAND edges)
endif()
