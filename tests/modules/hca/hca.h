/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A software InfiniBand adapter with one port, for the lab. Two of them are joined
 * back to back by Ethernet frames, and all above them is stock.
 *
 * Posts only queue. One thread, the engine, moves the data and makes the
 * completions, under hca_mutex: so holding that keeps the engine off an object.
 * hca_lock protects what verbs touch from any context, which is the indices of
 * the queues and the port. It nests inside the mutex.
 */
#ifndef STRAIT_TEST_HCA_H
#define STRAIT_TEST_HCA_H

#include <linux/skbuff.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#define HCA_MTU 4096U
#define HCA_MAX_SGE 32
#define HCA_PKEYS 32
#define HCA_DMA_LKEY 0x100
#define HCA_MAX_SIGNED_BLOCK (4096 + 8)
#define HCA_GRH_SIZE ((u32)sizeof(struct ib_grh))

/* What differs between the real adapters. */
struct hca_profile {
	const char *name;
	u32 max_qp_wr;
	u32 max_sge;
	u32 max_sgl_rd;
	u32 max_inline;
	u32 max_pages; /* of a fast registration */
	u32 max_reads;
	bool counts_blocks; /* wide requests take several of @max_qp_wr */
	bool adaptive;
	bool gaps;
	bool signatures;
	bool own_node_guid;
};

/* Module parameters that can change at any time; device.c describes them. */
struct hca_switches {
	bool slots_by_poll;
	bool hard_interrupts;
	bool fatal_overflows;
	bool check_dma;
	bool spoil_failures;
	unsigned int moderation_scale;
	unsigned int late_us;

	bool irdma;
	bool virtual_function;
	unsigned int lose_rtus;
	unsigned int cut_above;
	int flip_byte;
};

enum hca_counter {
	HCA_OUT_OF_BUFFER,
	HCA_OUT_OF_SEQUENCE,
	HCA_DUPLICATE_REQUEST,
	HCA_ACK_TIMEOUTS,
	HCA_BAD_PKEYS,
	HCA_SIGNED_BLOCKS,
	HCA_NR_COUNTERS,
};

struct hca {
	struct ib_device ibdev;
	const struct hca_profile *profile;
	bool bounces; /* its DMA addresses are strict_dma.c's */
	bool dead; /* set under both locks */
	bool mute; /* dead as irdma would be; under hca_mutex */
	__be64 port_guid;
	struct ib_port_info port;
	u16 pkeys[HCA_PKEYS];
	u64 counters[HCA_NR_COUNTERS]; /* the engine's */
};

extern struct hca *hca;
extern struct hca_switches hca_switches;
extern struct mutex hca_mutex;
extern spinlock_t hca_lock;

#define hca_switch(name) READ_ONCE(hca_switches.name)

/* Something for the engine to do, at @due. */
struct hca_job {
	struct list_head link;
	ktime_t due;
	void (*run)(struct hca_job *job);
};

/* Something for an interrupt to tell a consumer. */
struct hca_notice {
	struct list_head link;
	unsigned int vector;
	unsigned int running;
	void (*deliver)(struct hca_notice *notice);
};

enum hca_opcode {
	HCA_HELLO,
	HCA_DATAGRAM, /* its payload starts with room for a GRH */
	HCA_SEND,
	HCA_WRITE,
	HCA_READ,
	HCA_READ_DATA,
	HCA_ACK,
};

enum hca_flag {
	HCA_LAST = BIT(0),
	HCA_INVALIDATE = BIT(1),
	HCA_HAS_GRH = BIT(2),
	HCA_DIRECTED = BIT(3),
	HCA_ANSWER_ME = BIT(4),
};

enum hca_ack {
	HCA_ACK_GOOD,
	HCA_NAK_SEQUENCE,
	HCA_NAK_NOT_READY,
	HCA_NAK_INVALID,
	HCA_NAK_ACCESS,
	HCA_NAK_OPERATION,
};

/* Only its twin reads this, so it is in the guests' byte order. */
struct hca_header {
	u8 opcode;
	u8 flags;
	u8 sl;
	u8 code; /* an enum hca_ack, or how many READs are under way */
	u16 slid;
	u16 dlid;
	u16 pkey;
	u16 length; /* of the payload */
	u32 src_qp;
	u32 dest_qp;
	u32 psn; /* of an ACK: the one that is expected next */
	u32 key; /* a Q_Key, an R_Key, or an RNR timer */
	u32 offset; /* of the payload, in its message */
	u32 wanted; /* bytes, by a READ */
	u64 addr; /* of the message */
} __packed;

struct hca_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
};

struct hca_cqe {
	struct ib_wc wc;
	bool is_receive;
	u32 send_index;
};

/* Under hca_lock. */
struct hca_cq {
	struct ib_cq ibcq;
	struct hca_cqe *entries;
	u32 first;
	u32 used;
	bool armed;
	bool overrun;
	u16 moderation_count;
	u16 moderation_us;
	struct hca_job moderation;
	struct hca_notice completion;
	struct hca_notice error;
};

struct hca_receive {
	u64 wr_id;
	u32 num_sge;
	struct ib_sge sge[];
};

/* Under hca_lock. */
struct hca_receive_queue {
	void *ring;
	u32 size;
	u32 max_sge;
	u32 first;
	u32 waiting; /* for a message */
	u32 taken; /* slots, which includes those whose completion is unpolled */
};

struct hca_srq {
	struct ib_srq ibsrq;
	struct hca_receive_queue rq;
};

/* What a fast registration says in its work request. */
struct hca_registration {
	u32 key;
	int access;
	u64 iova;
	struct ib_sig_attrs signature;
};

struct hca_send {
	u64 wr_id;
	enum ib_wr_opcode opcode;
	unsigned int flags;
	ktime_t due;
	u32 length;
	enum ib_wc_status status;
	u32 first_psn;
	u32 end_psn;
	union {
		struct {
			u64 remote_addr;
			u32 rkey;
		};
		struct hca_registration reg;
		struct {
			struct rdma_ah_attr ah;
			u32 qp;
			u32 qkey;
			u16 pkey_index;
		} ud;
	};
	u32 num_sge;
	struct ib_sge sge[]; /* or inline data */
};

/* The indices wrap, and each is at or behind the one before it. */
struct hca_send_queue {
	void *ring;
	u32 stride;
	u32 mask;
	u32 posted; /* under hca_lock */
	u32 begun;
	u32 sending;
	u32 completed;
	u32 freed; /* under hca_lock */
};

struct hca_requester {
	u32 unassigned_psn;
	u32 next_psn;
	u32 unacked_psn;
	u32 reads; /* begun and not completed */
	u8 retries;
	u8 rnr_retries;
	bool rewound; /* since the last progress */
	ktime_t timeout_at; /* or 0 */
	ktime_t paused_until;
};

struct hca_responder {
	u32 expected_psn;
	bool ack_due;
	bool nak_sent;
	bool heard;
	bool has_receive;
	struct hca_receive *receive; /* that the message under way has taken */
};

/* The engine's, except where it says otherwise. */
struct hca_qp {
	struct ib_qp ibqp;
	bool user;
	bool signal_all;
	bool integrity;
	bool flush_unreported;
	ktime_t failed_at;
	struct ib_qp_attr attr; /* its state changes under hca_lock too */
	struct hca_send_queue sq;
	struct hca_receive_queue own_rq;
	struct hca_receive_queue *rq;
	struct hca_requester requester;
	struct hca_responder responder;
	struct hca_job job;
	unsigned long events; /* bits by enum ib_event_type, for @notice */
	struct hca_notice notice;
};

struct hca_segment {
	u64 addr;
	u64 end; /* its offset in the list */
};

struct hca_list {
	struct hca_segment *segments;
	u32 count;
};

struct hca_mr {
	struct ib_mr ibmr;
	u32 capacity; /* of each list */
	struct hca_list mapped_data; /* the consumer's, until it is registered */
	struct hca_list mapped_meta;

	/* The engine's. */
	bool valid;
	struct hca_registration reg;
	struct hca_list data;
	struct hca_list meta;
	u8 *block; /* with its tuple, on the way through */
	struct ib_mr_status status; /* under hca_lock */

	struct page **pages; /* a program's */
};

static inline struct hca_cq *to_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct hca_cq, ibcq);
}

static inline struct hca_qp *to_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct hca_qp, ibqp);
}

static inline struct hca_mr *to_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct hca_mr, ibmr);
}

static inline struct hca_send *hca_send_at(struct hca_qp *qp, u32 index)
{
	return qp->sq.ring + (size_t)(index & qp->sq.mask) * qp->sq.stride;
}

/* For PSNs and for indices. */
static inline bool hca_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static inline u32 hca_packets_for(u32 bytes)
{
	return bytes ? DIV_ROUND_UP(bytes, HCA_MTU) : 1;
}

static inline u64 hca_list_length(const struct hca_list *list)
{
	return list->count ? list->segments[list->count - 1].end : 0;
}

static inline u16 hca_lid(void)
{
	return be16_to_cpu(READ_ONCE(hca->port.lid));
}

static inline enum ib_port_state hca_port_state(void)
{
	return READ_ONCE(hca->port.linkspeed_portstate) & 0xf;
}

static inline void *hca_payload(struct sk_buff *skb)
{
	return skb->data + sizeof(struct hca_header);
}

/* agent.c */
extern const struct ib_device_ops hca_port_ops;
void hca_port_init(void);
void hca_port_stop(void);
void hca_port_set_link(bool up);
void hca_raise_port_event(enum ib_event_type type);

/* cq.c */
extern const struct ib_device_ops hca_cq_ops;
void hca_cq_add(struct hca_qp *qp, struct hca_cqe *cqe);
void hca_cq_forget_qp(struct ib_cq *ibcq, struct hca_qp *qp);
void hca_cq_settle(struct ib_cq *ibcq);

/* datagram.c */
extern const struct ib_device_ops hca_datagram_ops;
void hca_datagrams_send(struct hca_qp *qp);
void hca_datagrams_detach_all(struct hca_qp *qp);
void hca_datagram_receive(const struct hca_header *header, void *payload);

/* engine.c */
int hca_engine_start(void);
void hca_engine_stop(void);
void hca_engine_wake(void);
void hca_job_init(struct hca_job *job, void (*run)(struct hca_job *job));
void hca_schedule(struct hca_job *job, ktime_t due);
bool hca_cancel(struct hca_job *job);

/* interrupts.c */
int hca_interrupts_start(void);
void hca_interrupts_stop(void);
void hca_notice_init(struct hca_notice *notice, unsigned int vector,
		     void (*deliver)(struct hca_notice *notice));
void hca_raise(struct hca_notice *notice);
void hca_notice_await(struct hca_notice *notice);

/* link.c */
void hca_link_start(struct net_device *netdev);
void hca_link_stop(void);
void hca_link_plug(bool plugged);
void hca_link_retrain(void);
bool hca_link_has_input(void);
void hca_link_receive(void);
struct sk_buff *hca_packet_alloc(struct hca_header *header);
void hca_packet_send(struct sk_buff *skb);
bool hca_pkeys_match(u16 a, u16 b);

/* memory.c */
extern const struct ib_device_ops hca_memory_ops;
struct hca_mr *hca_mr_create(u32 capacity, bool integrity);
int hca_list_map(struct hca_list *list, u32 capacity, struct scatterlist *sgl,
		 int count, unsigned int *offset);
bool hca_list_copy(struct hca_mr *mr, const struct hca_list *list, u64 offset,
		   void *bytes, u32 length, bool to_memory);
bool hca_copy(struct hca_qp *qp, u32 key, u64 addr, void *bytes, u32 length,
	      int access);
enum ib_wc_status hca_copy_sges(struct hca_qp *qp, const struct ib_sge *sge,
				u32 count, u32 offset, void *bytes, u32 length,
				int access);
bool hca_register(struct hca_qp *qp, const struct hca_registration *reg);
bool hca_invalidate(struct hca_qp *qp, u32 key, bool remote);

/* post.c */
extern const struct ib_device_ops hca_post_ops;
int hca_rq_init(struct hca_receive_queue *rq, u32 size, u32 max_sge);
bool hca_take_receive(struct hca_qp *qp);
void hca_complete_receive(struct hca_qp *qp, struct ib_wc *wc);
struct hca_send *hca_next_send(struct hca_qp *qp);
enum ib_wc_status hca_gather(struct hca_qp *qp, struct hca_send *send,
			     u32 offset, void *bytes, u32 length);
void hca_complete_send(struct hca_qp *qp, enum ib_wc_status status);

/* qp.c */
extern const struct ib_device_ops hca_qp_ops;
struct hca_qp *hca_qp_find(u32 number);
void hca_qp_raise(struct hca_qp *qp, enum ib_event_type type);
void hca_qp_fail(struct hca_qp *qp);
void hca_qps_fail(struct ib_cq *ibcq);
struct hca_header hca_qp_header(struct hca_qp *qp, enum hca_opcode opcode,
				u32 psn);
bool hca_qp_is_cut(const struct hca_qp *qp);
void hca_qp_receive(const struct hca_header *header, void *payload);

/* requester.c */
void hca_requester_run(struct hca_qp *qp);
void hca_requester_receive(struct hca_qp *qp, const struct hca_header *header,
			   void *payload);

/* responder.c */
void hca_responder_run(struct hca_qp *qp);
void hca_responder_receive(struct hca_qp *qp, const struct hca_header *header,
			   void *payload);

/* signature.c */
extern const struct ib_device_ops hca_signature_ops;
bool hca_signature_is_valid(const struct hca_mr *mr);
bool hca_signature_copy(struct hca_mr *mr, u64 offset, void *bytes, u32 length,
			bool to_memory);

#endif /* STRAIT_TEST_HCA_H */
