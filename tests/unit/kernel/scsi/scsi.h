/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRAIT_TEST_SCSI_H
#define STRAIT_TEST_SCSI_H

#include <linux/types.h>

#define SCSI_MAX_VARLEN_CDB_SIZE 260

struct scsi_lun {
	u8 scsi_lun[8];
};

#endif
