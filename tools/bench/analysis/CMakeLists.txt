# SPDX-License-Identifier: GPL-2.0
add_library(bench-analysis STATIC charts.cpp compare.cpp comparison.cpp diagnosis.cpp html.cpp
  report.cpp results.cpp rows.cpp series.cpp tables.cpp)
target_include_directories(bench-analysis PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(bench-analysis PUBLIC strait-statistics)
