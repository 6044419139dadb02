# SPDX-License-Identifier: GPL-2.0
add_library(test-support STATIC support/bytes.cpp support/options.cpp)
target_include_directories(test-support PUBLIC . ../userspace)

add_executable(rdma-probe probe/connection.cpp probe/iser_channel.cpp probe/iser_login.cpp
  probe/main.cpp probe/srp_channel.cpp)
target_link_libraries(rdma-probe test-support strait-base)
# The two protocols have the same names for their fields.
set_source_files_properties(probe/srp_channel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

find_package(Threads REQUIRED)
add_executable(scsi-tool tools/count.cpp tools/disk.cpp tools/load.cpp tools/main.cpp
  tools/stream.cpp)
target_link_libraries(scsi-tool test-support Threads::Threads)

add_library(fail-once MODULE tools/fail_once.cpp)
set_target_properties(fail-once PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

find_package(GTest REQUIRED)
add_executable(straitctl-tests unit/config_test.cpp unit/edit_test.cpp unit/heads_test.cpp
  unit/history_test.cpp unit/import_test.cpp unit/limits_test.cpp unit/machine_test.cpp
  unit/metrics_test.cpp unit/persistent_test.cpp unit/process_test.cpp unit/scst_test.cpp
  unit/stuck_test.cpp unit/tgt_test.cpp)
target_link_libraries(straitctl-tests straitctl-parts test-support GTest::gtest_main)
target_compile_options(straitctl-tests PRIVATE -O0)

add_executable(measuring-tests unit/analysis_test.cpp unit/bisect_test.cpp unit/boots_test.cpp
  unit/instructions_test.cpp unit/link_test.cpp unit/plan_test.cpp unit/results_test.cpp
  unit/statistics_test.cpp unit/undo_test.cpp unit/usage_test.cpp unit/verdict_test.cpp)
target_link_libraries(measuring-tests bench-parts link-parts test-support GTest::gtest_main)
target_compile_options(measuring-tests PRIVATE -O0)

# The kernel's wire decoders and send window, against stand-ins for its basic headers and its own protocols'.
set(KERNEL_HEADERS "" CACHE PATH "A kernel's source or header tree, for the unit tests")
if(KERNEL_HEADERS)
  foreach(header srp.h iser.h iscsi_proto.h)
    configure_file(${KERNEL_HEADERS}/include/scsi/${header} kernel/scsi/${header} COPYONLY)
  endforeach()
  add_library(wire STATIC ../drivers/strait/srp/wire.c ../drivers/strait/iser/wire.c
    ../drivers/strait/core/rdma/window.c)
  target_include_directories(wire PUBLIC ../drivers/strait)
  target_include_directories(wire SYSTEM PUBLIC
    unit/kernel ../include ${CMAKE_CURRENT_BINARY_DIR}/kernel)
  target_compile_options(wire PUBLIC -O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(wire PUBLIC -fsanitize=address,undefined)

  add_executable(unit-tests unit/srp_wire_test.cpp unit/iser_wire_test.cpp unit/window_test.cpp)
  target_link_libraries(unit-tests wire test-support GTest::gtest_main)

  # They link only with STRAIT_SANITIZE, but lint looks at them in any build.
  add_library(fuzz-main OBJECT EXCLUDE_FROM_ALL fuzz/main.cpp)
  target_link_libraries(fuzz-main test-support PkgConfig::COMMON)
  target_link_options(fuzz-main PUBLIC -fsanitize=fuzzer)
  add_executable(wire-fuzzer EXCLUDE_FROM_ALL fuzz/wire.cpp)
  target_link_libraries(wire-fuzzer fuzz-main wire)
  add_executable(file-fuzzer EXCLUDE_FROM_ALL fuzz/files.cpp)
  target_link_libraries(file-fuzzer fuzz-main straitctl-parts bench-parts link-parts)
  set_target_properties(wire unit-tests PROPERTIES UNITY_BUILD OFF)
endif()
