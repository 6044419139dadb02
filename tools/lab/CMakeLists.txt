# SPDX-License-Identifier: GPL-2.0
# QEMU itself supplies what the plugin calls.
find_package(Threads REQUIRED)
add_library(counter MODULE counter.cpp)
set_target_properties(counter PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
target_include_directories(counter PRIVATE ..)
target_link_libraries(counter Threads::Threads)
target_compile_options(counter PRIVATE -O2)
