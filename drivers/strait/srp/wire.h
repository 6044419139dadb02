/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SRP's messages, to and from host order. Pure, and also built in user space.
 *
 * This is the one place where bytes from an initiator are checked. A decoder
 * returns NULL, or words that complete "closing: ..." in the log.
 */
#ifndef STRAIT_SRP_WIRE_H
#define STRAIT_SRP_WIRE_H

#include <linux/types.h>
#include <linux/unaligned.h>
#include <scsi/srp.h>
#include <strait/message.h>

#define SRP_PORT_ID_SIZE 16
/* The part that commands and task management have in common with their CDB. */
#define SRP_FIXED_SIZE ((u32)sizeof(struct srp_cmd))
#define SRP_CDB_SIZE 32
#define SRP_TMF_RESPONSE_SIZE 4

struct srp_wire_login {
	u64 tag;
	u32 message_size;
	u16 formats;
	bool keep_channels;
	bool wants_immediate;
	u16 immediate_offset;
	u8 initiator_id[SRP_PORT_ID_SIZE];
	u8 target_id[SRP_PORT_ID_SIZE];
};

struct srp_wire_accept {
	u64 tag;
	u32 credits;
	u32 message_size;
	u32 reply_size;
	u8 flags; /* SRP_LOGIN_RSP_* */
};

enum srp_wire_place {
	SRP_WIRE_NOWHERE,
	SRP_WIRE_DIRECT, /* at @extent */
	SRP_WIRE_IMMEDIATE, /* in the message's tail */
	SRP_WIRE_LISTED, /* at the @listed descriptors at @list_offset */
	SRP_WIRE_IN_TABLE, /* at the descriptors that are at @extent */
	SRP_WIRE_BOTH_WAYS, /* not looked into */
};

/* Where the data of a command is. */
struct srp_wire_buffer {
	enum srp_wire_place place;
	bool writes;
	u32 length;
	u32 list_offset;
	u32 listed;
	struct strait_extent extent;
};

enum srp_wire_residual {
	SRP_WIRE_OUT_OVER = SRP_RSP_FLAG_DOOVER,
	SRP_WIRE_OUT_UNDER = SRP_RSP_FLAG_DOUNDER,
	SRP_WIRE_IN_OVER = SRP_RSP_FLAG_DIOVER,
	SRP_WIRE_IN_UNDER = SRP_RSP_FLAG_DIUNDER,
};

const char *srp_wire_decode_login(const void *data, u32 length, bool by_ib_cm,
				  struct srp_wire_login *login);
void srp_wire_encode_accept(struct srp_login_rsp *rsp,
			    const struct srp_wire_accept *accept);
void srp_wire_encode_reject(struct srp_login_rej *rej, u64 tag, u32 reason);

/* After this, the head holds the whole fixed part of the message's type. */
const char *srp_wire_check_header(const struct strait_message *msg);
/*
 * @immediate: immediate data was agreed, and starts at the message's split.
 * @cdb: gets SRP_CDB_SIZE bytes, cut or padded with zeroes.
 */
const char *srp_wire_decode_command(const struct strait_message *msg,
				    bool immediate, u8 *cdb,
				    struct srp_wire_buffer *buf);
/* The message holds @count descriptors at @offset; they must total @length. */
const char *srp_wire_decode_list(const struct strait_message *msg, u32 offset,
				 u32 count, u32 length,
				 struct strait_extent *extents);

/* Those that return a number give the length of the message so far. */
u32 srp_wire_encode_response(struct srp_rsp *rsp, u64 tag, u32 credits,
			     u8 status);
void srp_wire_add_residual(struct srp_rsp *rsp, enum srp_wire_residual kind,
			   u32 bytes);
u32 srp_wire_add_sense(struct srp_rsp *rsp, const u8 *sense, u32 length);
u32 srp_wire_add_tmf_response(struct srp_rsp *rsp, u8 code);
u32 srp_wire_encode_credits(struct srp_cred_req *req, u32 credits);

#endif /* STRAIT_SRP_WIRE_H */
