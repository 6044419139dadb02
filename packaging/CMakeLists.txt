# SPDX-License-Identifier: GPL-2.0
# What goes with the tools. Each folder below lib/ is one that its owner also reads in /usr/local.
# A component is a package: dkms is what goes with the modules.
include(GNUInstallDirs)

set(completions share/bash-completion/completions)

function(install_program program folder component)
  install(TARGETS ${program} DESTINATION ${folder} COMPONENT ${component})
  install(FILES completion.sh DESTINATION ${completions} RENAME ${program} COMPONENT ${component})
endfunction()

function(install_link name target folder component)
  file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder} COMPONENT ${component})
endfunction()

function(install_pages component)
  foreach(page ${ARGN})
    string(REGEX MATCH ".$" section ${page})
    install(FILES ../Documentation/man/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section}
      COMPONENT ${component})
  endforeach()
endfunction()

install_program(straitctl ${CMAKE_INSTALL_SBINDIR} tools)
install_pages(tools straitctl.8 strait.toml.5)
foreach(unit strait strait-connect strait-metrics)
  configure_file(${unit}.service.in ${unit}.service @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit}.service DESTINATION lib/systemd/system
    COMPONENT tools)
endforeach()
install(FILES strait-metrics.timer DESTINATION lib/systemd/system COMPONENT tools)
install(FILES multipath.conf monitoring/alerts.yml monitoring/dashboard.json
  DESTINATION share/strait COMPONENT tools)
install(TARGETS strait-ocf DESTINATION libexec/strait COMPONENT tools)
install_link(Target ../../../../libexec/strait/strait-ocf lib/ocf/resource.d/strait tools)
install(FILES udev.rules DESTINATION lib/udev/rules.d RENAME 90-strait.rules COMPONENT tools)

install_program(strait-bench ${CMAKE_INSTALL_BINDIR} bench)
install(TARGETS strait-link DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT bench)
install_link(strait-link strait-bench ${completions} bench)
install_pages(bench strait-bench.1 strait-link.1 strait-bench.json.5 strait-bench.toml.5)
install(FILES ../tools/bench/plans/hardware.toml DESTINATION share/strait/plans COMPONENT bench)

install(FILES modprobe.conf DESTINATION lib/modprobe.d RENAME strait.conf COMPONENT dkms)
install(FILES strait-replace@.service DESTINATION lib/systemd/system COMPONENT dkms)
foreach(driver ib_srpt ib_isert)
  install_link(strait-replace@${driver}.service ../strait-replace@.service
    lib/systemd/system/multi-user.target.wants dkms)
endforeach()

# Only the packages install these.
file(READ dkms/dkms.conf conf)
string(REPLACE "#MODULE_VERSION#" ${PROJECT_VERSION} conf "${conf}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/dkms.conf "${conf}")
set(sources DESTINATION src/strait-${PROJECT_VERSION} COMPONENT dkms-sources EXCLUDE_FROM_ALL)
install(FILES ../Kbuild ${CMAKE_CURRENT_BINARY_DIR}/dkms.conf ${sources})
install(PROGRAMS dkms/build-modules dkms/report-build ${sources})
install(DIRECTORY ../drivers ../include dkms/placeholder ${sources})
