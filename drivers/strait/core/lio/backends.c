// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the disk, the pages or the file behind a backstore.
 *
 * LIO keeps the structures of rd_mcp and fileio in private headers, so their
 * layout is repeated here, and believed only for a backstore that bears it out.
 * The members must agree with its "info" text, and the last one must point at its
 * HBA, which it does not if anything before it has moved. Until then, nothing is
 * read in a way that could fault.
 */
#include <linux/fs.h>
#include <linux/uaccess.h>
#include <target/target_core_backend.h>

#include "internal.h"

#define RAMDISK_DUMMY BIT(2)
#define FILEIO_WRITE_BACK BIT(2)

/* What follows the se_device of an rd_mcp backstore. */
struct ramdisk_layout {
	u32 flags;
	u32 id;
	u32 nr_pages;
	u32 nr_tables;
	u32 nr_protection_tables;
	const struct strait_page_table *tables;
	const void *protection_tables;
	const void *hba;
};

/* Likewise for fileio. */
struct fileio_layout {
	u32 flags;
	char path[256];
	u32 id;
	u32 unused[2];
	u32 block_size;
	u64 size;
	struct file *file;
	const void *protection_file;
	const void *hba;
};

enum strait_backend strait_lio_backend(struct se_device *dev)
{
	const char *name = dev->transport->name;

	if (!strcmp(name, "iblock"))
		return STRAIT_BACKEND_IBLOCK;
	if (!strcmp(name, "rd_mcp"))
		return STRAIT_BACKEND_RAMDISK;
	if (!strcmp(name, "fileio"))
		return STRAIT_BACKEND_FILEIO;
	return STRAIT_BACKEND_OTHER;
}

bool strait_lio_is_nonrotational(struct se_device *dev)
{
	return dev->dev_attrib.is_nonrot;
}

/* Return: the backend's part of the "info" file, to be freed, or NULL. */
static char *read_info(struct se_device *dev)
{
	char *text = kzalloc(PAGE_SIZE, GFP_NOIO);

	if (text)
		dev->transport->show_configfs_dev_params(dev, text);
	return text;
}

static __printf(2, 3) bool says(const char *info, const char *format, ...)
{
	char words[64];
	va_list args;

	va_start(args, format);
	vsnprintf(words, sizeof(words), format, args);
	va_end(args);
	return strstr(info, words);
}

/* iblock claims its disk in the name of a structure that starts with @dev. */
bool strait_lio_iblock_holds(struct se_device *dev, struct block_device *bdev)
{
	return READ_ONCE(bdev->bd_holder) == dev;
}

/* iblock tells which device it has open only in the text of its "info" file. */
int strait_lio_iblock_number(struct se_device *dev, dev_t *devt)
{
	char *info = read_info(dev), *found = NULL, *at;
	unsigned int major, minor;
	int err = -ENODEV;

	if (!info)
		return -ENOMEM;

	/* The last one, since the path comes first and could hold anything. */
	for (at = info; (at = strstr(at, "Major: ")); at++)
		found = at;
	if (found && sscanf(found, "Major: %u Minor: %u", &major, &minor) == 2) {
		*devt = MKDEV(major, minor);
		err = 0;
	}
	kfree(info);
	return err;
}

static int mismatch(struct se_device *dev)
{
	pr_notice_ratelimited(
		"the %s backstore %s is not as Strait expects it, so it gets no express lane\n",
		dev->transport->name, config_item_name(&dev->dev_group.cg_item));
	return -EOPNOTSUPP;
}

static bool holds_pages(const struct strait_page_table *from, u32 first,
			u32 count)
{
	struct strait_page_table table;
	struct scatterlist last;

	return !get_kernel_nofault(table, from) && table.first_page == first &&
	       table.nr_pages == count && table.last_page == first + count - 1 &&
	       !get_kernel_nofault(last, table.pages + count - 1) &&
	       last.length == PAGE_SIZE && !last.offset;
}

static bool has_its_pages(const struct ramdisk_layout *rd)
{
	u32 i, left = rd->nr_pages;

	if (!rd->tables)
		return rd->flags & STRAIT_RAMDISK_NULLIO;

	for (i = 0; left; i++) {
		u32 count = min(left, STRAIT_TABLE_PAGES);

		if (i == rd->nr_tables ||
		    !holds_pages(&rd->tables[i], rd->nr_pages - left, count))
			return false;
		left -= count;
	}
	return true;
}

static bool is_ramdisk_info(const char *info, const struct ramdisk_layout *rd)
{
	return says(info, "RamDisk ID: %u ", rd->id) &&
	       says(info, "PAGE_SIZE: %u*%lu ", rd->nr_pages, PAGE_SIZE) &&
	       says(info, "SG_table_count: %u ", rd->nr_tables) &&
	       says(info, "nullio: %d", !!(rd->flags & STRAIT_RAMDISK_NULLIO));
}

/* Return: 0, -ENOMEM, or -EOPNOTSUPP if the backstore can have no lane. */
int strait_lio_find_ramdisk(struct se_device *dev, struct strait_ramdisk *found)
{
	const struct ramdisk_layout *live = (const void *)(dev + 1);
	char *info = read_info(dev);
	struct ramdisk_layout rd;
	bool agrees;

	if (!info)
		return -ENOMEM;
	agrees = !get_kernel_nofault(rd, live) &&
		 rd.hba == dev->se_hba->hba_ptr && is_ramdisk_info(info, &rd) &&
		 has_its_pages(&rd);
	kfree(info);
	if (!agrees)
		return mismatch(dev);
	if (rd.flags & RAMDISK_DUMMY)
		return -EOPNOTSUPP;

	found->flags = &live->flags;
	found->tables = rd.tables;
	found->size = (u64)rd.nr_pages << PAGE_SHIFT;
	return 0;
}

static bool is_fileio_info(const char *info, const struct fileio_layout *fd)
{
	bool write_back = fd->flags & FILEIO_WRITE_BACK;

	return says(info, "FILEIO ID: %u ", fd->id) &&
	       says(info, "Size: %llu  Mode: %s Async: %d", fd->size,
		    write_back ? "Buffered-WCE" : "O_DSYNC",
		    !!(fd->flags & STRAIT_FILEIO_ASYNC));
}

static bool is_open_for_writing(const struct file *file)
{
	unsigned int flags;

	return !get_kernel_nofault(flags, &file->f_flags) &&
	       (flags & O_ACCMODE) == O_RDWR;
}

/* Return: as for strait_lio_find_ramdisk(). */
int strait_lio_find_fileio(struct se_device *dev, struct strait_fileio *found)
{
	const struct fileio_layout *live = (const void *)(dev + 1);
	const struct se_dev_attrib *attrib = &dev->dev_attrib;
	char *info = read_info(dev);
	struct fileio_layout fd;
	bool agrees;

	if (!info)
		return -ENOMEM;
	agrees = !get_kernel_nofault(fd, live) &&
		 fd.hba == dev->se_hba->hba_ptr && is_fileio_info(info, &fd) &&
		 fd.block_size == attrib->hw_block_size &&
		 is_open_for_writing(fd.file);
	kfree(info);
	if (!agrees)
		return mismatch(dev);

	found->flags = &live->flags;
	found->file = fd.file;
	found->max_bytes = attrib->hw_max_sectors * attrib->hw_block_size;
	return 0;
}
