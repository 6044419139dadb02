/* SPDX-License-Identifier: GPL-2.0 */
/*
 * iSER's messages. Pure, and also built in user space.
 *
 * This is the one place where lengths from an initiator are checked. A decoder
 * returns NULL, or words that complete "closing: ..." in the log.
 */
#ifndef STRAIT_ISER_WIRE_H
#define STRAIT_ISER_WIRE_H

#include <linux/types.h>
#include <scsi/iscsi_proto.h>
#include <scsi/iser.h>
#include <strait/message.h>

/* The head of every message. What follows it lands in the tail. */
struct iser_pdu {
	struct iser_ctrl ctrl;
	union {
		struct iscsi_hdr hdr;
		struct iscsi_scsi_req command;
		struct iscsi_scsi_rsp response;
		struct iscsi_data data_out;
		struct iscsi_tm tmf;
		struct iscsi_tm_rsp tmf_rsp;
		struct iscsi_nopout nop_out;
		struct iscsi_nopin nop_in;
		struct iscsi_text text;
		struct iscsi_text_rsp text_rsp;
		struct iscsi_login_req login;
		struct iscsi_login_rsp login_rsp;
		struct iscsi_logout logout;
		struct iscsi_logout_rsp logout_rsp;
		struct iscsi_reject reject;
	};
};

#define ISER_HEAD_SIZE ((u32)sizeof(struct iser_pdu))
#define ISER_CDB_SIZE 32
/* RFC 7145's, in a Hello. */
#define ISER_WIRE_VERSION 10

/* What was negotiated for the data of writes. */
struct iser_wire_terms {
	bool immediate_data;
	bool data_out;
	u32 first_burst;
};

enum iser_wire_direction {
	ISER_WIRE_NO_DATA,
	ISER_WIRE_READ,
	ISER_WIRE_WRITE,
	ISER_WIRE_BOTH_WAYS, /* not looked into */
};

/* Where the data of a command is. */
struct iser_wire_buffer {
	enum iser_wire_direction direction;
	u32 length;
	u32 offset; /* of its own message's data, in the tail */
	u32 carried; /* bytes there */
	u32 unsolicited; /* those, and the bytes of Data-Out PDUs */
	bool keyed; /* the other bytes are at @extent */
	struct strait_extent extent;
};

/* What an initiator declares in its Hello. */
struct iser_wire_hello {
	u8 min_version;
	u8 max_version;
	u16 ird; /* how many RDMA READs it serves at a time */
};

static inline const struct iser_pdu *iser_pdu_of(const struct strait_message *msg)
{
	return (const struct iser_pdu *)msg->head;
}

static inline u8 iser_wire_opcode(const struct iser_pdu *pdu)
{
	return pdu->hdr.opcode & ISCSI_OPCODE_MASK;
}

/* The high byte of this word is the length of the additional headers. */
static inline u32 iser_wire_data_length(const struct iser_pdu *pdu)
{
	return get_unaligned_be32(&pdu->hdr.hlength) & 0xffffff;
}

/* Of a PDU that we send, with its padding. */
static inline u32 iser_wire_size(const struct iser_pdu *pdu)
{
	return ISER_HEAD_SIZE + ((iser_wire_data_length(pdu) + 3) & ~3U);
}

/*
 * After this, the message holds its head and all that the head announces. Only
 * a command has additional headers, so other PDUs' data starts the tail.
 */
const char *iser_wire_check(const struct strait_message *msg);
/* @cdb: gets ISER_CDB_SIZE bytes, cut or padded with zeroes. */
const char *iser_wire_decode_command(const struct strait_message *msg,
				     const struct iser_wire_terms *terms,
				     u8 *cdb, struct iser_wire_buffer *buf);

/* A Hello is no PDU, and never passes iser_wire_check(). */
bool iser_wire_is_hello(const struct strait_message *msg);
const char *iser_wire_decode_hello(const struct strait_message *msg,
				   struct iser_wire_hello *hello);
bool iser_wire_hello_is_acceptable(const struct iser_wire_hello *hello);
/* @read_depth: the connection's, which is not 0. Returns the reply's length. */
u32 iser_wire_encode_hello_reply(void *buffer,
				 const struct iser_wire_hello *hello,
				 u16 read_depth);

/*
 * Copies the value of @key, which ends in '=', from a login's @text. It is cut
 * to fit @size bytes with its NUL, and is empty if there is no such key.
 */
void iser_wire_find_key(const char *text, u32 length, const char *key,
			char *value, u32 size);

/*
 * Makes @limit the value of @key wherever it is a greater number. Returns the new
 * length of @text, which never grows, and zeroes the bytes that it has freed.
 */
u32 iser_wire_lower_key(char *text, u32 length, const char *key, u32 limit);
/* Likewise, but takes @key and its value out. */
u32 iser_wire_remove_key(char *text, u32 length, const char *key);

/* Starts a final PDU without data; all its other fields are zero. */
static inline void iser_wire_start(struct iser_pdu *pdu, u8 opcode, itt_t itt)
{
	memset(pdu, 0, sizeof(*pdu));
	pdu->ctrl.flags = ISCSI_CTRL;
	pdu->hdr.opcode = opcode;
	pdu->hdr.flags = ISCSI_FLAG_CMD_FINAL;
	pdu->hdr.itt = itt;
}

/* These write behind @pdu, and pad. */
void iser_wire_add_data(struct iser_pdu *pdu, const void *data, u32 length);
void iser_wire_add_sense(struct iser_pdu *pdu, const u8 *sense, u32 length);

#endif /* STRAIT_ISER_WIRE_H */
