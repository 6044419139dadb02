/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRAIT_TEST_UNALIGNED_H
#define STRAIT_TEST_UNALIGNED_H

#include <linux/string.h>
#include <linux/types.h>

static inline u32 get_unaligned_be32(const void *from)
{
	u32 value;

	memcpy(&value, from, sizeof(value));
	return be32toh(value);
}

static inline u64 get_unaligned_be64(const void *from)
{
	u64 value;

	memcpy(&value, from, sizeof(value));
	return be64toh(value);
}

static inline void put_unaligned_be32(u32 value, void *to)
{
	value = htobe32(value);
	memcpy(to, &value, sizeof(value));
}

#endif
