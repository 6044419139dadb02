/* SPDX-License-Identifier: GPL-2.0 */
/* Sessions and their channels, as a protocol sees them. */
#ifndef STRAIT_CHANNEL_H
#define STRAIT_CHANNEL_H

#include <linux/compiler.h>
#include <strait/listener.h>
#include <strait/request.h>

struct se_session;
struct strait_channel;
struct strait_session;

/**
 * struct strait_protocol - what the core asks of a protocol
 * @name: for the log and sysfs
 * @pings: it finds out by itself whether an idle initiator is alive
 * @receive: decode a message; see request.h. In the poller.
 * @table_fetched: as @receive, after strait_request_fetch_table(). The table
 *	is valid during the call only.
 * @reply: encode a request's outcome and return its length, or 0 to send
 *	nothing. Called once for every request while the channel is open, in
 *	the order of the wire and in the poller. The request's receive is
 *	available to the initiator again by the time that the reply arrives.
 * @prompted: as @receive, after strait_channel_prompt(), with no message.
 * @closing: no more requests will come, and held ones should be released. In
 *	the poller. Optional.
 * @closed: the channel is gone. May sleep.
 */
struct strait_protocol {
	const char *name;
	bool pings;
	void (*receive)(struct strait_request *req);
	void (*table_fetched)(struct strait_request *req,
			      const struct strait_message *table);
	u32 (*reply)(struct strait_request *req, void *buffer);
	void (*prompted)(struct strait_request *req);
	void (*closing)(void *conn);
	void (*closed)(void *conn);
};

/**
 * struct strait_session_params - who talks to whom
 * @se_sess: LIO's session; outlives every channel
 * @initiator: the initiator port's name
 * @target: the target port's name
 *
 * A command waits until closed channels with the same two names have nothing
 * left under way to its LUN, so a write from before a reconnect cannot land on
 * top of a later one.
 */
struct strait_session_params {
	struct se_session *se_sess;
	const char *initiator;
	const char *target;
};

/**
 * struct strait_capacity - what an initiator may send on a channel
 * @depth: how many messages it may have unanswered
 * @data_messages: receives to add for strait_request_data_out(). Writes that have
 *	to wait keep no more than these, and are refused beyond them.
 * @data_seconds: how long writes may hold buffers with no such message coming
 * @message_size: the longest message
 * @protection: data may have T10-PI; see strait_link_offers_protection()
 */
struct strait_capacity {
	u32 depth;
	u32 data_messages;
	u32 data_seconds;
	u32 message_size;
	bool protection;
};

/**
 * struct strait_channel_params - the shape of a channel
 * @conn: the protocol's own, passed back in every request
 * @offer: a connect request whose handler is still running
 * @capacity: at once, or with @login_size the most that it can grow to
 * @login_size: if not 0, the channel takes one message of this size at a time
 *	until strait_channel_grow(). That serves a login, and costs little.
 * @shared_receives: if not 0, messages land in one queue for the whole adapter.
 *	The first such channel gives it this many receives of @shared_size. A
 *	message is then valid only during &strait_protocol.receive.
 * @shared_size: no less than any such channel's longest message
 * @head_size: see &struct strait_message
 * @reply_size: the longest reply
 * @inline_size: the usual reply, which is worth sending inline
 * @max_send_wr: an upper limit for the send queue
 */
struct strait_channel_params {
	void *conn;
	const struct strait_offer *offer;
	struct strait_capacity capacity;
	u32 login_size;
	u32 shared_receives;
	u32 shared_size;
	u32 head_size;
	u32 reply_size;
	u32 inline_size;
	u32 max_send_wr;
};

/*
 * These may sleep. A session must be opened before it gets a SCSI command, and
 * is destroyed after its last channel has closed.
 */
struct strait_session *
strait_session_create(const struct strait_protocol *protocol);
int strait_session_open(struct strait_session *session,
			const struct strait_session_params *params);
void strait_session_destroy(struct strait_session *session);
void strait_count_refused_login(void);

/*
 * Makes a queue pair with its receives posted. On success the channel owns the
 * link, must be accepted, and lasts until &strait_protocol.closed. All channels
 * of a session are on one adapter. May sleep.
 */
struct strait_channel *
strait_channel_create(struct strait_session *session,
		      const struct strait_channel_params *params);

/* Answers the connect request, from its handler. A failure closes the channel. */
void strait_channel_accept(struct strait_channel *ch,
			   const struct strait_offer *offer,
			   const void *private_data, u8 length);

/*
 * Gives a channel with a login receive its capacity, once its session is open.
 * @held is the last message in that receive. After an error the channel is fit
 * only for closing. May sleep.
 */
int strait_channel_grow(struct strait_request *held,
			const struct strait_capacity *capacity);

/* Asks for a call of &strait_protocol.prompted. Any context. */
void strait_channel_prompt(struct strait_channel *ch);

/* Starts the teardown and returns at once. Any context, any number of times. */
void strait_channel_close(struct strait_channel *ch);

/* As strait_channel_close(), with a log line unless it is closing already. */
__printf(2, 3) void strait_channel_fail(struct strait_channel *ch,
					const char *fmt, ...);

/* For unloading: waits until calls to &strait_protocol.closed have returned. */
void strait_channels_sync(void);

#endif /* STRAIT_CHANNEL_H */
