/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tracepoints. The ID "session.channel.serial" follows a request from
 * strait_receive to strait_retire.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM strait

#if !defined(STRAIT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define STRAIT_TRACE_H

#include <linux/tracepoint.h>

#include "internal.h"

/* clang-format off */
#undef STRAIT_TRACE_VERDICT
#define STRAIT_TRACE_VERDICT(id, name) TRACE_DEFINE_ENUM(STRAIT_REFUSED_##id);
STRAIT_REFUSALS(STRAIT_TRACE_VERDICT)
#undef STRAIT_TRACE_VERDICT
#define STRAIT_TRACE_VERDICT(id, name) { STRAIT_REFUSED_##id, "lio:" #name },

TRACE_DEFINE_ENUM(STRAIT_ADMITTED);
TRACE_DEFINE_ENUM(STRAIT_OUTCOME_SILENT);
TRACE_DEFINE_ENUM(STRAIT_OUTCOME_STATUS);
TRACE_DEFINE_ENUM(STRAIT_OUTCOME_TMF);
TRACE_DEFINE_ENUM(STRAIT_OUTCOME_OWN);
TRACE_DEFINE_ENUM(STRAIT_CHANNEL_OPEN);
TRACE_DEFINE_ENUM(STRAIT_CHANNEL_CLOSING);
TRACE_DEFINE_ENUM(STRAIT_CHANNEL_DRAINING);
TRACE_DEFINE_ENUM(STRAIT_CHANNEL_DRAINED);
TRACE_DEFINE_ENUM(STRAIT_CHANNEL_FINISHED);

#define STRAIT_TRACE_ID_FIELDS					\
	__field(u64, session)					\
	__field(u32, channel)					\
	__field(u64, serial)

#define STRAIT_TRACE_ID_ASSIGN(cmd)				\
	do {							\
		__entry->session = (cmd)->ch->session->id;	\
		__entry->channel = (cmd)->ch->index;		\
		__entry->serial = (cmd)->serial;		\
	} while (0)

DECLARE_EVENT_CLASS(strait_step,
	TP_PROTO(const struct strait_cmd *cmd, u32 bytes),
	TP_ARGS(cmd, bytes),
	TP_STRUCT__entry(
		STRAIT_TRACE_ID_FIELDS
		__field(u32, bytes)
	),
	TP_fast_assign(
		STRAIT_TRACE_ID_ASSIGN(cmd);
		__entry->bytes = bytes;
	),
	TP_printk("id=%llu.%u.%llu bytes=%u", __entry->session,
		  __entry->channel, __entry->serial, __entry->bytes)
);

#define STRAIT_TRACE_STEP(name)						\
	DEFINE_EVENT(strait_step, name,					\
		     TP_PROTO(const struct strait_cmd *cmd, u32 bytes),	\
		     TP_ARGS(cmd, bytes))

STRAIT_TRACE_STEP(strait_receive);
STRAIT_TRACE_STEP(strait_fetch);
STRAIT_TRACE_STEP(strait_defer);
STRAIT_TRACE_STEP(strait_respond);
STRAIT_TRACE_STEP(strait_retire);

TRACE_EVENT(strait_start,
	TP_PROTO(const struct strait_cmd *cmd, enum strait_verdict verdict),
	TP_ARGS(cmd, verdict),
	TP_STRUCT__entry(
		STRAIT_TRACE_ID_FIELDS
		__field(u64, tag)
		__field(u64, lun)
		__field(u32, bytes)
		__field(u32, verdict)
		__array(u8, cdb, 16)
	),
	TP_fast_assign(
		STRAIT_TRACE_ID_ASSIGN(cmd);
		__entry->tag = cmd->task.req.tag;
		__entry->lun = cmd->task.req.lun;
		__entry->bytes = cmd->task.req.length;
		__entry->verdict = verdict;
		memcpy(__entry->cdb, cmd->task.req.cdb, sizeof(__entry->cdb));
	),
	TP_printk("id=%llu.%u.%llu tag=%#llx lun=%llu bytes=%u path=%s cdb=%s",
		  __entry->session, __entry->channel, __entry->serial,
		  __entry->tag, __entry->lun, __entry->bytes,
		  __print_symbolic(__entry->verdict,
				   STRAIT_REFUSALS(STRAIT_TRACE_VERDICT)
				   { STRAIT_ADMITTED, "express" }),
		  __print_hex_str(__entry->cdb, 16))
);

TRACE_EVENT(strait_manage,
	TP_PROTO(const struct strait_cmd *cmd, u8 function, u64 task_tag),
	TP_ARGS(cmd, function, task_tag),
	TP_STRUCT__entry(
		STRAIT_TRACE_ID_FIELDS
		__field(u64, lun)
		__field(u64, task_tag)
		__field(u8, function)
	),
	TP_fast_assign(
		STRAIT_TRACE_ID_ASSIGN(cmd);
		__entry->lun = cmd->task.req.lun;
		__entry->task_tag = task_tag;
		__entry->function = function;
	),
	TP_printk("id=%llu.%u.%llu function=%u lun=%llu task_tag=%#llx",
		  __entry->session, __entry->channel, __entry->serial,
		  __entry->function, __entry->lun, __entry->task_tag)
);

TRACE_EVENT(strait_complete,
	TP_PROTO(const struct strait_cmd *cmd),
	TP_ARGS(cmd),
	TP_STRUCT__entry(
		STRAIT_TRACE_ID_FIELDS
		__field(u32, outcome)
		__field(u8, status)
	),
	TP_fast_assign(
		STRAIT_TRACE_ID_ASSIGN(cmd);
		__entry->outcome = cmd->task.req.outcome;
		__entry->status = cmd->task.req.status;
	),
	TP_printk("id=%llu.%u.%llu outcome=%s status=%#x", __entry->session,
		  __entry->channel, __entry->serial,
		  __print_symbolic(__entry->outcome,
				   { STRAIT_OUTCOME_SILENT, "silent" },
				   { STRAIT_OUTCOME_STATUS, "status" },
				   { STRAIT_OUTCOME_TMF, "tmf" },
				   { STRAIT_OUTCOME_OWN, "own" }),
		  __entry->status)
);

TRACE_EVENT(strait_channel,
	TP_PROTO(const struct strait_channel *ch),
	TP_ARGS(ch),
	TP_STRUCT__entry(
		__field(u64, session)
		__field(u32, channel)
		__field(u32, state)
		__field(u32, active)
	),
	TP_fast_assign(
		__entry->session = ch->session->id;
		__entry->channel = ch->index;
		__entry->state = ch->state;
		__entry->active = READ_ONCE(ch->cmds.nr_active);
	),
	TP_printk("id=%llu.%u state=%s active=%u", __entry->session,
		  __entry->channel,
		  __print_symbolic(__entry->state,
				   { STRAIT_CHANNEL_OPEN, "open" },
				   { STRAIT_CHANNEL_CLOSING, "closing" },
				   { STRAIT_CHANNEL_DRAINING, "draining" },
				   { STRAIT_CHANNEL_DRAINED, "drained" },
				   { STRAIT_CHANNEL_FINISHED, "finished" }),
		  __entry->active)
);

/* clang-format on */

#endif /* STRAIT_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
