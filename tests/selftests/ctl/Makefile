# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := export.sh apply.sh identity.sh access.sh connect.sh boot.sh import.sh rollback.sh \
	random.sh limits.sh packages.sh
TEST_VARIANTS := identity@srp identity@iser rollback@ctl+long random@ctl+long boot@ctl+long \
	import@ctl+long
USUAL := identity@srp rollback@ctl boot@ctl import@ctl
FULL_ONLY := access connect random limits packages
ON_HOSTS := access
