# SPDX-License-Identifier: GPL-2.0
# What goes with the tools. Each folder below lib/ is one that its owner also reads in /usr/local.
include(GNUInstallDirs)

configure_file(strait.service.in strait.service @ONLY)
install(TARGETS straitctl DESTINATION ${CMAKE_INSTALL_SBINDIR})
install(TARGETS strait-bench strait-link)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/strait.service DESTINATION lib/systemd/system)
install(FILES udev.rules DESTINATION lib/udev/rules.d RENAME 90-strait.rules)
install(FILES modprobe.conf DESTINATION lib/modprobe.d RENAME strait.conf)
foreach(program straitctl strait-bench strait-link)
  install(FILES completion.sh DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()
install(FILES ../tools/bench/plans/hardware.toml DESTINATION share/strait/plans)
foreach(section 1 5 8)
  file(GLOB pages CONFIGURE_DEPENDS ../Documentation/man/*.${section})
  install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
