/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The core's own view of adapters, sessions, channels and commands.
 *
 * Unless a comment says otherwise, a channel and its commands belong to the
 * channel's poller and need no lock. Other contexts reach it in two ways only:
 * strait_channel_kick() and strait_cmd_hand_back().
 */
#ifndef STRAIT_CORE_H
#define STRAIT_CORE_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kfifo.h>
#include <linux/kobject.h>
#include <linux/llist.h>
#include <linux/xarray.h>
#include <strait/channel.h>
#include <target/target_core_base.h>

#include "buffer.h"
#include "poller.h"
#include "settings.h"
#include "stats.h"

/* For what blocks on behalf of a poller, on the poller's CPU. */
extern struct workqueue_struct *strait_io_wq;
/* For a poller's rounds, which must not queue behind what blocks. */
extern struct workqueue_struct *strait_poll_wq;
/* For what blocks and is rare: teardown and growing a pool. */
extern struct workqueue_struct *strait_control_wq;

/* An RDMA device. Its resources exist only while it has channels. */
struct strait_adapter {
	struct ib_device *ibdev;
	struct ib_event_handler events;
	bool dead; /* it has reported a fatal error */

	struct ib_pd *pd;
	struct strait_pool pool;
	struct kobject *kobj;

	struct mutex queues_mutex; /* protects these three */
	struct list_head cqs;
	u32 next_cq;
	struct strait_srq *srq;

	/* Under adapter.c's mutex. */
	struct list_head link;
	struct list_head channels;
	unsigned int users;
	bool leaving;
	struct completion unused;
};

struct strait_session {
	const struct strait_protocol *protocol;
	struct se_session *se_sess;
	u64 id; /* never reused, and never 0 */
	char *initiator;
	char *target;
	char *acl;
	atomic_t next_channel;

	/* Under strait_sessions_lock. */
	struct list_head link;
	struct list_head channels;
	struct strait_stats departed; /* of channels that are gone */
	u64 held_luns; /* see session.c; pollers read it without the lock */

	/* Under the pool's lock. */
	u32 chunks;
	u64 passed_over; /* the last search that found it over its share */

	struct kobject kobj;
};

extern spinlock_t strait_sessions_lock;

/* A posted receive, or the message that arrived in it. */
struct strait_receive {
	struct ib_cqe cqe;
	struct strait_channel *ch; /* NULL in a shared queue */
	struct ib_recv_wr wr;
	struct ib_sge sge[2];
	struct strait_buffer head;
	struct strait_buffer tail;
	u32 length;
	u32 data_length; /* what it has for a write, while it waits in one */
	u64 serial;
	struct list_head link; /* in the backlog, or in that write */
};

/* The receives that an adapter's channels share, if they ask to; see srq.c. */
struct strait_srq {
	struct ib_srq *ibsrq;
	struct strait_receive *slots;
	u32 nr_slots;
	unsigned int users; /* under the adapter's queues_mutex */
};

struct strait_recv_queue {
	/* Whoever equips the channel sets these, and then the poller adopts. */
	struct strait_receive *slots;
	u32 nr_slots;

	u32 size; /* of the adapter's queue */
	u32 head_size;
	u32 message_size;
	u32 spare; /* receives that need not be posted */
	u64 next_serial; /* numbers messages as they arrive */
	struct list_head backlog; /* messages that wait for a free command */
	struct ib_recv_wr *unposted;
	u32 nr_unposted;
	struct strait_receive lobby;

	/* In place of @slots. */
	struct strait_srq *shared;
	u32 nr_borrowed; /* of its receives */
	struct completion last_wqe;
};

/*
 * Commands in order, linked like a bio_list. Each passes through several
 * queues, and a list_head costs four times as much in hardened kernels.
 */
struct strait_queue {
	struct strait_cmd *first;
	struct strait_cmd **end;
};

/* Running totals of what was given to a send queue; they wrap. */
struct strait_send_mark {
	u32 wrs;
	u32 bytes;
};

struct strait_rw_slot;

struct strait_send_queue {
	struct strait_queue urgent; /* replies that go ahead of data */
	struct strait_queue queued;
	struct strait_queue posted; /* in the order of the wire */
	struct strait_send_mark head; /* posted so far */
	struct strait_send_mark signalled; /* will be reported */
	struct strait_send_mark tail; /* has been reported */
	DECLARE_KFIFO_PTR(marks, struct strait_send_mark);
	u32 unsignalled_cmds;
	u32 size;
	u32 max_sge;
	u32 max_inline;
	u32 lkey;
	bool needs_sync; /* data goes by its standing mapping, and by real DMA */
	bool needs_fence; /* to make completions come in order */
	struct ib_cqe signalled_cqe;
	struct ib_cqe unsignalled_cqe;
	struct ib_cqe drained_cqe;
	struct completion drained;
	/* A ring, only if transfers go through rdma_rw. */
	struct strait_rw_slot *rw_slots;
	u32 rw_head;
	u32 rw_tail;
};

/* What a channel knows of a backstore. */
struct strait_disk {
	/* Constant. Follow the pointers only while a LUN of @dev is pinned. */
	struct se_device *dev;
	u32 dev_index;
	u64 creation_time;
	struct block_device *bdev; /* NULL: this backstore has no lane */
	bool nowait; /* the poller itself may submit to it */

	bool pollable; /* it has queues that raise no interrupts */
	sector_t next_sector; /* where a sequential stream would go on */
	u32 express_cmds; /* under way; while any are, ordering is held */
	/* Port statistics of a run of commands; see lio_books.c. */
	u32 uncounted_cmds;
	u64 uncounted_sent;
	u64 uncounted_received;
	struct llist_head deferred; /* commands for @submit_work */
	struct work_struct submit_work;
};

/* A channel's writes that lack unsolicited data; see unsolicited.c. */
struct strait_feed {
	struct list_head writes;
	u32 nr_with_buffer;
	u32 seconds;
	unsigned long deadline; /* for the next message, or 0; @watch reads it */
	struct delayed_work watch;
};

/* Bits of &strait_channel.events. */
enum strait_event {
	STRAIT_EVENT_SCHEDULED = BIT(0), /* on the poller's list, or finished */
	STRAIT_EVENT_POLL_DISKS = BIT(1),
	STRAIT_EVENT_RETRY = BIT(2), /* waiting commands may start now */
	STRAIT_EVENT_FENCE = BIT(3),
	STRAIT_EVENT_CLOSE = BIT(4),
	STRAIT_EVENT_DRAINED = BIT(5),
	STRAIT_EVENT_GROWN = BIT(6),
	STRAIT_EVENT_PROMPT = BIT(7),
	STRAIT_EVENT_PROBE = BIT(8), /* the initiator may be gone */
};

enum strait_channel_state {
	STRAIT_CHANNEL_OPEN,
	STRAIT_CHANNEL_DRAINING, /* drain_work has the queue pair */
	STRAIT_CHANNEL_DRAINED, /* waits for commands in LIO or in a disk */
};

struct strait_channel {
	/* Constant while the channel exists. */
	const struct strait_protocol *protocol;
	void *conn;
	struct strait_session *session;
	struct strait_adapter *adapter;
	struct strait_poller *poller;
	struct ib_device *ibdev;
	struct ib_qp *qp;
	struct strait_cq *cq;
	u32 cq_entries; /* its part of @cq */
	u32 index;
	u32 reply_size;

	/* The poller's up to @nr_cmds. Whoever equips the channel adds more. */
	struct strait_cmd **cmds;
	u32 nr_cmds;
	u32 nr_allocated;
	size_t memory; /* bytes in its commands and receives */

	atomic_t events; /* anyone may set bits */
	struct llist_node kicked_link;

	bool due; /* for a turn in this round */
	struct strait_channel *next_due;
	enum strait_channel_state state;
	struct strait_recv_queue rq;
	struct strait_send_queue sq;
	struct strait_stash stash;
	struct strait_cmd *free_cmds; /* the most recently used first */
	struct strait_queue waiting; /* commands that have not started */
	struct strait_queue polled; /* commands in a disk's poll queue */
	struct list_head fences;
	struct strait_feed feed;
	u32 nr_active;
	u32 nr_arrived; /* commands queued since the last start */
	u32 nr_fetching;
	u32 nr_ordered_fetching;
	u32 nr_ordered_running;
	u32 lio_streak; /* commands since the last express one */
	bool has_stood_in;
	bool worker_due;
	bool prompt_due;
	struct strait_disk *last_disk;
	struct strait_stats stats;

	struct llist_head for_worker;
	struct work_struct worker; /* hands commands to LIO, in order */
	atomic_t worker_state; /* see lio.c */
	struct strait_disk *last_learned; /* the worker's */
	struct xarray disks; /* by dev_index; the worker adds, nobody removes */

	/* Under strait_sessions_lock. */
	struct list_head session_link;
	struct list_head new_fences;
	bool closing;
	bool finished; /* takes no more fences */
	u64 unsettled_luns; /* see session.c */

	struct list_head adapter_link; /* under adapter.c's mutex */
	struct list_head poller_link; /* under placement.c's mutex */
	struct strait_link link; /* constant */
	struct completion answered; /* the connect request has been */
	struct work_struct drain_work;
	struct work_struct free_work;
	struct kobject kobj;
};

enum strait_stage {
	STRAIT_STAGE_FREE,
	STRAIT_STAGE_WAITING, /* for its turn, or for a buffer */
	STRAIT_STAGE_FETCHING, /* data or a table, by RDMA READ */
	STRAIT_STAGE_RUNNING, /* in the worker, LIO or a disk */
	STRAIT_STAGE_REPLYING,
};

enum strait_kind {
	STRAIT_KIND_OTHER, /* a message that the protocol dealt with */
	STRAIT_KIND_SCSI,
	STRAIT_KIND_TMF,
};

/* How far the work requests of a transfer have been built. */
struct strait_cursor {
	struct strait_buffer *buf;
	u32 buf_offset;
	const struct strait_extent *extent;
	u32 extent_offset;
	u32 left;
};

/* The first part of a write, which comes in messages; see unsolicited.c. */
struct strait_unsolicited {
	u32 total; /* 0 once it is all in the buffer, and for other commands */
	u32 offset; /* of the first bytes, in the command's own message */
	u32 carried; /* how many they are */
	u32 arrived;
	u32 copied;
	struct list_head messages; /* receives that came before the buffer */
	struct list_head link; /* in the channel's feed */
};

/*
 * While a command is RUNNING, whoever runs it owns @se, @sg, @data's contents,
 * @data_in_length and the outcome in @req, until strait_cmd_hand_back().
 */
struct strait_cmd {
	struct strait_request req;
	struct strait_channel *ch;
	struct strait_receive *receive; /* if it still has its message */
	u64 serial;
	enum strait_stage stage;
	enum strait_kind kind;
	bool cancelled; /* must not start; the worker reads it too */
	bool pooled; /* @data is a chain of chunks */
	bool on_books; /* an express command that LIO can see */
	bool se_ready; /* @se is set up for express commands, and unused by LIO */
	struct strait_cmd *next; /* in the queue that goes with @stage */
	struct llist_node node; /* on the way to a worker, or back */

	struct strait_buffer *data;
	u32 data_in_length;
	u32 table_length; /* nonzero until the descriptor table is in */
	struct strait_extent *extents;
	struct strait_cursor cursor;
	u32 last_wr; /* the send queue's count after this command's last */
	u32 synced; /* bytes of @data that the adapter owns */
	bool reply_mapped; /* the adapter owns @reply */

	/* An express command. */
	struct strait_disk *disk;
	sector_t sector;
	blk_opf_t opf;
	atomic_t pending; /* bios; for task management, fences and LIO */
	blk_status_t error;
	bool would_block;
	bool polled_done; /* whoever polls the same queue may set it */
	struct bio bio;
	struct bio_vec bvec;

	struct se_cmd se;
	struct scatterlist *sg;
	struct scatterlist inline_sg[2];

	struct strait_unsolicited unsolicited;
	u64 received_ns; /* see timing.c */
	struct strait_fence *fences;
	bool found_victim; /* any channel's poller may set it */
	struct strait_buffer page;
	struct strait_buffer reply;
	struct strait_buffer short_reply; /* set aside, while @reply is long */
};

static inline struct strait_cmd *to_strait_cmd(struct strait_request *req)
{
	return container_of(req, struct strait_cmd, req);
}

static inline void strait_queue_init(struct strait_queue *queue)
{
	queue->first = NULL;
	queue->end = &queue->first;
}

/* Puts @cmd where @at points: at the queue's start, or at a command's @next. */
static inline void strait_queue_insert(struct strait_queue *queue,
				       struct strait_cmd **at,
				       struct strait_cmd *cmd)
{
	cmd->next = *at;
	*at = cmd;
	if (!cmd->next)
		queue->end = &cmd->next;
}

static inline void strait_queue_append(struct strait_queue *queue,
				       struct strait_cmd *cmd)
{
	cmd->next = NULL;
	*queue->end = cmd;
	queue->end = &cmd->next;
}

/* Takes out the command that @at points to. */
static inline void strait_queue_remove(struct strait_queue *queue,
				       struct strait_cmd **at)
{
	*at = (*at)->next;
	if (!*at)
		queue->end = at;
}

static inline void strait_count(struct strait_channel *ch,
				enum strait_counter counter, u64 n)
{
	strait_stat_add(ch->stats.count[counter], n);
}

/* Gives the channel a turn before this round ends. In the poller. */
static inline void strait_channel_mark_due(struct strait_channel *ch)
{
	if (ch->due)
		return;
	ch->due = true;
	ch->next_due = NULL;
	*ch->poller->due_end = ch;
	ch->poller->due_end = &ch->next_due;
}

/* A command that has not started will not, and ends silently. */
static inline void strait_cmd_cancel(struct strait_cmd *cmd)
{
	WRITE_ONCE(cmd->cancelled, true);
}

/* The address alone could be that of a backstore since deleted. */
static inline bool strait_disk_describes(const struct strait_disk *disk,
					 const struct se_device *dev)
{
	return disk && disk->dev == dev && disk->dev_index == dev->dev_index &&
	       disk->creation_time == dev->creation_time;
}

/* LUNs that share a bit wait for each other needlessly, and no worse. */
static inline u64 strait_lun_bit(u64 lun)
{
	return BIT_ULL(lun % BITS_PER_LONG_LONG);
}

/* adapter.c */
int strait_adapters_init(void);
void strait_adapters_exit(void);
struct strait_adapter *strait_adapter_get(struct ib_device *ibdev);
void strait_adapter_put(struct strait_adapter *adapter);
void strait_adapter_add_channel(struct strait_channel *ch);
void strait_adapter_remove_channel(struct strait_channel *ch);
void strait_adapters_moderate(void);

/* channel.c */
void strait_channel_adopt_equipment(struct strait_channel *ch);

/* cmd_memory.c */
size_t strait_cmds_memory(const struct strait_channel *ch, u32 count);
int strait_cmds_alloc(struct strait_channel *ch, u32 count);
void strait_cmds_adopt(struct strait_channel *ch);
void strait_cmds_free(struct strait_channel *ch);
void strait_cmd_restore_reply(struct strait_cmd *cmd);

/* command.c */
void strait_cmd_prompt(struct strait_channel *ch);
void strait_cmd_receive(struct strait_channel *ch,
			struct strait_receive *receive, bool keep);
void strait_cmds_start(struct strait_channel *ch);
void strait_cmd_fetched(struct strait_cmd *cmd);
void strait_cmd_returned(struct strait_cmd *cmd, struct strait_cmd *next);
void strait_cmds_drop_cancelled(struct strait_channel *ch);
void strait_cmd_free(struct strait_cmd *cmd);
void strait_cmd_set_sense(struct strait_cmd *cmd, bool descriptor_format,
			  u8 key, u8 asc, u8 ascq);

/* disk.c */
struct strait_disk *strait_disk_look_up(struct strait_channel *ch,
					struct se_device *dev);
struct strait_disk *strait_disk_learn(struct strait_channel *ch,
				      struct se_device *dev);
void strait_disks_free(struct strait_channel *ch);
void strait_disk_submit(struct strait_cmd *cmd);
void strait_disk_defer(struct strait_cmd *cmd);
void strait_disks_poll(struct strait_channel *ch);
int strait_disk_make_up_for_fua(struct strait_cmd *cmd);

/* express.c */
enum strait_verdict strait_express_try(struct strait_cmd *cmd);

/* fence.c */
void strait_fences_collect(struct strait_channel *ch);
void strait_fences_fix_horizons(struct strait_channel *ch);
void strait_fences_cancel(struct strait_channel *ch);
void strait_fences_review(struct strait_channel *ch);
void strait_tmf_put(struct strait_cmd *cmd);

/* lio.c */
extern const struct target_core_fabric_ops strait_cmd_ops;
void strait_lio_offer_worker(struct strait_channel *ch);
void strait_lio_withdraw_worker(struct strait_channel *ch);
bool strait_lio_take_notification(struct strait_cq *cq);
void strait_lio_wake_worker(struct strait_channel *ch);
void strait_lio_finish_worker(struct strait_channel *ch);
void strait_lio_worker(struct work_struct *work);
void strait_lio_submit_tmf(struct strait_cmd *cmd, u8 function, u64 task_tag);

/* lio_books.c */
enum strait_verdict strait_books_pin_lun(struct strait_cmd *cmd,
					 struct se_dev_entry **deve);
void strait_books_unpin_lun(struct strait_cmd *cmd);
enum strait_verdict strait_books_enter(struct strait_cmd *cmd,
				       struct se_dev_entry *deve);
bool strait_books_leave(struct strait_cmd *cmd, struct strait_cmd *next);
void strait_books_settle_aborted(struct se_cmd *se);
bool strait_books_is_iblock(struct se_device *dev);
int strait_books_disk_number(struct se_device *dev, dev_t *devt);
bool strait_books_holds_disk(struct se_device *dev, struct block_device *bdev);

/* queue_pair.c */
int strait_qp_create(struct strait_channel *ch,
		     const struct strait_channel_params *params);
void strait_qp_drain(struct strait_channel *ch);
void strait_qp_destroy(struct strait_channel *ch);

/* receive.c */
int strait_receive_alloc(struct strait_receive *receive,
			 struct strait_adapter *adapter, u32 head_size,
			 u32 message_size, int node);
void strait_receive_free(struct strait_receive *receive,
			 struct ib_device *ibdev);
bool strait_receive_accept(struct strait_channel *ch,
			   struct strait_receive *receive, struct ib_wc *wc);
void strait_receive_give_up(struct strait_receive *receive,
			    struct ib_device *ibdev);
size_t strait_receives_memory(u32 count, u32 head_size, u32 message_size);
size_t strait_recv_memory(const struct strait_channel *ch,
			  const struct strait_capacity *capacity);
int strait_recv_init(struct strait_channel *ch,
		     const struct strait_channel_params *params);
int strait_recv_alloc(struct strait_channel *ch,
		      const struct strait_capacity *capacity);
void strait_recv_adopt(struct strait_channel *ch);
void strait_recv_destroy(struct strait_channel *ch);
void strait_recv_release(struct strait_channel *ch,
			 struct strait_receive *receive);
void strait_recv_resume(struct strait_channel *ch);
void strait_recv_drop_backlog(struct strait_channel *ch);
int strait_recv_post(struct strait_channel *ch);
void strait_recv_top_up(struct strait_channel *ch);

/* send.c */
void strait_send_shape(struct strait_channel *ch, struct ib_qp_cap *cap);
int strait_send_init(struct strait_channel *ch, const struct ib_qp_cap *cap,
		     u32 size);
void strait_send_destroy(struct strait_channel *ch);
void strait_send_fetch(struct strait_cmd *cmd, u32 offset, u32 bytes);
void strait_send_reply(struct strait_cmd *cmd);
bool strait_send_withdraw(struct strait_cmd *cmd);
void strait_send_flush(struct strait_channel *ch);
void strait_send_probe(struct strait_channel *ch);
void strait_send_abandon(struct strait_channel *ch);

/* session.c */
void strait_session_add_channel(struct strait_channel *ch);
void strait_session_remove_channel(struct strait_channel *ch);
bool strait_session_mark_closing(struct strait_channel *ch);
void strait_session_probe(struct strait_session *session);
void strait_session_settle(struct strait_channel *ch);
void strait_session_stats(struct strait_session *session,
			  struct strait_stats *sum);
const char *strait_session_initiator(struct strait_session *session);
void strait_session_free(struct strait_session *session);

/* srq.c */
int strait_srq_join(struct strait_channel *ch,
		    const struct strait_channel_params *params);
void strait_srq_leave(struct strait_channel *ch);
void strait_srq_deliver(struct strait_channel *ch,
			struct strait_receive *receive);
void strait_srq_give_back(struct strait_channel *ch,
			  struct strait_receive *receive);

/* sysfs.c */
int strait_sysfs_init(void);
void strait_sysfs_exit(void);
void strait_sysfs_init_session(struct strait_session *session);
int strait_sysfs_add_session(struct strait_session *session);
void strait_sysfs_init_channel(struct strait_channel *ch);
int strait_sysfs_add_channel(struct strait_channel *ch);
void strait_sysfs_remove(struct kobject *kobj);

/* sysfs_adapter.c */
int strait_sysfs_add_adapter(struct strait_adapter *adapter);
void strait_sysfs_init_cq(struct strait_cq *cq);
int strait_sysfs_add_cq(struct strait_cq *cq);

/* timing.c */
void strait_timing_exit(void);

/* unsolicited.c */
void strait_unsolicited_init(struct strait_channel *ch);
void strait_unsolicited_start(struct strait_cmd *cmd);
void strait_unsolicited_forget(struct strait_cmd *cmd);
void strait_unsolicited_drop_cancelled(struct strait_channel *ch);

#endif /* STRAIT_CORE_H */
