# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := traffic.sh server.sh
TEST_VARIANTS := traffic@link+long
USUAL := traffic@link
FULL_ONLY := server
ON_HOSTS := server
