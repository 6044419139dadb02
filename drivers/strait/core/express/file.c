// SPDX-License-Identifier: GPL-2.0
/*
 * Express commands for a file, through the struct file that fileio has opened.
 *
 * The poller serves reads from the page cache, and leaves all else to the store's
 * worker. It calls no filesystem, since IOCB_NOWAIT would not keep one from
 * waiting: for its journal to note an access time, for a thaw, or for a disk's
 * queue to take a direct I/O.
 */
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/pagemap.h>
#include <linux/swap.h>
#include <linux/uio.h>

#include "internal.h"

/* Others ask a server or a cluster first, or keep a cache of their own. */
static bool trusts_page_cache(struct inode *inode)
{
	switch (inode->i_sb->s_magic) {
	case BDEVFS_MAGIC:
	case BTRFS_SUPER_MAGIC:
	case EXT4_SUPER_MAGIC:
	case TMPFS_MAGIC:
	case XFS_SUPER_MAGIC:
		return !IS_DAX(inode);
	default:
		return false;
	}
}

/* Return: as for strait_disk_examine(). */
int strait_file_examine(struct strait_file *file, struct se_device *dev)
{
	int err = strait_lio_find_fileio(dev, &file->fileio);
	struct inode *inode;

	if (err)
		return err;
	inode = file->fileio.file->f_mapping->host;
	if (!S_ISREG(inode->i_mode) && !S_ISBLK(inode->i_mode))
		return -EOPNOTSUPP;
	if (!file->fileio.file->f_op->read_iter ||
	    !file->fileio.file->f_op->write_iter)
		return -EOPNOTSUPP;

	file->cache_is_current = trusts_page_cache(inode);
	return 0;
}

/* A folio that is marked for read-ahead is left to the filesystem, to start that. */
static bool copy_from_folio(const struct strait_page_walk *walk,
			    struct folio *folio)
{
	struct page *page = folio_file_page(folio, walk->index);

	if (!folio_test_uptodate(folio) || PageHWPoison(page) ||
	    (folio_test_readahead(folio) && !folio_test_writeback(folio)))
		return false;

	memcpy_from_page(walk->data, page, walk->in_page, walk->bytes);
	return true;
}

static bool copy_from_cache(struct strait_io *io, struct address_space *mapping)
{
	struct strait_page_walk walk = strait_page_walk(io);
	struct folio *folio = NULL;
	bool copied = true;

	while (copied && strait_page_walk_next(&walk)) {
		if (!folio || !folio_contains(folio, walk.index)) {
			if (folio)
				folio_put(folio);
			folio = filemap_get_folio(mapping, walk.index);
			if (IS_ERR_OR_NULL(folio))
				return false;
			folio_mark_accessed(folio);
		}
		copied = copy_from_folio(&walk, folio);
	}
	folio_put(folio);
	return copied;
}

/* Serves a read that the page cache has all of. */
enum strait_submission strait_file_submit(struct strait_io *io)
{
	const struct strait_file *file = &store_of(io)->file;
	struct address_space *mapping = file->fileio.file->f_mapping;
	bool copied;

	if (is_write(io) || !file->cache_is_current ||
	    strait_fileio_is_async(&file->fileio))
		return STRAIT_WOULD_BLOCK;

	/* XFS shows no read half a write, by this lock. It also keeps the size. */
	if (!inode_trylock_shared(mapping->host))
		return STRAIT_WOULD_BLOCK;
	copied = io->offset + io->task->req.length <=
			 i_size_read(mapping->host) &&
		 copy_from_cache(io, mapping);
	inode_unlock_shared(mapping->host);
	return copied ? STRAIT_COPIED : STRAIT_WOULD_BLOCK;
}

/* The bvecs last until the I/O has ended. Return: false if memory is short. */
static bool describe_data(struct strait_io *io, struct iov_iter *iter)
{
	struct strait_buffer *buf = io->task->data;
	u32 i, count = 1, left = io->task->req.length;
	struct bio_vec *bvecs = &io->bvec;

	if (left > buf->size) {
		count = DIV_ROUND_UP(left, STRAIT_CHUNK_SIZE);
		bvecs = to_strait_chunk(buf)->bvecs;
	}
	if (count > STRAIT_CHUNKS_PER_BIO) {
		bvecs = kmalloc_array(count, sizeof(*bvecs), GFP_NOIO);
		if (!bvecs)
			return false;
		io->bvecs = bvecs;
	}

	for (i = 0; i < count; i++, buf = buf->next) {
		bvecs[i] = (struct bio_vec){
			.bv_page = virt_to_page(buf->vaddr),
			.bv_len = min(left, buf->size),
		};
		left -= bvecs[i].bv_len;
	}
	iov_iter_bvec(iter, is_write(io) ? WRITE : READ, bvecs, count,
		      io->task->req.length);
	return true;
}

/* @result is a count of bytes, or an error. Any context. */
static void end_io(struct strait_io *io, long result)
{
	if (unlikely(result != io->task->req.length))
		io->task->error = BLK_STS_IOERR;
	if (unlikely(io->bvecs)) {
		kfree(io->bvecs);
		io->bvecs = NULL;
	}
	strait_io_hand_back(io);
}

static void direct_io_done(struct kiocb *iocb, long result)
{
	end_io(container_of(iocb, struct strait_io, iocb), result);
}

/*
 * The filesystem is called as fileio calls it. The I/O can end, and the file be
 * closed, before that call has returned.
 */
static void start_direct_io(struct strait_io *io, struct file *file,
			    struct iov_iter *iter)
{
	struct kiocb *iocb = &io->iocb;
	ssize_t result;

	init_sync_kiocb(iocb, file);
	iocb->ki_pos = io->offset;
	iocb->ki_complete = direct_io_done;
	iocb->ki_flags |= IOCB_DIRECT | (io->fua ? IOCB_DSYNC : 0);

	get_file(file);
	if (is_write(io))
		result = file->f_op->write_iter(iocb, iter);
	else
		result = file->f_op->read_iter(iocb, iter);
	fput(file);
	if (result != -EIOCBQUEUED)
		end_io(io, result);
}

/* A file may be shorter than its backstore, and then the rest reads as zeroes. */
static ssize_t read_buffered(struct file *file, struct iov_iter *iter, loff_t at)
{
	ssize_t result = vfs_iter_read(file, iter, &at, 0);

	if (result >= 0 && S_ISREG(file_inode(file)->i_mode))
		result += iov_iter_zero(iov_iter_count(iter), iter);
	return result;
}

/* A backstore without a write cache has opened its file with O_DSYNC. */
void strait_file_submit_blocking(struct strait_io *io)
{
	const struct strait_fileio *fileio = &store_of(io)->file.fileio;
	loff_t at = io->offset;
	struct iov_iter iter;

	if (!describe_data(io, &iter))
		end_io(io, -ENOMEM);
	else if (strait_fileio_is_async(fileio))
		start_direct_io(io, fileio->file, &iter);
	else if (is_write(io))
		end_io(io, vfs_iter_write(fileio->file, &iter, &at,
					  io->fua ? RWF_DSYNC : 0));
	else
		end_io(io, read_buffered(fileio->file, &iter, at));
}
