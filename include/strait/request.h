/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One request from an initiator, as a protocol sees it.
 *
 * The core passes a request to &strait_protocol.receive, which decodes the
 * message and gives the request back through exactly one of the calls below
 * that say "takes the request". When it has ended, &strait_protocol.reply
 * encodes its outcome. All of this happens in the channel's poller.
 */
#ifndef STRAIT_REQUEST_H
#define STRAIT_REQUEST_H

#include <linux/dma-direction.h>
#include <linux/sizes.h>
#include <strait/message.h>

#define STRAIT_MAX_CDB 32
#define STRAIT_MAX_SENSE 96
/* As many as ib_srp lists by default. */
#define STRAIT_INLINE_EXTENTS 12
/* The largest descriptor table that strait_request_fetch_table() takes. */
#define STRAIT_MAX_TABLE SZ_32K

/**
 * enum strait_outcome - how a request ended
 * @STRAIT_OUTCOME_SILENT: aborted or discarded; the initiator is owed no answer
 * @STRAIT_OUTCOME_STATUS: a command with a SCSI status
 * @STRAIT_OUTCOME_TMF: a task-management function with a response
 * @STRAIT_OUTCOME_OWN: the protocol has dealt with it, and knows the answer
 */
enum strait_outcome {
	STRAIT_OUTCOME_SILENT,
	STRAIT_OUTCOME_STATUS,
	STRAIT_OUTCOME_TMF,
	STRAIT_OUTCOME_OWN,
};

/**
 * enum strait_rejection - why a well-formed command cannot be started
 * @STRAIT_REJECT_BUSY: out of memory for now
 * @STRAIT_REJECT_QUEUE_FULL: too much is waiting ahead of it
 * @STRAIT_REJECT_CDB: a CDB that is too long
 * @STRAIT_REJECT_BUFFER: a buffer that is too large, or bidirectional
 */
enum strait_rejection {
	STRAIT_REJECT_BUSY,
	STRAIT_REJECT_QUEUE_FULL,
	STRAIT_REJECT_CDB,
	STRAIT_REJECT_BUFFER,
};

/**
 * struct strait_request - a command or a task-management function
 * @conn: the protocol's connection; set by the core
 * @message: valid until the reply, unless receives are shared; set by the core
 * @note: for the protocol, from @message to the reply
 * @tag: the initiator's name for the request
 * @lun: as the initiator numbers it
 * @cdb: padded with zeroes
 * @dir: in LIO's sense, so a write is %DMA_TO_DEVICE
 * @task_attr: one of LIO's TCM_*_TAG
 * @length: of the initiator's buffer; the extents add up to it
 * @immediate: the data of this write is the message's tail, and has no extents
 * @extents: room for the first few; strait_request_extents() gives more
 * @outcome: says which of the following are valid; set by the core
 * @status: a SAM status, or for task management one of LIO's TMR_* responses
 * @overflow: @residual is what did not fit, rather than what was left over
 * @residual: bytes
 * @sense_length: bytes in @sense
 * @sense: sense data
 * @invalidate: the reply invalidates the first extent's key; set by the protocol
 * @last: with %STRAIT_OUTCOME_OWN, the channel closes once the reply has gone
 */
struct strait_request {
	void *conn;
	struct strait_message message;
	u32 note;

	u64 tag;
	u64 lun;
	u8 cdb[STRAIT_MAX_CDB];
	enum dma_data_direction dir;
	int task_attr;
	u32 length;
	bool immediate;
	struct strait_extent extents[STRAIT_INLINE_EXTENTS];

	enum strait_outcome outcome;
	u8 status;
	bool overflow;
	u32 residual;
	u32 sense_length;
	u8 sense[STRAIT_MAX_SENSE];

	bool invalidate;
	bool last;
};

/* Room for @count extents, for the caller to fill; NULL if memory is short. */
struct strait_extent *strait_request_extents(struct strait_request *req,
					     u32 count);

/* Takes the request, and runs it as a SCSI command. */
void strait_request_submit(struct strait_request *req);

/*
 * The same on a channel with &strait_capacity.protection, for a command with one
 * extent. If its CDB asks for T10-PI, @length counts the tuples too.
 */
void strait_request_submit_protected(struct strait_request *req);

/*
 * Takes a write whose first @total bytes come unasked: @carried of them at
 * @offset in its own message's tail, and the others by strait_request_data_out().
 * Its extents are for the bytes from @total on.
 */
void strait_request_submit_unsolicited(struct strait_request *req, u32 offset,
				       u32 carried, u32 total);

/*
 * Takes a request whose message's tail starts with @length bytes for the write
 * with its tag, at @position in that write. It gets no reply, and is dropped if
 * the write has ended. Returns false, and does not take the request, unless
 * these are the bytes that the write needs next.
 */
bool strait_request_data_out(struct strait_request *req, u32 position,
			     u32 length);

/*
 * Takes the request, which is complete but for its extents, reads @table from
 * the initiator, and passes both to &strait_protocol.table_fetched.
 */
void strait_request_fetch_table(struct strait_request *req,
				const struct strait_extent *table);

/*
 * Takes the request, and runs it as task management: @function is one of LIO's
 * TMR_* functions, and @task_tag names the victim of an ABORT TASK. It ends
 * only after every command that it covers has ended, on every channel.
 */
void strait_request_manage(struct strait_request *req, u8 function,
			   u64 task_tag);

/* Takes the request, and answers it without running it. */
void strait_request_reject(struct strait_request *req,
			   enum strait_rejection why);

/* Takes a request whose message is bad, and closes its channel with a log line. */
void strait_request_fail(struct strait_request *req, const char *fault);

/* Takes the request, and ends it silently. */
void strait_request_discard(struct strait_request *req);

/* Takes the request, and has it replied to ahead of any queued data. */
void strait_request_answer(struct strait_request *req);

/*
 * Takes the request, and leaves it to the protocol, in any context, until
 * strait_request_release() does as strait_request_answer(). The channel lasts
 * until then, even if it is closed.
 */
void strait_request_hold(struct strait_request *req);
void strait_request_release(struct strait_request *req);

/*
 * Gives a held request a zeroed reply buffer of @size bytes, to fill in ahead of
 * &strait_protocol.reply. Once for a request. May sleep, and return NULL.
 */
void *strait_request_long_reply(struct strait_request *req, u32 size);

#endif /* STRAIT_REQUEST_H */
