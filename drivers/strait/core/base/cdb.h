/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a CDB that reads or writes blocks, and has 10, 12 or 16 bytes. */
#ifndef STRAIT_CDB_H
#define STRAIT_CDB_H

#include <linux/unaligned.h>

static inline u64 strait_cdb_lba(const u8 *cdb, int size)
{
	return size == 16 ? get_unaligned_be64(cdb + 2) :
			    get_unaligned_be32(cdb + 2);
}

static inline u32 strait_cdb_blocks(const u8 *cdb, int size)
{
	return size == 10 ? get_unaligned_be16(cdb + 7) :
			    get_unaligned_be32(cdb + size - 6);
}

/* RDPROTECT or WRPROTECT. */
static inline u8 strait_cdb_protect(const u8 *cdb)
{
	return cdb[1] >> 5;
}

#endif /* STRAIT_CDB_H */
