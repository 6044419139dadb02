# SPDX-License-Identifier: GPL-2.0
add_library(link-parts STATIC baseline.cpp cases.cpp client.cpp connection.cpp histogram.cpp
  protocol.cpp report.cpp server.cpp threads.cpp traffic.cpp)
target_include_directories(link-parts PUBLIC ${PROJECT_SOURCE_DIR}/tools)
find_package(Threads REQUIRED)
target_link_libraries(link-parts PUBLIC strait-statistics Threads::Threads)
# What it spends itself is in its figures, whatever the kind of build.
target_compile_options(link-parts PRIVATE -O2)

add_executable(strait-link main.cpp)
target_link_libraries(strait-link link-parts)
