// SPDX-License-Identifier: GPL-2.0
/*
 * Express commands for a file, through the struct file that fileio has opened.
 *
 * The poller serves reads from the page cache, and leaves all else to the store's
 * worker. It calls no filesystem, since IOCB_NOWAIT would not keep one from
 * waiting: for its journal to note an access time, for a thaw, or for a disk's
 * queue to take a direct I/O.
 */
#include <linux/fsnotify.h>
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/pagemap.h>
#include <linux/swap.h>
#include <linux/uio.h>

#include "compat-file.h"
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
	/* The filesystem may have shut down, with data that never reached its disk. */
	if (unlikely(READ_ONCE(mapping->wb_err)))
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

/*
 * All sessions share one struct file, and so an error in writing back is reported
 * to only one of those that sync it. Each write therefore looks for itself.
 */
void strait_file_begin_write(const struct strait_file *file,
			     struct strait_task *task)
{
	task->errors_before =
		filemap_sample_wb_err(file->fileio.file->f_mapping);
}

/* For a write that has been synced, if it had to be. */
static int check_write(struct file *file, const struct strait_task *task,
		       bool fua)
{
	if (!fua && !(file->f_flags & O_DSYNC))
		return 0;
	return filemap_check_wb_err(file->f_mapping, task->errors_before);
}

/*
 * For a write of LIO's. fileio ignores the result of its sync for FUA, and does
 * not sync asynchronous I/O when it has no write cache.
 */
int strait_file_end_write(const struct strait_file *file,
			  struct strait_task *task, bool fua)
{
	struct file *filp = file->fileio.file;
	bool async = strait_fileio_is_async(&file->fileio);
	int err = 0;

	if (async && !fua && (filp->f_flags & O_DSYNC))
		err = vfs_fsync(filp, true);
	/* Its data is written. A sync of next to nothing finds a journal or a flush that fails. */
	else if (!async && fua)
		err = vfs_fsync_range(filp, 0, 0, true);
	return err ?: check_write(filp, task, fua);
}

/* @result is a count of bytes, or an error. */
static void note_result(struct strait_io *io, long result)
{
	if (unlikely(result != io->task->req.length))
		io->task->error = BLK_STS_IOERR;
}

/* Any context. */
static void end_io(struct strait_io *io)
{
	if (unlikely(io->bvecs)) {
		kfree(io->bvecs);
		io->bvecs = NULL;
	}
	strait_io_hand_back(io);
}

static void direct_io_done(struct kiocb *iocb, long result)
{
	struct strait_io *io = container_of(iocb, struct strait_io, iocb);

	if (is_write(io))
		kiocb_end_write(iocb);
	note_result(io, result);
	if (atomic_dec_and_test(&io->users))
		end_io(io);
}

COMPAT_KI_COMPLETE(complete_kiocb, direct_io_done)

/*
 * The filesystem is called as fileio calls it, but a write waits while it is
 * frozen. It may still look at the kiocb after the I/O has ended, until that call
 * has returned.
 */
static void start_direct_io(struct strait_io *io, struct file *file,
			    struct iov_iter *iter)
{
	struct kiocb *iocb = &io->iocb;
	ssize_t result;

	init_sync_kiocb(iocb, file);
	iocb->ki_pos = io->offset;
	iocb->ki_complete = complete_kiocb;
	iocb->ki_flags |= IOCB_DIRECT | (io->fua ? IOCB_DSYNC : 0);

	atomic_set(&io->users, 2);
	if (is_write(io)) {
		kiocb_start_write(iocb);
		result = file->f_op->write_iter(iocb, iter);
	} else {
		result = file->f_op->read_iter(iocb, iter);
	}
	if (result != -EIOCBQUEUED)
		direct_io_done(iocb, result);
	if (atomic_dec_and_test(&io->users))
		end_io(io);
}

/* A file may be shorter than its backstore, and then the rest reads as zeroes. */
static ssize_t read_buffered(struct file *file, struct iov_iter *iter, loff_t at)
{
	ssize_t result = vfs_iter_read(file, iter, &at, 0);

	if (result >= 0 && S_ISREG(file_inode(file)->i_mode))
		result += iov_iter_zero(iov_iter_count(iter), iter);
	return result;
}

/*
 * A backstore without a write cache has opened its file with O_DSYNC.
 *
 * vfs_iter_write() waits for a frozen filesystem in some kernels and not in
 * others, and to wait twice could deadlock.
 */
static ssize_t write_buffered(struct strait_io *io,
			      const struct strait_file *file,
			      struct iov_iter *iter)
{
	struct file *filp = file->fileio.file;
	struct kiocb iocb;
	ssize_t result;

	init_sync_kiocb(&iocb, filp);
	iocb.ki_pos = io->offset;
	iocb.ki_flags |= io->fua ? IOCB_DSYNC : 0;

	strait_file_begin_write(file, io->task);
	file_start_write(filp);
	result = filp->f_op->write_iter(&iocb, iter);
	file_end_write(filp);
	if (result > 0)
		fsnotify_modify(filp);
	return check_write(filp, io->task, io->fua) ?: result;
}

void strait_file_submit_blocking(struct strait_io *io)
{
	const struct strait_file *file = &store_of(io)->file;
	struct iov_iter iter;
	ssize_t result;

	if (!describe_data(io, &iter))
		result = -ENOMEM;
	else if (strait_fileio_is_async(&file->fileio))
		return start_direct_io(io, file->fileio.file, &iter);
	else if (is_write(io))
		result = write_buffered(io, file, &iter);
	else
		result = read_buffered(file->fileio.file, &iter, io->offset);
	note_result(io, result);
	end_io(io);
}
