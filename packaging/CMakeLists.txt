# SPDX-License-Identifier: GPL-2.0
# What goes with the tools. Each folder below lib/ is one that its owner also reads in /usr/local.
include(GNUInstallDirs)

configure_file(strait.service.in strait.service @ONLY)
install(TARGETS straitctl DESTINATION ${CMAKE_INSTALL_SBINDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/strait.service DESTINATION lib/systemd/system)
install(FILES udev.rules DESTINATION lib/udev/rules.d RENAME 90-strait.rules)
install(FILES modprobe.conf DESTINATION lib/modprobe.d RENAME strait.conf)
install(FILES completion.sh DESTINATION share/bash-completion/completions RENAME straitctl)
install(FILES ../Documentation/man/straitctl.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES ../Documentation/man/strait.toml.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
