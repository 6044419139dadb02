# SPDX-License-Identifier: GPL-2.0
add_library(bench-analysis STATIC answers.cpp charts.cpp compare.cpp comparison.cpp csv.cpp
  diagnosis.cpp evidence.cpp fields.cpp fio_output.cpp html.cpp markdown.cpp metrics.cpp report.cpp
  results.cpp row_layout.cpp rows.cpp sections.cpp series.cpp trend.cpp)
target_include_directories(bench-analysis PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(bench-analysis PUBLIC strait-statistics)
