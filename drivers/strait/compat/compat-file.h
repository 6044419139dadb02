/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in files and the page cache. */
#ifndef STRAIT_COMPAT_FILE_H
#define STRAIT_COMPAT_FILE_H

#include <linux/fs.h>
#include <linux/pagemap.h>
#include <linux/swap.h>

/* Defines @name, for &kiocb.ki_complete, to call @done with the kiocb and its result. */
#ifdef STRAIT_HAVE_SECOND_RESULT
#define COMPAT_KI_COMPLETE(name, done)                                 \
	static void name(struct kiocb *iocb, long result, long unused) \
	{                                                              \
		done(iocb, result);                                    \
	}
#else
#define COMPAT_KI_COMPLETE(name, done)                    \
	static void name(struct kiocb *iocb, long result) \
	{                                                 \
		done(iocb, result);                       \
	}
#endif

#ifndef STRAIT_HAVE_KIOCB_START_WRITE

/* Holds a freeze off. Lockdep has to be told that another context will let go. */
static inline void kiocb_start_write(struct kiocb *iocb)
{
	struct super_block *sb = file_inode(iocb->ki_filp)->i_sb;

	sb_start_write(sb);
	__sb_writers_release(sb, SB_FREEZE_WRITE);
}

static inline void kiocb_end_write(struct kiocb *iocb)
{
	struct super_block *sb = file_inode(iocb->ki_filp)->i_sb;

	__sb_writers_acquired(sb, SB_FREEZE_WRITE);
	sb_end_write(sb);
}

#endif

#ifndef STRAIT_HAVE_FOLIOS

/* Each page stands alone, even if it is part of a huge one. */
struct folio {
	struct page page;
};

static inline bool folio_contains(struct folio *folio, pgoff_t index)
{
	return false;
}

static inline struct page *folio_file_page(struct folio *folio, pgoff_t index)
{
	return &folio->page;
}

#define filemap_get_folio(mapping, index) \
	((struct folio *)find_get_page(mapping, index))
#define folio_mark_accessed(folio) mark_page_accessed(&(folio)->page)
#define folio_put(folio) put_page(&(folio)->page)
#define folio_test_readahead(folio) PageReadahead(&(folio)->page)
#define folio_test_uptodate(folio) PageUptodate(&(folio)->page)
#define folio_test_writeback(folio) PageWriteback(&(folio)->page)

#endif

#endif /* STRAIT_COMPAT_FILE_H */
