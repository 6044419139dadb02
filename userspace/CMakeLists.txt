# SPDX-License-Identifier: GPL-2.0
find_package(PkgConfig REQUIRED)
pkg_check_modules(COMMON REQUIRED IMPORTED_TARGET GLOBAL fmt librdmacm libibverbs CLI11
  nlohmann_json libkmod uuid)
# Where toml++ has no package, its headers alone will do.
pkg_check_modules(TOML IMPORTED_TARGET GLOBAL tomlplusplus)
if(TOML_FOUND)
  target_link_libraries(PkgConfig::COMMON INTERFACE PkgConfig::TOML)
else()
  find_path(TOML_HEADERS toml++/toml.h REQUIRED)
  target_include_directories(PkgConfig::COMMON INTERFACE ${TOML_HEADERS})
endif()

# A library of its own, so that a program with no use for libkmod or TOML does not load them.
set(parts files lines names process rdma text verbs waiting)
list(TRANSFORM parts REPLACE ".+" "common/\\0.cpp")
add_library(strait-base STATIC ${parts})
target_include_directories(strait-base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(strait-base PUBLIC STRAIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(strait-base PUBLIC PkgConfig::COMMON)
# What the verbs cost is in strait-link's figures, whatever the kind of build.
set_source_files_properties(common/verbs.cpp PROPERTIES COMPILE_OPTIONS -O2)

set(parts initiator_iser initiator_srp json machine output toml)
list(TRANSFORM parts REPLACE ".+" "common/\\0.cpp")
add_library(strait-common STATIC ${parts})
target_link_libraries(strait-common PUBLIC strait-base)

# Boost.Math is all in its headers, so nothing of Boost's is needed at run time.
find_package(Boost REQUIRED CONFIG)
add_library(strait-statistics STATIC common/statistics.cpp)
target_link_libraries(strait-statistics PUBLIC strait-common PRIVATE Boost::headers)

set(parts access apply binding command_alua command_apply command_connect command_convert
  command_doctor command_export command_grow command_hosts command_metrics command_reconnect
  command_rescan command_status command_top command_unexport comparison config config_edit
  config_hosts config_read config_write connect connect_iser connect_srp connections doctor
  doctor_heads drivers dump edit export_disk exposition harm harm_access harm_identity harm_io
  harm_paths heads history history_file holders initiator_disks lane limits lun_counts lun_numbers
  lun_report medium objects obstacles output ownership paths persistent plan reservations running
  saveconfig saved_copy schema sessions snapshot step stuck tables ways_in who import_disks
  import_draft import_format import_outline import_targets scst_access scst_alua scst_conf
  scst_devices scst_syntax tgt_conf tgt_stores tgt_syntax)
list(TRANSFORM parts REPLACE ".+" "straitctl/\\0.cpp")
add_library(straitctl-parts STATIC ${parts})
target_link_libraries(straitctl-parts PUBLIC strait-common PRIVATE Boost::headers)

add_executable(straitctl straitctl/main.cpp)
target_link_libraries(straitctl straitctl-parts)

add_executable(strait-ocf ocf/main.cpp)
target_link_libraries(strait-ocf straitctl-parts)
