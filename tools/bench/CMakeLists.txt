# SPDX-License-Identifier: GPL-2.0
add_subdirectory(analysis)

set(parts boot fio host instructions plan run testbed
  agent/agent agent/functions agent/initiators agent/ports agent/profile agent/storage
  agent/targets agent/undo agent/usage bisect/bisect bisect/candidates bisect/git bisect/history
  bisect/search)
list(TRANSFORM parts APPEND .cpp)
add_library(bench-parts STATIC ${parts})
target_link_libraries(bench-parts PUBLIC bench-analysis)

add_executable(strait-bench main.cpp)
target_link_libraries(strait-bench bench-parts)
