// SPDX-License-Identifier: GPL-2.0
/* See wire.h. */
#include "wire.h"

#define CTRL_OPCODE_MASK 0xf0
#define WORD 4
#define SENSE_LENGTH_SIZE 2
#define HELLO_REJECTED 0x01

/* A Hello or its reply. */
struct iser_hello {
	u8 flags;
	u8 versions; /* the highest; then the lowest, or in a reply the chosen one */
	__be16 read_depth;
	u8 reserved[24];
} __packed;

/* RFC 5046 has a shorter header, and its initiators are owed an answer too. */
#define SHORT_HELLO_SIZE 12

const char *iser_wire_check(const struct strait_message *msg)
{
	const struct iser_pdu *pdu = iser_pdu_of(msg);
	u32 announced, received;

	if (msg->length < ISER_HEAD_SIZE)
		return "a PDU is too short for its header";
	if ((pdu->ctrl.flags & CTRL_OPCODE_MASK) != ISCSI_CTRL)
		return "a message is not an iSCSI PDU";
	if (pdu->hdr.hlength && iser_wire_opcode(pdu) != ISCSI_OP_SCSI_CMD)
		return "a PDU has additional headers that it cannot have";

	/* Initiators differ on whether they send the padding. */
	announced = pdu->hdr.hlength * WORD + iser_wire_data_length(pdu);
	received = msg->length - ISER_HEAD_SIZE;
	if (received < announced)
		return "a PDU is shorter than its header says";
	if (received - announced > (-announced & (WORD - 1)))
		return "a PDU is longer than its header says";
	return NULL;
}

/* Each has a length, a type and a reserved byte, and is padded to a word. */
static noinline const char *decode_more_headers(const u8 *at, u32 left, u8 *cdb)
{
	while (left) {
		u32 length = at[0] << 8 | at[1];
		u32 size = (length + 3 + WORD - 1) & ~(WORD - 1);

		if (!length || size > left)
			return "a command's additional headers do not add up";
		if (at[2] == ISCSI_AHSTYPE_CDB) {
			u32 room = ISER_CDB_SIZE - ISCSI_CDB_SIZE;

			memcpy(cdb + ISCSI_CDB_SIZE, at + WORD,
			       length - 1 < room ? length - 1 : room);
		}
		at += size;
		left -= size;
	}
	return NULL;
}

static void set_extent(struct iser_wire_buffer *buf, __be64 addr, __be32 key)
{
	buf->keyed = true;
	buf->extent.addr = be64_to_cpu(addr);
	buf->extent.key = be32_to_cpu(key);
	buf->extent.length = buf->length - buf->unsolicited;
}

static const char *decode_write(const struct iser_pdu *pdu,
				const struct iser_wire_terms *terms,
				struct iser_wire_buffer *buf)
{
	u32 burst = buf->length < terms->first_burst ? buf->length :
						       terms->first_burst;

	if (buf->carried && !terms->immediate_data)
		return "a command has immediate data, which was not agreed";
	if (buf->carried > burst)
		return "a command has more immediate data than it may";

	buf->unsolicited = buf->carried;
	if (!(pdu->command.flags & ISCSI_FLAG_CMD_FINAL)) {
		if (!terms->data_out || buf->carried == burst)
			return "a command announces Data-Out that it may not send";
		/* An initiator that sends any has to send the whole burst. */
		buf->unsolicited = burst;
	}

	if (buf->unsolicited == buf->length)
		return NULL;
	if (!(pdu->ctrl.flags & ISER_WSV))
		return "a write has no key for its data";
	/* The address is that of the first byte that is not sent unasked. */
	set_extent(buf, pdu->ctrl.write_va, pdu->ctrl.write_stag);
	return NULL;
}

const char *iser_wire_decode_command(const struct strait_message *msg,
				     const struct iser_wire_terms *terms,
				     u8 *cdb, struct iser_wire_buffer *buf)
{
	const struct iser_pdu *pdu = iser_pdu_of(msg);
	u8 ways = pdu->command.flags &
		  (ISCSI_FLAG_CMD_READ | ISCSI_FLAG_CMD_WRITE);

	buf->length = be32_to_cpu(pdu->command.data_length);
	buf->offset = pdu->command.hlength * WORD;
	buf->carried = iser_wire_data_length(pdu);
	buf->unsolicited = 0;
	buf->keyed = false;

	memcpy(cdb, pdu->command.cdb, ISCSI_CDB_SIZE);
	memset(cdb + ISCSI_CDB_SIZE, 0, ISER_CDB_SIZE - ISCSI_CDB_SIZE);
	if (buf->offset) {
		const char *fault =
			decode_more_headers(msg->tail, buf->offset, cdb);

		if (fault)
			return fault;
	}

	if (buf->length && ways == ISCSI_FLAG_CMD_WRITE) {
		buf->direction = ISER_WIRE_WRITE;
		return decode_write(pdu, terms, buf);
	}
	if (buf->length && (ways & ISCSI_FLAG_CMD_WRITE)) {
		buf->direction = ISER_WIRE_BOTH_WAYS;
		return NULL;
	}

	if (buf->carried || !(pdu->command.flags & ISCSI_FLAG_CMD_FINAL))
		return "a command has data but writes nothing";
	buf->direction = buf->length ? ISER_WIRE_READ : ISER_WIRE_NO_DATA;
	if (!buf->length)
		return NULL;
	if (!ways)
		return "a command has a length but no direction";
	if (!(pdu->ctrl.flags & ISER_RSV))
		return "a read has no key for its data";
	set_extent(buf, pdu->ctrl.read_va, pdu->ctrl.read_stag);
	return NULL;
}

bool iser_wire_is_hello(const struct strait_message *msg)
{
	return msg->length && (msg->head[0] & CTRL_OPCODE_MASK) == ISER_HELLO;
}

const char *iser_wire_decode_hello(const struct strait_message *msg,
				   struct iser_wire_hello *hello)
{
	const struct iser_hello *sent = (const struct iser_hello *)msg->head;

	if (msg->length != sizeof(*sent) && msg->length != SHORT_HELLO_SIZE)
		return "a Hello has the wrong length";
	hello->min_version = sent->versions & 0xf;
	hello->max_version = sent->versions >> 4;
	hello->ird = be16_to_cpu(sent->read_depth);
	return NULL;
}

/* There is no way but RDMA READ to ask for a write's data. */
bool iser_wire_hello_is_acceptable(const struct iser_wire_hello *hello)
{
	return hello->min_version <= ISER_WIRE_VERSION &&
	       hello->max_version >= ISER_WIRE_VERSION && hello->ird;
}

u32 iser_wire_encode_hello_reply(void *buffer,
				 const struct iser_wire_hello *hello,
				 u16 read_depth)
{
	struct iser_hello *reply = buffer;

	memset(reply, 0, sizeof(*reply));
	reply->flags = ISER_HELLORPLY;
	if (!iser_wire_hello_is_acceptable(hello))
		reply->flags |= HELLO_REJECTED;
	reply->versions = ISER_WIRE_VERSION << 4 | ISER_WIRE_VERSION;
	reply->read_depth =
		cpu_to_be16(hello->ird < read_depth ? hello->ird : read_depth);
	return sizeof(*reply);
}

static bool has_key(const char *pair, u32 length, const char *key)
{
	return length >= strlen(key) && !memcmp(pair, key, strlen(key));
}

void iser_wire_find_key(const char *text, u32 length, const char *key,
			char *value, u32 size)
{
	u32 key_length = strlen(key), at, pair, copied;

	value[0] = '\0';
	for (at = 0; at < length; at += pair + 1) {
		pair = strnlen(text + at, length - at);
		if (!has_key(text + at, pair, key))
			continue;

		/* The last one counts, as it does for LIO. */
		copied = pair - key_length < size ? pair - key_length : size - 1;
		memcpy(value, text + at + key_length, copied);
		value[copied] = '\0';
	}
}

/* Return: more than any base if @c is no digit. */
static u32 digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	if (c >= 'a' && c <= 'f')
		return c - 'a' + 10;
	if (c >= 'A' && c <= 'F')
		return c - 'A' + 10;
	return ~0U;
}

/* LIO reads it with simple_strtoul(), which takes any of C's bases, and a suffix. */
static bool exceeds(const char *value, u32 length, u32 limit)
{
	u32 base = 10, at = 0;
	u64 number = 0;

	if (length > 1 && value[0] == '0') {
		base = value[1] == 'x' || value[1] == 'X' ? 16 : 8;
		at = base == 16 ? 2 : 1;
	}
	for (; at < length && digit_value(value[at]) < base; at++) {
		number = number * base + digit_value(value[at]);
		if (number > limit)
			return true;
	}
	return false;
}

/* Return: how many digits it has written. No NUL follows them. */
static u32 put_decimal(char *to, u32 number)
{
	u32 digits = 1, i;

	for (i = number; i >= 10; i /= 10)
		digits++;
	for (i = digits; i--; number /= 10)
		to[i] = '0' + number % 10;
	return digits;
}

/* Takes @count bytes out of @text from @at on. Return: its new length. */
static u32 cut(char *text, u32 length, u32 at, u32 count)
{
	length -= count;
	memmove(text + at, text + at + count, length - at);
	memset(text + length, 0, count);
	return length;
}

u32 iser_wire_lower_key(char *text, u32 length, const char *key, u32 limit)
{
	u32 key_length = strlen(key), at, pair, kept;

	for (at = 0; at < length; at += pair + 1) {
		pair = strnlen(text + at, length - at);
		if (!has_key(text + at, pair, key) ||
		    !exceeds(text + at + key_length, pair - key_length, limit))
			continue;

		/* It fits: below 2^32, "0x" makes up for all that hex saves. */
		kept = key_length + put_decimal(text + at + key_length, limit);
		length = cut(text, length, at + kept, pair - kept);
		pair = kept;
	}
	return length;
}

u32 iser_wire_remove_key(char *text, u32 length, const char *key)
{
	u32 at = 0, pair;

	while (at < length) {
		/* With its NUL, which the last one may lack. */
		pair = strnlen(text + at, length - at - 1) + 1;
		if (has_key(text + at, pair, key))
			length = cut(text, length, at, pair);
		else
			at += pair;
	}
	return length;
}

static void end_data(struct iser_pdu *pdu, u32 length)
{
	put_unaligned_be32(length, &pdu->hdr.hlength);
	memset((u8 *)(pdu + 1) + length, 0, -length & (WORD - 1));
}

void iser_wire_add_data(struct iser_pdu *pdu, const void *data, u32 length)
{
	memcpy(pdu + 1, data, length);
	end_data(pdu, length);
}

void iser_wire_add_sense(struct iser_pdu *pdu, const u8 *sense, u32 length)
{
	u8 *data = (u8 *)(pdu + 1);

	data[0] = length >> 8;
	data[1] = length;
	memcpy(data + SENSE_LENGTH_SIZE, sense, length);
	end_data(pdu, SENSE_LENGTH_SIZE + length);
}
