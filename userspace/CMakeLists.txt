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

set(parts access apply binding command_apply command_connect command_doctor command_export
  command_status command_top command_unexport comparison config config_edit config_read config_write
  connect_iser connect_srp doctor drivers edit harm harm_access harm_identity harm_io history
  history_file initiator_disks limits lun_numbers medium objects obstacles output ownership plan
  reservations running saveconfig saved_copy schema sessions snapshot step stuck ways_in)
list(TRANSFORM parts REPLACE ".+" "straitctl/\\0.cpp")
add_library(straitctl-parts STATIC ${parts})
target_link_libraries(straitctl-parts PUBLIC strait-common)

add_executable(straitctl straitctl/main.cpp)
target_link_libraries(straitctl straitctl-parts)
