/* SPDX-License-Identifier: GPL-2.0 */
/*
 * strait_iser's own structures.
 *
 * iscsi_target_mod, "LIO" below, keeps configuration, login, CHAP, sessions and
 * the list of targets. Every PDU after the login is ours: commands and task
 * management go to the core, as SRP's do. So one poller numbers all that goes
 * in and out, and a session has one connection at error recovery level 0. Only
 * lio.c knows LIO's structures.
 *
 * iser_lock protects the handover of a connection between its poller and LIO's
 * threads. The data path never takes it.
 */
#ifndef STRAIT_ISER_H
#define STRAIT_ISER_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kref.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <strait/channel.h>
#include <strait/listener.h>
#include <target/target_core_base.h>

#include "compat-iscsi.h"
#include "wire.h"

/* The data of a login or text PDU, which is all that ib_iser has room for. */
#define ISER_MAX_TEXT 8192U
/* The data of any other reply, likewise. */
#define ISER_MAX_REPLY_DATA 128U
/* A receive is contiguous, and larger blocks than this can be hard to come by. */
#define ISER_MAX_SEGMENT SZ_32K
#define ISER_MAX_WINDOW 512U
/* Beside the window: pings, their answers, task management, text, logout. */
#define ISER_IMMEDIATE_PDUS 8
/* With these and its drain, a receive queue comes to 1024 entries. */
#define ISER_MAX_DATA_OUTS 488U

/* An iSCSI name, with its NUL. */
#define ISER_NAME_SIZE 224

struct iscsit_conn;
struct iscsit_session;

extern spinlock_t iser_lock;

/* Module parameters; main.c describes them. */
extern unsigned int iser_max_pending;
extern unsigned int iser_login_timeout;

static inline unsigned long iser_deadline(void)
{
	return jiffies + READ_ONCE(iser_login_timeout) * HZ;
}

/* A network portal of LIO's. All but @listener is under iser_lock. */
struct iser_portal {
	struct strait_listener *listener;
	struct list_head pending; /* connections that LIO has yet to take */
	unsigned int nr_pending;
	struct iser_conn *accepted; /* the last that it took; holds a reference */
	wait_queue_head_t wait;
};

/* Who has a connection; iser_conn_set_state() has the transitions. */
enum iser_state {
	ISER_SILENT, /* pending, and has sent nothing */
	ISER_QUEUED, /* pending, with a login request */
	ISER_ACCEPTED, /* the portal's login thread has it */
	ISER_NEGOTIATING, /* LIO's login work takes each further request */
	ISER_LOGGED_IN, /* LIO's receive thread has it */
	ISER_ENDED, /* LIO is done with it, or will never see it */
};

/* When the last message of a session came. */
enum iser_heard {
	ISER_HEARD_NEVER,
	ISER_HEARD_LATELY,
	ISER_HEARD_EARLIER, /* than the timer's last look */
};

/*
 * The numbers of LIO's session that are ours to keep after the login. They stay
 * where LIO has them, since it shows them and puts them into text replies.
 */
struct iser_numbers {
	u32 *exp_cmd_sn;
	atomic_t *max_cmd_sn;
	u32 *stat_sn;
	atomic_long_t *commands;
	atomic_long_t *responses;
	atomic_long_t *bytes_received;
	atomic_long_t *bytes_sent;
	atomic_long_t *timeouts;
};

/**
 * struct iser_agreement - what LIO has negotiated for a normal session
 * @se_sess: the SCSI session
 * @initiator: the name of the initiator's SCSI port
 * @target: and of ours; either is NULL if memory is short
 * @rdma_extensions: the key of that name
 * @protection: data may have T10-PI
 * @terms: how writes may bring their data
 * @max_segment: TargetRecvDataSegmentLength, or 0
 * @window: the ACL's depth
 * @data_seconds: how long a Data-Out may take
 * @ping_interval: seconds, or 0 for no pings
 * @ping_timeout: seconds, or 0 for no end
 */
struct iser_agreement {
	struct se_session *se_sess;
	const char *initiator;
	const char *target;
	bool rdma_extensions;
	bool protection;
	struct iser_wire_terms terms;
	u32 max_segment;
	u32 window;
	u32 data_seconds;
	u32 ping_interval;
	u32 ping_timeout;
};

/* What outlasts LIO's connection, until @work is done with it; see release.c. */
struct iser_release {
	struct work_struct work;
	struct task_struct *thread; /* LIO's, which closes the session */
	struct se_lun *lun0; /* from here on, any may be NULL */
	struct iscsit_session *session; /* if it is kept */
	struct se_session *se_sess; /* of that one */
	struct config_item *group; /* of such a session, if its ACL is generated */
	struct se_session stand_in; /* on that ACL's list */
};

/* One reference is the channel's, one is LIO's, and one is @release's. */
struct iser_conn {
	/* The poller's. LIO's receive thread sets them before it is serving. */
	bool serving;
	bool discovery;
	bool invalidates;
	bool protects; /* data may have T10-PI */
	u8 heard; /* an enum iser_heard, which the timer ages */
	struct iser_wire_terms terms;
	struct iser_wire_buffer buffer; /* of the command being decoded */
	struct iser_numbers numbers;
	u32 stat_sn; /* LIO has only a copy, which it spoils with a text reply */
	u32 nr_tasks; /* commands and task management, until their reply */
	struct strait_request *logout; /* held until there are none */
	struct iser_wire_hello hello;
	bool hello_required; /* as its login declares */
	u8 read_depth; /* RDMA READs at a time, as it was connected */
	bool may_protect; /* constant: its adapter has signature regions */

	/* Under iser_lock. The poller may also use @ch, and @lio if serving. */
	enum iser_state state;
	bool closing; /* its channel is closing, which can be in any state */
	bool refused; /* its channel closes once the refusal has been sent */
	struct strait_channel *ch; /* NULL once it is gone */
	struct iscsit_conn *lio;
	struct iser_portal *portal; /* while it is pending */
	struct list_head link;
	struct strait_request *delivered; /* held for one of LIO's threads */

	/* Whichever of LIO's threads has the connection. */
	struct strait_request *answering; /* a login request */
	struct iser_pdu *answer; /* its reply */
	unsigned long login_deadline;
	char initiator[ISER_NAME_SIZE]; /* as its login claims, for the log */
	char target[ISER_NAME_SIZE];
	char *query; /* a SendTargets whose answer goes on */
	u32 query_offset;

	/* The timer's, once the session has started it. */
	unsigned long ping_interval;
	unsigned long ping_timeout;
	bool pinged;

	struct delayed_work timer;
	struct iser_release release;
	wait_queue_head_t wait; /* for @delivered, @closing and @ch */
	struct strait_session *session;
	struct sockaddr_storage peer;
	struct sockaddr_storage local;
	struct kref kref;
};

/* The low byte of &strait_request.note: the reply to a request of our own. */
enum iser_answer {
	ISER_ANSWER_LOGIN, /* in the reply buffer, and numbered by LIO */
	ISER_ANSWER_TEXT, /* in the reply buffer */
	ISER_ANSWER_HELLO, /* not a PDU */
	ISER_ANSWER_NOP,
	ISER_ANSWER_PING,
	/* These have their code in &strait_request.status. */
	ISER_ANSWER_LOGIN_REFUSAL,
	ISER_ANSWER_TMF,
	ISER_ANSWER_LOGOUT,
	ISER_ANSWER_REJECT,
};

#define ISER_NOTE_ANSWER 0xff
#define ISER_NOTE_NUMBERED BIT(8) /* it took a place in the command window */
#define ISER_NOTE_TASK BIT(9) /* it counts in &iser_conn.nr_tasks */

/* command.c */
extern const struct strait_protocol iser_protocol;
bool iser_accept_cmd_sn(struct strait_request *req);

/* conn.c */
struct iser_conn *iser_conn_create(const struct strait_offer *offer);
void iser_conn_put(struct iser_conn *conn);
bool iser_conn_set_state(struct iser_conn *conn, enum iser_state to);
void iser_conn_await_peer(struct iser_conn *conn, unsigned long deadline);
void iser_conn_start_pings(struct iser_conn *conn, u32 interval, u32 timeout);
bool iser_conn_deliver(struct iser_conn *conn, struct strait_request *req);
struct strait_request *iser_conn_collect(struct iser_conn *conn);
void iser_conn_wake_lio(struct iser_conn *conn);
void iser_conn_closing(void *conn);
void iser_conn_closed(void *conn);
void iser_conn_end(struct iser_conn *conn);
bool iser_conn_await_channel(struct iser_conn *conn, long timeout);
void iser_conns_exit(void);

/* control.c */
void iser_control_receive(struct strait_request *req);
void iser_control_receive_other(struct strait_request *req, const char *fault);
void iser_control_prompted(struct strait_request *req);
bool iser_control_encode(struct strait_request *req, struct iser_pdu *reply);
void iser_reject(struct strait_request *req, u8 reason);

/* lio.c */
void iser_lio_init(void);
void iser_lio_exit(void);
void iser_lio_start_login_work(struct iscsit_conn *lio);
void iser_lio_cancel_login_work(struct iscsit_conn *lio);
struct iscsit_session *iser_lio_get_session(struct iscsit_conn *lio);
void iser_lio_put_session(struct iscsit_session *sess);
u16 iser_lio_connection_id(const struct iscsit_conn *lio);
const char *iser_lio_target_name(const struct iscsit_conn *lio);
void iser_lio_count_logout(struct iscsit_conn *lio, bool normal);
int iser_lio_list_targets(struct iscsit_conn *lio, char *query, bool all,
			  u32 *offset, struct iser_pdu *reply);

/* login.c */
void iser_login_receive(struct strait_request *req);
void iser_login_encode_refusal(struct iser_pdu *reply, itt_t itt, u8 class,
			       u8 detail);
__printf(2, 3) void iser_login_log_refusal(const struct iser_conn *conn,
					   const char *fmt, ...);
void iser_login_send(struct iser_conn *conn, bool last);
const struct iser_pdu *iser_login_next_request(struct iser_conn *conn,
					       bool first);
u32 iser_login_edit_offer(struct iser_conn *conn, char *text, u32 length);
int iser_login_answer(struct iser_conn *conn, const void *header,
		      const void *text, u32 length, bool complete);

/* portal.c */
struct iser_portal *iser_portal_create(const struct sockaddr_storage *address);
struct iser_conn *iser_portal_accept(struct iser_portal *portal,
				     struct iscsit_conn *lio);
void iser_portal_destroy(struct iser_portal *portal);

/* release.c */
void iser_release_session(struct iser_conn *conn, struct se_session *se_sess);
int iser_releases_init(void);
void iser_releases_exit(void);

/* session.c */
int iser_session_start(struct iser_conn *conn,
		       const struct iser_agreement *agreed);
void iser_session_serve(struct iser_conn *conn);

/* text.c */
void iser_text_receive(struct strait_request *req);
int iser_text_answer(struct iser_conn *conn, struct strait_request *req);

#endif /* STRAIT_ISER_H */
