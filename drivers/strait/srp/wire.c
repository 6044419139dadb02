// SPDX-License-Identifier: GPL-2.0
/* See wire.h. Tags are opaque, and keep the initiator's byte order. */
#include "wire.h"

#define DESCRIPTOR_SIZE ((u32)sizeof(struct srp_direct_buf))
#define MULTICHANNEL_ACTION_MASK 0x03
#define FORMATS_OFFERED (SRP_BUF_FORMAT_DIRECT | SRP_BUF_FORMAT_INDIRECT)

static const char *decode_request(const struct srp_login_req *req,
				  struct srp_wire_login *login)
{
	u8 action = req->req_flags & MULTICHANNEL_ACTION_MASK;

	login->tag = req->tag;
	login->message_size = be32_to_cpu(req->req_it_iu_len);
	login->formats = be16_to_cpu(req->req_buf_fmt);
	login->wants_immediate = req->req_flags & SRP_IMMED_REQUESTED;
	login->immediate_offset = be16_to_cpu(req->imm_data_offset);
	memcpy(login->initiator_id, req->initiator_port_id, SRP_PORT_ID_SIZE);
	memcpy(login->target_id, req->target_port_id, SRP_PORT_ID_SIZE);

	if (req->opcode != SRP_LOGIN_REQ)
		return "the request is not an SRP login";
	if (action != SRP_MULTICHAN_SINGLE && action != SRP_MULTICHAN_MULTI)
		return "the multichannel action is a reserved one";
	login->keep_channels = action == SRP_MULTICHAN_MULTI;
	return NULL;
}

/* RDMA CM has less room, so the same fields come packed in another order. */
static void unpack_request(const void *data, struct srp_login_req *req)
{
	struct srp_login_req_rdma packed;

	memcpy(&packed, data, sizeof(packed));
	req->opcode = packed.opcode;
	req->tag = packed.tag;
	req->req_it_iu_len = packed.req_it_iu_len;
	req->req_buf_fmt = packed.req_buf_fmt;
	req->req_flags = packed.req_flags;
	req->imm_data_offset = packed.imm_data_offset;
	memcpy(req->initiator_port_id, packed.initiator_port_id,
	       SRP_PORT_ID_SIZE);
	memcpy(req->target_port_id, packed.target_port_id, SRP_PORT_ID_SIZE);
}

const char *srp_wire_decode_login(const void *data, u32 length, bool by_ib_cm,
				  struct srp_wire_login *login)
{
	struct srp_login_req req;

	memset(login, 0, sizeof(*login));
	if (length < (by_ib_cm ? sizeof(req) : sizeof(struct srp_login_req_rdma)))
		return "the request is too short for an SRP login";

	if (by_ib_cm)
		memcpy(&req, data, sizeof(req));
	else
		unpack_request(data, &req);
	return decode_request(&req, login);
}

void srp_wire_encode_accept(struct srp_login_rsp *rsp,
			    const struct srp_wire_accept *accept)
{
	memset(rsp, 0, sizeof(*rsp));
	rsp->opcode = SRP_LOGIN_RSP;
	rsp->tag = accept->tag;
	rsp->req_lim_delta = cpu_to_be32(accept->credits);
	rsp->max_it_iu_len = cpu_to_be32(accept->message_size);
	rsp->max_ti_iu_len = cpu_to_be32(accept->reply_size);
	rsp->buf_fmt = cpu_to_be16(FORMATS_OFFERED);
	rsp->rsp_flags = accept->flags;
}

void srp_wire_encode_reject(struct srp_login_rej *rej, u64 tag, u32 reason)
{
	memset(rej, 0, sizeof(*rej));
	rej->opcode = SRP_LOGIN_REJ;
	rej->tag = tag;
	rej->reason = cpu_to_be32(reason);
	rej->buf_fmt = cpu_to_be16(FORMATS_OFFERED);
}

const char *srp_wire_check_header(const struct strait_message *msg)
{
	if (msg->length < sizeof(struct srp_i_logout))
		return "a message is too short to be one of SRP's";

	switch (msg->head[0]) {
	case SRP_CMD:
		return msg->length < sizeof(struct srp_cmd) ?
			       "a command is too short" :
			       NULL;
	case SRP_TSK_MGMT:
		return msg->length < sizeof(struct srp_tsk_mgmt) ?
			       "a task-management request is too short" :
			       NULL;
	case SRP_I_LOGOUT:
	case SRP_CRED_RSP:
		return NULL;
	default:
		return "a message has an unknown type";
	}
}

static void read_extent(const u8 *desc, struct strait_extent *extent)
{
	extent->addr = get_unaligned_be64(desc);
	extent->key = get_unaligned_be32(desc + 8);
	extent->length = get_unaligned_be32(desc + 12);
}

static noinline void decode_extent(const struct strait_message *msg, u32 offset,
				   struct strait_extent *extent)
{
	struct srp_direct_buf scratch;

	read_extent(strait_message_peek(msg, offset, DESCRIPTOR_SIZE, &scratch),
		    extent);
}

static const char *decode_direct(const struct strait_message *msg, u32 offset,
				 struct srp_wire_buffer *buf)
{
	if (msg->length < offset + DESCRIPTOR_SIZE)
		return "a command ends inside its descriptor";

	if (offset + DESCRIPTOR_SIZE <= msg->head_size)
		read_extent(msg->head + offset, &buf->extent);
	else
		decode_extent(msg, offset, &buf->extent);
	buf->place = SRP_WIRE_DIRECT;
	buf->length = buf->extent.length;
	return NULL;
}

static noinline const char *decode_indirect(const struct strait_message *msg,
					    u32 offset, u32 listed,
					    struct srp_wire_buffer *buf)
{
	u32 list_offset = offset + (u32)sizeof(struct srp_indirect_buf);
	u32 list_size = listed * DESCRIPTOR_SIZE;
	__be32 scratch;

	if (msg->length < list_offset + list_size)
		return "a command ends inside its descriptor list";

	decode_extent(msg, offset, &buf->extent);
	if (buf->extent.length % DESCRIPTOR_SIZE)
		return "a descriptor table is not a whole number of descriptors";
	if (buf->extent.length < list_size)
		return "a command lists more descriptors than its table has";

	buf->place = buf->extent.length == list_size ? SRP_WIRE_LISTED :
						       SRP_WIRE_IN_TABLE;
	buf->length =
		get_unaligned_be32(strait_message_peek(msg,
						       offset + DESCRIPTOR_SIZE,
						       sizeof(scratch),
						       &scratch));
	buf->list_offset = list_offset;
	buf->listed = listed;
	return NULL;
}

static const char *decode_immediate(const struct strait_message *msg,
				    u32 offset, struct srp_wire_buffer *buf)
{
	if (msg->head_size < offset + sizeof(struct srp_imm_buf))
		return "a command's header overlaps its immediate data";
	if (msg->length < msg->head_size)
		return "a command ends before its immediate data";

	buf->place = SRP_WIRE_IMMEDIATE;
	buf->length = get_unaligned_be32(msg->head + offset);
	if (buf->length > msg->length - msg->head_size)
		return "a command has less immediate data than it claims";
	return NULL;
}

static noinline void decode_extra_cdb(const struct strait_message *msg,
				      u32 size, u8 *to, u32 room)
{
	if (size > room)
		size = room;
	memmove(to, strait_message_peek(msg, SRP_FIXED_SIZE, size, to), size);
}

const char *srp_wire_decode_command(const struct strait_message *msg,
				    bool immediate, u8 *cdb,
				    struct srp_wire_buffer *buf)
{
	const struct srp_cmd *cmd = (const struct srp_cmd *)msg->head;
	/* The two low bits are reserved, which makes this a count of bytes. */
	u32 extra = cmd->add_cdb_len & ~3U, offset = SRP_FIXED_SIZE + extra;
	u8 out = cmd->buf_fmt >> 4, in = cmd->buf_fmt & 0x0f;

	if (msg->length < offset)
		return "a command ends inside its CDB";
	memcpy(cdb, cmd->cdb, sizeof(cmd->cdb));
	memset(cdb + sizeof(cmd->cdb), 0, SRP_CDB_SIZE - sizeof(cmd->cdb));
	if (extra)
		decode_extra_cdb(msg, extra, cdb + sizeof(cmd->cdb),
				 SRP_CDB_SIZE - sizeof(cmd->cdb));

	buf->writes = out;
	buf->length = 0;
	switch (cmd->buf_fmt) {
	case SRP_DATA_DESC_DIRECT:
	case SRP_DATA_DESC_DIRECT << 4:
		return decode_direct(msg, offset, buf);
	case SRP_DATA_DESC_INDIRECT:
		return decode_indirect(msg, offset, cmd->data_in_desc_cnt, buf);
	case SRP_DATA_DESC_INDIRECT << 4:
		return decode_indirect(msg, offset, cmd->data_out_desc_cnt, buf);
	case SRP_DATA_DESC_IMM << 4:
		if (!immediate)
			return "a command has immediate data, which was not agreed";
		return decode_immediate(msg, offset, buf);
	default:
		if (out > SRP_DATA_DESC_IMM || in > SRP_DATA_DESC_INDIRECT)
			return "a command has an unknown buffer format";
		buf->place = out ? SRP_WIRE_BOTH_WAYS : SRP_WIRE_NOWHERE;
		return NULL;
	}
}

const char *srp_wire_decode_list(const struct strait_message *msg, u32 offset,
				 u32 count, u32 length,
				 struct strait_extent *extents)
{
	u64 sum = 0;
	u32 i;

	for (i = 0; i < count; i++) {
		decode_extent(msg, offset + i * DESCRIPTOR_SIZE, &extents[i]);
		sum += extents[i].length;
	}
	return sum == length ?
		       NULL :
		       "a command's descriptors do not add up to its length";
}

u32 srp_wire_encode_response(struct srp_rsp *rsp, u64 tag, u32 credits,
			     u8 status)
{
	memset(rsp, 0, sizeof(*rsp));
	rsp->opcode = SRP_RSP;
	rsp->req_lim_delta = cpu_to_be32(credits);
	rsp->tag = tag;
	rsp->status = status;
	return sizeof(*rsp);
}

void srp_wire_add_residual(struct srp_rsp *rsp, enum srp_wire_residual kind,
			   u32 bytes)
{
	rsp->flags |= kind;
	if (kind == SRP_WIRE_OUT_OVER || kind == SRP_WIRE_OUT_UNDER)
		rsp->data_out_res_cnt = cpu_to_be32(bytes);
	else
		rsp->data_in_res_cnt = cpu_to_be32(bytes);
}

u32 srp_wire_add_sense(struct srp_rsp *rsp, const u8 *sense, u32 length)
{
	rsp->flags |= SRP_RSP_FLAG_SNSVALID;
	rsp->sense_data_len = cpu_to_be32(length);
	memcpy(rsp->data, sense, length);
	return sizeof(*rsp) + length;
}

u32 srp_wire_add_tmf_response(struct srp_rsp *rsp, u8 code)
{
	rsp->flags |= SRP_RSP_FLAG_RSPVALID;
	rsp->resp_data_len = cpu_to_be32(SRP_TMF_RESPONSE_SIZE);
	put_unaligned_be32(code, rsp->data);
	return sizeof(*rsp) + SRP_TMF_RESPONSE_SIZE;
}

u32 srp_wire_encode_credits(struct srp_cred_req *req, u32 credits)
{
	memset(req, 0, sizeof(*req));
	req->opcode = SRP_CRED_REQ;
	req->req_lim_delta = cpu_to_be32(credits);
	return sizeof(*req);
}
