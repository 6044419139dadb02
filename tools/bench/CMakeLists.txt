# SPDX-License-Identifier: GPL-2.0
add_subdirectory(analysis)

set(parts boot cases fio host instructions matrix plan run served testbed
  agent/agent agent/counters agent/functions agent/initiators agent/modules agent/parameters
  agent/ports agent/profile agent/queues agent/storage agent/targets agent/undo agent/usage
  bisect/bisect bisect/candidates bisect/git bisect/history bisect/identity bisect/search
  bisect/survey)
list(TRANSFORM parts APPEND .cpp)
add_library(bench-parts STATIC ${parts})
target_link_libraries(bench-parts PUBLIC bench-analysis)

add_executable(strait-bench main.cpp)
target_link_libraries(strait-bench bench-parts)
