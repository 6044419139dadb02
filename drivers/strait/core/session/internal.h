/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of the session layer share: above all, the command. */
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
	STRAIT_EVENT_GROWN = BIT(4), /* it has commands and receives to publish */
	STRAIT_EVENT_PROMPT = BIT(5),
	STRAIT_EVENT_PROBE = BIT(6), /* the initiator may be gone */
};

enum strait_stage {
	STRAIT_STAGE_FREE,
	STRAIT_STAGE_WAITING, /* for its turn, or for a buffer */
	STRAIT_STAGE_FETCHING, /* its data, or a descriptor table */
	STRAIT_STAGE_RUNNING, /* in the worker, LIO, a disk or the protocol */
	STRAIT_STAGE_REPLYING,
};

enum strait_kind {
	STRAIT_KIND_OTHER, /* a message that the protocol dealt with */
	STRAIT_KIND_SCSI,
	STRAIT_KIND_TMF,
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
	struct strait_data_out data_out;
	struct strait_tmf tmf;
	u64 received_ns; /* see timing.c */

	struct strait_buffer page; /* for data that fits */
	struct strait_buffer short_reply; /* set aside, while the reply is long */
};

/* barrier.c */
void strait_barriers_collect(struct strait_channel *ch);
void strait_barriers_cancel(struct strait_channel *ch);
void strait_barriers_review(struct strait_channel *ch);
void strait_tmf_put(struct strait_task *task);

/* channel.c */
void strait_channel_publish(struct strait_channel *ch);

/* cmd_memory.c */
size_t strait_cmds_memory(const struct strait_channel *ch, u32 count);
int strait_cmds_alloc(struct strait_channel *ch, u32 count);
void strait_cmds_publish(struct strait_channel *ch);
void strait_cmds_free(struct strait_channel *ch);
void strait_cmd_restore_reply(struct strait_cmd *cmd);

/* command.c */
void strait_cmds_start(struct strait_channel *ch);
void strait_cmd_fetch(struct strait_cmd *cmd, u32 offset, u32 bytes);
void strait_cmd_fetched(struct strait_cmd *cmd);
void strait_cmds_take_back(struct llist_head *list);
void strait_cmds_poll_disks(struct strait_channel *ch);
void strait_cmds_drop_cancelled(struct strait_channel *ch);

/* data_out.c */
void strait_data_out_init(struct strait_channel *ch);
void strait_data_out_start(struct strait_cmd *cmd);
void strait_data_out_forget(struct strait_cmd *cmd);
void strait_data_out_drop_cancelled(struct strait_channel *ch);

/* intake.c */
void strait_intake_received(struct strait_qp *qp,
			    struct strait_receive *receive);
void strait_intake_resume(struct strait_channel *ch);
void strait_intake_prompt(struct strait_channel *ch);
void strait_intake_drop_backlog(struct strait_channel *ch);

/* reply.c */
u32 strait_reply_encode(struct strait_qp *qp, struct strait_transfer *transfer);
bool strait_reply_withdraw(struct strait_cmd *cmd);
void strait_transfers_done(struct strait_qp *qp, struct strait_node *transfers);
void strait_cmd_free(struct strait_cmd *cmd);

/* session.c */
void strait_session_add_channel(struct strait_channel *ch);
void strait_session_remove_channel(struct strait_channel *ch);
void strait_session_set_busy_luns(struct strait_channel *ch, u64 luns);
void strait_session_probe(struct strait_session *session);
const char *strait_session_initiator(struct strait_session *session);

/* state.c */
bool strait_channel_set_state(struct strait_channel *ch,
			      enum strait_channel_state to);
void strait_channel_broken(struct strait_qp *qp, struct va_format *cause);

static inline struct strait_channel *channel_of(struct strait_qp *qp)
{
	return container_of(qp, struct strait_channel, qp);
}

static inline struct strait_cmd *to_cmd(struct strait_request *req)
{
	return container_of(req, struct strait_cmd, task.req);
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
		strait_cache_put(&cmd->ch->cache, cmd->task.data);
	cmd->task.pooled = false;
	cmd->task.data = NULL;
}

/* LUNs that share a bit wait for each other needlessly, and no worse. */
static inline u64 strait_lun_bit(u64 lun)
{
	return BIT_ULL(lun % BITS_PER_LONG_LONG);
}

/* A session or channel whose login did not get far enough has no folder. */
static inline void strait_remove_dir(struct kobject *kobj)
{
	if (kobj->state_in_sysfs)
		kobject_del(kobj);
}

#endif /* STRAIT_SESSION_INTERNAL_H */
