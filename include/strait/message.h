/* SPDX-License-Identifier: GPL-2.0 */
/* What a wire decoder reads and writes. Also compiled in user space. */
#ifndef STRAIT_MESSAGE_H
#define STRAIT_MESSAGE_H

#include <linux/string.h>
#include <linux/swab.h>
#include <linux/types.h>
#include <linux/unaligned.h>

/* The most data that one command moves. */
#define STRAIT_MAX_TRANSFER (16U << 20)

/**
 * struct strait_message - the bytes of one received SEND
 * @head: the first @head_size bytes
 * @tail: the rest, on a page boundary so that immediate data suits any disk
 * @head_size: where the protocol asked for the split
 * @length: bytes received in all
 */
struct strait_message {
	const u8 *head;
	const u8 *tail;
	u32 head_size;
	u32 length;
};

/**
 * struct strait_extent - a stretch of the initiator's memory
 * @addr: its address there
 * @key: the remote key that covers it
 * @length: bytes
 */
struct strait_extent {
	u64 addr;
	u32 key;
	u32 length;
};

/**
 * strait_message_peek() - get a field as contiguous bytes
 * @msg: the message; the caller has checked that it holds the field
 * @offset: where the field starts
 * @size: its size
 * @scratch: @size bytes, used only if the field straddles the split
 *
 * Return: the field.
 */
static inline const void *strait_message_peek(const struct strait_message *msg,
					      u32 offset, u32 size,
					      void *scratch)
{
	u32 in_head;

	if (offset + size <= msg->head_size)
		return msg->head + offset;
	if (offset >= msg->head_size)
		return msg->tail + (offset - msg->head_size);

	in_head = msg->head_size - offset;
	memcpy(scratch, msg->head + offset, in_head);
	memcpy((u8 *)scratch + in_head, msg->tail, size - in_head);
	return scratch;
}

/* As scsilun_to_int(), which is a loop and a call for every command. */
static inline u64 strait_decode_lun(const u8 *bytes)
{
	return (u64)swahw32(get_unaligned_be32(bytes + 4)) << 32 |
	       swahw32(get_unaligned_be32(bytes));
}

#endif /* STRAIT_MESSAGE_H */
