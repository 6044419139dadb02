# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := run.sh hosts.sh counter.sh bisect.sh
TEST_VARIANTS := run@bench+long
USUAL := run@bench
FULL_ONLY := hosts counter bisect
ONCE := counter bisect
