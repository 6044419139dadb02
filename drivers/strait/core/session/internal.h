/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of the session layer share: above all, commands and nexuses. */
#ifndef STRAIT_SESSION_INTERNAL_H
#define STRAIT_SESSION_INTERNAL_H

#include "session.h"

extern spinlock_t strait_sessions_lock;
extern const struct strait_session_dirs *strait_session_dirs;

/* Events of a channel's wake-up. With any, or with none, it gets a turn. */
enum strait_event {
	STRAIT_EVENT_BARRIER = BIT(1), /* it has new barriers */
	STRAIT_EVENT_CLOSE = BIT(2),
	STRAIT_EVENT_DRAINED = BIT(3),
	STRAIT_EVENT_GROWN = BIT(4), /* its login has made receives to publish */
	STRAIT_EVENT_PROMPT = BIT(5),
	STRAIT_EVENT_PROBE = BIT(6), /* the initiator may be gone */
	STRAIT_EVENT_RECALL = BIT(7), /* the pool wants idle chunks back */
	STRAIT_EVENT_IDLE = BIT(8), /* it needs no more than a few commands */
	STRAIT_EVENT_RESIZED =
		BIT(9), /* its commands have been allocated or freed */
};

/* Enough for a login or for path checks, and for replies that are being sent. */
#define STRAIT_IDLE_CMDS 8
/* So many messages between two looks of watch.c make a channel busy. */
#define STRAIT_BUSY_MESSAGES 32

enum strait_stage {
	STRAIT_STAGE_FREE,
	STRAIT_STAGE_WAITING, /* for its turn, or for a buffer */
	STRAIT_STAGE_FETCHING, /* its data or a table; see also protection.c */
	STRAIT_STAGE_RUNNING, /* in the worker, LIO, a disk or the protocol */
	STRAIT_STAGE_REPLYING,
};

enum strait_kind {
	STRAIT_KIND_OTHER, /* a message that the protocol dealt with */
	STRAIT_KIND_SCSI,
	STRAIT_KIND_TMF,
};

enum strait_opcode_kind {
	STRAIT_OPCODE_OTHER,
	STRAIT_OPCODE_TRANSFER,
	STRAIT_OPCODE_QUERY,
};

/* The first part of a write, which comes in messages; see data_out.c. */
struct strait_data_out {
	u32 total; /* 0 once it is all in the buffer, and for other commands */
	u32 offset; /* of the first bytes, in the command's own message */
	u32 carried; /* how many they are */
	u32 arrived;
	u32 copied;
	struct list_head messages; /* receives that came before the buffer */
	struct list_head link; /* in the channel's writes */
};

/* A task-management function that is RUNNING; see barrier.c. */
struct strait_tmf {
	struct strait_barrier *barriers; /* one for each channel of its session */
	atomic_t pending; /* its barriers that stand, and LIO */
	bool found_task; /* any channel's poller may set it */
};

/* A command's place in its limits; see throttle.c. */
struct strait_booking {
	u64 serial; /* of the command that it was made for */
	u64 version; /* of its limits */
	u64 start; /* by ktime_get_ns(), or 0 for at once */
};

/* One request of a channel, from its message until its reply has been sent. */
struct strait_cmd {
	/* The parts of the layers below. */
	struct strait_task task;
	struct strait_io io;
	struct strait_transfer transfer;

	struct strait_channel *ch; /* constant */
	struct strait_node node; /* while it is FREE or WAITING */
	struct strait_receive *receive; /* if it still has its message */
	u64 serial;
	enum strait_stage stage;
	enum strait_kind kind;
	u32 table_length; /* nonzero until the descriptor table is in */
	unsigned long started; /* in jiffies, when it began RUNNING */
	struct strait_data_out data_out;
	struct strait_tmf tmf;
	struct strait_booking booking;
	u64 received_ns; /* by ktime_get_ns(), as of its poller's round */

	struct strait_buffer page; /* for data that fits */
	struct strait_buffer short_reply; /* set aside, while the reply is long */
};

/* See hold.c. */
struct strait_nexus_hold {
	bool busy; /* its closing channel holds the LUN; under strait_sessions_lock */
	bool held; /* another channel does, as of @generation */
	u64 generation;
};

/* What throttle.c has last looked up. Follow @of only while @generation lasts. */
struct strait_nexus_limits {
	struct strait_limit *of[STRAIT_NR_LIMIT_KINDS];
	u64 generation;
	unsigned long next_lookup;
};

/* A channel's use of one LUN, for queries or for all else; see nexus.c. */
struct strait_nexus {
	u64 lun;
	bool for_queries;
	bool listed; /* in its channel's start queue, by @node */
	struct strait_node node;
	struct strait_queue waiting;
	u32 nr_fetching;
	u32 nr_ordered_fetching;
	struct strait_lun_stats *stats; /* never NULL */

	/* The parts of the layers below. */
	struct strait_lio_queue lio;
	struct strait_cache cache;

	u32 nr_attached; /* commands, free ones too */
	struct hlist_node link; /* in its channel's set */
	struct strait_nexus_hold hold;
	struct strait_nexus_limits limits;
};

/* An initiator port and a target port; see reconnect.c. */
struct strait_port_pair {
	/* Constant. @protocol may have been unloaded, and is only compared. */
	const struct strait_protocol *protocol;
	char *initiator;
	char *target;

	/* Under strait_sessions_lock. */
	struct list_head link;
	struct list_head sessions;
	struct sockaddr_storage host; /* where it has last logged in from */
	u32 most_channels; /* that have been open at once */
	struct list_head unused_link; /* while it has no session */
	unsigned long expires;
};

#define strait_for_each_nexus(nexus, ch) \
	for (nexus = (ch)->nexuses.all;  \
	     nexus != (ch)->nexuses.all + (ch)->nexuses.count; nexus++)

/* barrier.c */
void strait_barriers_collect(struct strait_channel *ch);
void strait_barriers_cancel(struct strait_channel *ch);
void strait_barriers_review(struct strait_channel *ch);
void strait_tmf_put(struct strait_task *task);

/* channel.c */
void strait_channel_publish(struct strait_channel *ch);

/* cmd_memory.c */
size_t strait_cmds_memory(const struct strait_channel *ch, u32 count);
void strait_cmds_reserve(struct strait_channel *ch, u32 count);
int strait_cmds_alloc(struct strait_channel *ch, u32 count);
void strait_cmds_publish(struct strait_channel *ch);
void strait_cmds_withdraw(struct strait_channel *ch, u32 count);
void strait_cmds_free(struct strait_channel *ch, u32 count);
void strait_cmd_restore_reply(struct strait_cmd *cmd);

/* command.c */
void strait_cmds_start(struct strait_channel *ch);
void strait_cmd_fetch(struct strait_cmd *cmd, u32 offset, u32 bytes);
void strait_cmd_send_protected(struct strait_cmd *cmd);
void strait_cmd_fetched(struct strait_cmd *cmd);
struct strait_node *strait_cmds_fetched(struct strait_node *transfers);
void strait_cmds_drop_cancelled(struct strait_channel *ch);

/* data_out.c */
void strait_data_out_init(struct strait_channel *ch);
void strait_data_out_start(struct strait_cmd *cmd);
void strait_data_out_forget(struct strait_cmd *cmd);
void strait_data_out_refuse_excess(struct strait_channel *ch);
void strait_data_out_drop_cancelled(struct strait_channel *ch);

/* hold.c */
void strait_holds_changed(struct strait_port_pair *ports);
void strait_hold_all(struct strait_channel *ch);
void strait_hold_review(struct strait_channel *ch);
bool strait_nexus_is_held(struct strait_channel *ch, struct strait_nexus *nexus);

/* intake.c */
void strait_intake_received(struct strait_qp *qp,
			    struct strait_receive *receive);
void strait_intake_resume(struct strait_channel *ch);
void strait_intake_prompt(struct strait_channel *ch);
void strait_intake_drop_backlog(struct strait_channel *ch);

/* luns.c */
int strait_lun_attach(struct strait_channel *ch, struct strait_nexus *nexus);
void strait_lun_count(const struct strait_cmd *cmd);
bool strait_lun_reports_new_size(struct strait_cmd *cmd);
void strait_luns_leave(struct strait_channel *ch);
void strait_luns_free(struct strait_session *session);

/* nexus.c */
extern const u8 strait_opcode_kinds[256];
size_t strait_nexuses_memory(u32 nr_cmds);
int strait_nexuses_alloc(struct strait_channel *ch, u32 nr_cmds);
void strait_nexus_detach(struct strait_cmd *cmd);
struct strait_nexus *strait_nexus_attach(struct strait_cmd *cmd, bool as_query);
struct strait_nexus *strait_nexus_choose(struct strait_cmd *cmd);
bool strait_nexus_follows_query(const struct strait_cmd *cmd);
void strait_nexus_reject(struct strait_nexus *nexus, struct strait_node **at,
			 enum strait_rejection why);
struct strait_buffer *strait_nexus_ask_pool(struct strait_channel *ch,
					    struct strait_nexus *nexus,
					    u32 bytes, bool fetched);
void strait_nexuses_trim(struct strait_channel *ch);
void strait_nexuses_stop(struct strait_channel *ch);
void strait_nexuses_free(struct strait_channel *ch);

/* protection.c */
bool strait_protection_moved(struct strait_cmd *cmd);

/* reconnect.c */
int strait_port_pair_join(struct strait_session *session);
void strait_port_pair_leave(struct strait_session *session);
void strait_port_pair_note_channel(const struct strait_channel *ch);
bool strait_is_reconnect(const struct strait_channel *ch);

/* reply.c */
u32 strait_reply_encode(struct strait_qp *qp, struct strait_transfer *transfer);
bool strait_reply_withdraw(struct strait_cmd *cmd);
void strait_transfers_done(struct strait_qp *qp, struct strait_node *transfers);
void strait_cmd_free(struct strait_cmd *cmd);

/* resize.c */
void strait_resize_init(struct strait_channel *ch);
void strait_resize_review(struct strait_channel *ch);
void strait_resize_finish(struct strait_channel *ch);

/* run.c */
void strait_cmds_run(struct strait_channel *ch, struct strait_node *node);
void strait_cmds_take_back(struct llist_head *list);
void strait_cmds_poll_disks(struct strait_channel *ch);
void strait_cmd_complete(struct strait_cmd *cmd);

/* session.c */
void strait_session_add_channel(struct strait_channel *ch);
void strait_session_remove_channel(struct strait_channel *ch);
void strait_session_probe(struct strait_session *session);
const char *strait_session_initiator(struct strait_session *session);

/* state.c */
bool strait_channel_set_state(struct strait_channel *ch,
			      enum strait_channel_state to);
void strait_channel_broken(struct strait_qp *qp, struct va_format *cause);

/* throttle.c */
void strait_throttle_init(struct strait_channel *ch);
bool strait_throttle_delays(struct strait_channel *ch,
			    struct strait_nexus *nexus);

/* watch.c */
void strait_watch_init(struct strait_channel *ch);
void strait_watch_start(struct strait_channel *ch);

static inline struct strait_channel *channel_of(struct strait_qp *qp)
{
	return container_of(qp, struct strait_channel, qp);
}

static inline struct strait_cmd *to_cmd(struct strait_request *req)
{
	return container_of(req, struct strait_cmd, task.req);
}

static inline struct strait_cmd *transferring_cmd(struct strait_node *node)
{
	return container_of(node, struct strait_cmd, transfer.node);
}

static inline struct strait_cmd *waiting_cmd(struct strait_node *node)
{
	return container_of(node, struct strait_cmd, node);
}

/* For a command that has been submitted, or that manages tasks. */
static inline struct strait_nexus *nexus_of(const struct strait_cmd *cmd)
{
	return container_of(cmd->task.queue, struct strait_nexus, lio);
}

/* Has the poller give the channel a turn soon. @events may be 0. Any context. */
static inline void strait_channel_kick(struct strait_channel *ch, int events)
{
	strait_wakeup_raise(&ch->wakeup, events);
}

/* Gives the channel a turn before this round ends. In the poller. */
static inline void strait_channel_mark_due(struct strait_channel *ch)
{
	if (ch->due)
		return;
	ch->due = true;
	strait_queue_append(&ch->wakeup.poller->due, &ch->due_node);
}

/* A command that has not started will not, and ends silently. */
static inline void strait_cmd_cancel(struct strait_cmd *cmd)
{
	WRITE_ONCE(cmd->task.cancelled, true);
}

static inline void strait_cmd_release_data(struct strait_cmd *cmd)
{
	if (cmd->task.pooled)
		strait_cache_put(&nexus_of(cmd)->cache, cmd->task.data);
	cmd->task.pooled = false;
	cmd->task.data = NULL;
}

/* A session or channel whose login did not get far enough has no folder. */
static inline void strait_remove_dir(struct kobject *kobj)
{
	if (kobj->state_in_sysfs)
		kobject_del(kobj);
}

#endif /* STRAIT_SESSION_INTERNAL_H */
