/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where LIO's backends keep their data. What these functions find is the
 * backstore's, and may be followed only while one of its LUNs is pinned.
 */
#ifndef STRAIT_LIO_BACKENDS_H
#define STRAIT_LIO_BACKENDS_H

#include <linux/blk_types.h>
#include <linux/scatterlist.h>
#include <target/target_core_base.h>

enum strait_backend {
	STRAIT_BACKEND_OTHER,
	STRAIT_BACKEND_IBLOCK,
	STRAIT_BACKEND_RAMDISK,
	STRAIT_BACKEND_FILEIO,
};

/* As rd_mcp lays it out. All tables but the last are full. */
struct strait_page_table {
	u32 first_page;
	u32 last_page;
	u32 nr_pages;
	struct scatterlist *pages;
} ____cacheline_aligned;

#define STRAIT_TABLE_PAGES ((u32)(SZ_64K / sizeof(struct scatterlist)))
#define STRAIT_RAMDISK_NULLIO BIT(1)

struct strait_ramdisk {
	const u32 *flags; /* an administrator can switch nullio on at any time */
	const struct strait_page_table *tables; /* NULL if it was made with nullio */
	u64 size;
};

#define STRAIT_FILEIO_ASYNC BIT(3)

struct strait_fileio {
	const u32 *flags; /* likewise for asynchronous I/O */
	struct file *file;
	u32 max_bytes; /* LIO fails a longer command */
};

/* backends.c; the last three may sleep. */
enum strait_backend strait_lio_backend(struct se_device *dev);
bool strait_lio_is_nonrotational(struct se_device *dev);
bool strait_lio_iblock_holds(struct se_device *dev, struct block_device *bdev);
int strait_lio_iblock_number(struct se_device *dev, dev_t *devt);
int strait_lio_find_ramdisk(struct se_device *dev, struct strait_ramdisk *found);
int strait_lio_find_fileio(struct se_device *dev, struct strait_fileio *found);

/* If so, its reads and writes succeed without moving any data. */
static inline bool strait_ramdisk_is_null(const struct strait_ramdisk *ramdisk)
{
	return READ_ONCE(*ramdisk->flags) & STRAIT_RAMDISK_NULLIO;
}

static inline void *strait_ramdisk_page(const struct strait_ramdisk *ramdisk,
					u32 index)
{
	const struct strait_page_table *table =
		&ramdisk->tables[index / STRAIT_TABLE_PAGES];

	return page_address(sg_page(&table->pages[index % STRAIT_TABLE_PAGES]));
}

/* If so, it bypasses the page cache. */
static inline bool strait_fileio_is_async(const struct strait_fileio *fileio)
{
	return READ_ONCE(*fileio->flags) & STRAIT_FILEIO_ASYNC;
}

#endif /* STRAIT_LIO_BACKENDS_H */
