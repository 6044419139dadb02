# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := scsi.sh filesystems.sh
TEST_VARIANTS := scsi@srp+long scsi@iser-yn+long filesystems@srp+long filesystems@iser-yn+long
USUAL := scsi@srp
FULL_ONLY := filesystems
