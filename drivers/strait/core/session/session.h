/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The session layer: sessions, their channels and nexuses, and a command's way
 * from its message to its reply. It is what the protocols call, through
 * include/strait/, and it joins the layers below by embedding their parts.
 *
 * Unless a comment says otherwise, all that a channel has belongs to the
 * channel's poller and needs no lock. Other contexts get the poller's attention
 * by raising the channel's wake-up, or by handing a command back. A channel's
 * state, and what the channels of a session share, are under
 * strait_sessions_lock.
 */
#ifndef STRAIT_SESSION_H
#define STRAIT_SESSION_H

#include <linux/hashtable.h>
#include <linux/hrtimer.h>
#include <linux/kobject.h>
#include <linux/proc_fs.h>
#include <strait/channel.h>

#include "../base/base.h"
#include "../express/express.h"
#include "../lio/lio.h"
#include "../poller/poller.h"
#include "../rdma/rdma.h"
#include "limits.h"
#include "luns.h"

struct strait_cmd;
struct strait_nexus;
struct strait_port_pair;

/* An initiator port at a target port. */
struct strait_session {
	/* Constant; the names and @se_sess from when it is opened. */
	const struct strait_protocol *protocol;
	struct se_session *se_sess;
	u64 id; /* never reused, and never 0 */
	char *initiator;
	char *target;
	char *acl;

	atomic_t next_channel;
	struct xarray luns; /* by the initiator's numbers; see luns.c */
	struct proc_dir_entry *luns_file;

	/* Under strait_sessions_lock. */
	struct strait_port_pair *ports; /* from when it is opened */
	struct list_head link; /* in @ports */
	struct list_head channels;
	struct strait_stats closed_stats; /* of channels that are gone */
	u64 holds; /* 0, or a generation; see hold.c. Also read without the lock. */
	unsigned long next_report; /* of a stuck LUN, in jiffies */

	struct kobject kobj; /* owns this memory */
};

/* state.c describes these. Their numbers show in traces, so they stay. */
enum strait_channel_state {
	STRAIT_CHANNEL_OPEN,
	STRAIT_CHANNEL_DRAINING,
	STRAIT_CHANNEL_DRAINED,
	STRAIT_CHANNEL_CLOSING,
	STRAIT_CHANNEL_FINISHED,
};

/* The commands that a channel has; see cmd_memory.c and resize.c. */
struct strait_cmd_set {
	struct strait_node *free; /* the most recently used first */
	u32 nr_active;
	bool idle; /* watch.c reads it too */
	bool resizing;
	u32 size; /* how many it has while it is busy */
	u32 reply_size;

	/* The poller's up to @count. Those beyond are not in use. */
	struct strait_cmd **all;
	u32 count;
	u32 nr_allocated;
	u32 wanted; /* of @resize */
	u32 nr_reserved; /* allocated or not; see strait_cmds_reserve() */
	struct delayed_work resize;
};

/* Messages that have yet to get a command; see intake.c. */
struct strait_intake {
	struct list_head backlog; /* of receives */
	u64 next_serial; /* numbers messages as they arrive */
	bool prompt_due; /* the protocol wants a command for a message of its own */
};

/* The nexuses that a channel has; see nexus.c. */
struct strait_nexus_set {
	struct strait_nexus *all;
	u32 size;
	u32 count; /* that have been used */
	u32 last_reused;
	bool has_had_ordered; /* if not, no query needs to look for such a command */
	DECLARE_HASHTABLE(by_lun, 6);
};

/* Commands that have yet to run; see command.c. */
struct strait_start_queue {
	struct strait_queue nexuses; /* that commands wait in */
	u32 nr_arrived; /* since the last start */
	u32 worker_streak; /* commands in a row that have needed a worker */
	struct strait_worker *last_worker; /* that has been given some */
};

/* What a closing channel holds back; see hold.c. */
struct strait_hold {
	bool unexamined;
	u32 nr_busy; /* nexuses */
};

/* Gives the channel a turn when a limit allows more; see throttle.c. */
struct strait_throttle {
	struct hrtimer timer;
	u64 wakes_at; /* by ktime_get_ns() */
};

/* All of this is its work item's; see watch.c. */
struct strait_watch {
	struct delayed_work work;
	u64 serial; /* of the next message, when it last looked; the poller reads it */
	unsigned long last_heard; /* or probed */
	unsigned long last_busy; /* or seen with no need to shrink */
};

/* Writes whose unsolicited data is still coming; see data_out.c. */
struct strait_data_out_queue {
	struct list_head writes;
	u32 nr_with_buffer;
	u32 nr_kept; /* messages, by writes that have no buffer */
	u32 max_kept;
	u32 seconds;
	unsigned long deadline; /* for the next message, or 0; @timer reads it */
	struct delayed_work timer;
};

/* One connection of a session. */
struct strait_channel {
	/* Constant. */
	const struct strait_protocol *protocol;
	void *conn;
	struct strait_session *session;
	u32 index;
	size_t fixed_memory; /* in its nexuses and receives, from when it has them */

	/* Changed under strait_sessions_lock, and also read without it. */
	enum strait_channel_state state;

	bool due; /* for a turn in this round */
	struct strait_node due_node;
	struct strait_cmd_set cmds;
	struct strait_intake intake;
	struct strait_start_queue start;
	struct strait_nexus_set nexuses;
	struct strait_throttle throttle;
	struct strait_data_out_queue data_out;
	struct list_head barriers; /* see barrier.c */
	struct strait_stats stats;
	struct strait_lun_stats uncounted; /* for LUNs that have none of their own */

	/* The parts of the layers below. */
	struct strait_lane lane;
	struct strait_lio_channel lio;
	struct strait_qp qp;
	struct strait_pool_user pool_user;
	struct strait_wakeup wakeup;
	struct strait_placement placement;

	/* Under strait_sessions_lock. */
	struct list_head session_link;
	struct list_head new_barriers;
	struct strait_hold hold;

	struct strait_watch watch;
	struct work_struct drain_work;
	struct work_struct free_work;
	struct kobject kobj; /* owns this memory */
};

/**
 * struct strait_session_dirs - how sessions appear in sysfs
 * @parent: where the folder of each goes
 * @session: the files of a &struct strait_session
 * @channel: the files of a &struct strait_channel
 * @luns_parent: where the file with the LUNs of each goes
 * @luns: the lines of that, whose data is the session
 */
struct strait_session_dirs {
	struct kobject *parent;
	const struct attribute_group **session;
	const struct attribute_group **channel;
	struct proc_dir_entry *luns_parent;
	const struct seq_operations *luns;
};

struct strait_stuck_lun {
	u64 lun;
	unsigned long seconds; /* the age of its oldest command */
};

/* cmd_memory.c */
size_t strait_channel_memory(const struct strait_channel *ch);

/* reconnect.c */
void strait_port_pairs_exit(void);

/* round.c */
void strait_round(struct strait_poller *poller);

/* session.c */
void strait_sessions_init(const struct strait_session_dirs *dirs);
void strait_session_stats(struct strait_session *session,
			  struct strait_stats *sum);
void strait_session_end(struct strait_session *session);
extern atomic64_t strait_refused_logins;

/* timing.c; one at a time. */
int strait_timing_start(void);
void strait_timing_stop(void);

/* watch.c; any context. */
bool strait_channel_next_stuck(const struct strait_channel *ch,
			       struct strait_stuck_lun *stuck);

/* Any context. */
static inline bool strait_channel_is_open(const struct strait_channel *ch)
{
	return READ_ONCE(ch->state) == STRAIT_CHANNEL_OPEN;
}

#endif /* STRAIT_SESSION_H */
