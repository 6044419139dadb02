// SPDX-License-Identifier: GPL-2.0
/*
 * Express commands for a ramdisk, which the poller copies there and then.
 *
 * The adapter never gets the ramdisk's own pages. A command would then have to be
 * tracked for as long as its data is on the wire, so a dead initiator would hold
 * up everybody's resets, and a write that broke off would leave half a block.
 */
#include "internal.h"

enum strait_submission strait_ramdisk_submit(struct strait_io *io)
{
	const struct strait_ramdisk *ramdisk = &store_of(io)->ramdisk;
	struct strait_page_walk walk = strait_page_walk(io);

	if (unlikely(strait_ramdisk_is_null(ramdisk)))
		return STRAIT_COPIED;

	while (strait_page_walk_next(&walk)) {
		void *stored =
			strait_ramdisk_page(ramdisk, walk.index) + walk.in_page;

		if (is_write(io))
			memcpy(stored, walk.data, walk.bytes);
		else
			memcpy(walk.data, stored, walk.bytes);
	}
	return STRAIT_COPIED;
}
