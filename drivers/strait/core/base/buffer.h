/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that data passes through, between an adapter and a store. */
#ifndef STRAIT_BUFFER_H
#define STRAIT_BUFFER_H

#include <linux/bio.h>
#include <linux/gfp.h>
#include <linux/sizes.h>

/* For what a channel can do without, rather than have a process killed for it. */
#define STRAIT_GFP (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Contiguous, and mapped for an adapter. A command's data is a chain of these. */
struct strait_buffer {
	void *vaddr;
	u64 dma;
	u32 size;
	struct strait_buffer *next;
};

/* Return: the buffer with the chain's byte at @offset, which becomes one in it. */
static inline const struct strait_buffer *
strait_buffer_at(const struct strait_buffer *buf, u32 *offset)
{
	for (; *offset >= buf->size; buf = buf->next)
		*offset -= buf->size;
	return buf;
}

/* The largest order that the page allocator does not give up on. */
#define STRAIT_CHUNK_SIZE ALIGN((unsigned long)SZ_32K, PAGE_SIZE)
#define STRAIT_CHUNKS_PER_BIO 16

/**
 * struct strait_chunk - a buffer from an adapter's pool
 * @buf: its memory
 * @owner: the only session whose bytes it may hold, or 0; the pool's
 * @dirty: beyond this offset it holds zeroes; the pool's
 * @bio: for the run of chunks that starts with this one; the express lane's
 * @bvecs: for @bio
 */
struct strait_chunk {
	struct strait_buffer buf;
	u64 owner;
	u32 dirty;
	struct bio bio;
	struct bio_vec bvecs[STRAIT_CHUNKS_PER_BIO];
};

static inline struct strait_chunk *to_strait_chunk(struct strait_buffer *buf)
{
	return container_of(buf, struct strait_chunk, buf);
}

#endif /* STRAIT_BUFFER_H */
