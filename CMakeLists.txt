# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.20)
file(STRINGS VERSION version)
project(strait VERSION ${version} LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Reading the libraries' headers takes longer than compiling our own code.
option(CMAKE_UNITY_BUILD "Compile several files at a time" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 13)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra -Wshadow "$<$<COMPILE_LANGUAGE:CXX>:-Wconversion>")
# Debian 12's compiler sees overlapping copies in std::string where there are none.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
  add_compile_options(-Wno-restrict)
endif()

option(STRAIT_TESTS "Build the test programs" ON)
option(STRAIT_SANITIZE "Build with ASan and UBSan, and for the fuzzer; needs Clang" OFF)
if(STRAIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
    -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(userspace)
add_subdirectory(tools/bench)
add_subdirectory(tools/link)
add_subdirectory(packaging)
if(STRAIT_TESTS)
  add_subdirectory(tests)
  add_subdirectory(tools/lab)
endif()
