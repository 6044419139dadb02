/* SPDX-License-Identifier: GPL-2.0 */
/* T10 protection information that travels with a command's data. */
#ifndef STRAIT_PROTECTION_H
#define STRAIT_PROTECTION_H

#include <linux/types.h>

#define STRAIT_TUPLE_SIZE 8

/* Each is the ASCQ that reports it. */
enum strait_bad_tag {
	STRAIT_BAD_NONE,
	STRAIT_BAD_GUARD,
	STRAIT_BAD_APPLICATION_TAG,
	STRAIT_BAD_REFERENCE_TAG,
};

/**
 * struct strait_protection - a read or a write with a tuple for each block
 * @lba: its first block
 * @blocks: how many
 * @block_size: without the tuple
 * @counts: the reference tags count up from @lba, as in type 1
 * @check_guard: as the CDB asks
 * @check_reference: likewise
 * @descriptor_sense: its LUN's LBAs are too long for the fixed format
 * @to_initiator: it is a read
 * @bad: the first fault that the adapter has found
 * @bad_lba: where
 *
 * On the wire each tuple follows its block. In the command's buffer, which has the
 * same length, all the tuples follow all the blocks.
 */
struct strait_protection {
	u64 lba;
	u32 blocks;
	u32 block_size;
	bool counts;
	bool check_guard;
	bool check_reference;
	bool descriptor_sense;
	bool to_initiator;
	enum strait_bad_tag bad;
	u64 bad_lba;
};

/* Which is also where the tuples start. */
static inline u32 strait_protected_bytes(const struct strait_protection *prot)
{
	return prot->blocks * prot->block_size;
}

#endif /* STRAIT_PROTECTION_H */
