// SPDX-License-Identifier: GPL-2.0
/*
 * A channel's states. It goes through them in this order:
 *
 *   OPEN      The poller gives it a turn whenever it is due; see round.c.
 *   CLOSING   Somebody has closed it, from any context. It posts and starts
 *             nothing more, and its poller is about to notice.
 *   DRAINING  The poller has cancelled what had not started, and has left the
 *             queue pair to drain_work.
 *   DRAINED   The adapter is done with our data. Commands that are in LIO or
 *             in a disk run to their end, however long that takes.
 *   FINISHED  No command is left, and it takes no more barriers. The poller
 *             blocks its wake-up, and free_work takes it apart.
 *
 * Only the poller makes the transitions after CLOSING. A channel whose creation
 * fails gets no further than that.
 */
#include "internal.h"
#include "trace.h"

static bool may_follow(enum strait_channel_state from,
		       enum strait_channel_state to)
{
	switch (to) {
	case STRAIT_CHANNEL_CLOSING:
		return from == STRAIT_CHANNEL_OPEN;
	case STRAIT_CHANNEL_DRAINING:
		return from == STRAIT_CHANNEL_CLOSING;
	case STRAIT_CHANNEL_DRAINED:
		return from == STRAIT_CHANNEL_DRAINING;
	case STRAIT_CHANNEL_FINISHED:
		return from == STRAIT_CHANNEL_DRAINED;
	default:
		return false;
	}
}

/**
 * strait_channel_set_state() - the one place where a channel's state changes
 * @ch: the channel
 * @to: the state that it should be in
 *
 * Context: any.
 * Return: whether this call made the change. Of several that race, one does.
 */
bool strait_channel_set_state(struct strait_channel *ch,
			      enum strait_channel_state to)
{
	unsigned long flags;
	bool changed;

	spin_lock_irqsave(&strait_sessions_lock, flags);
	changed = may_follow(ch->state, to);
	if (changed) {
		WRITE_ONCE(ch->state, to);
		trace_strait_channel(ch);
	}
	if (changed && to == STRAIT_CHANNEL_CLOSING) {
		strait_qp_stop(&ch->qp);
		WRITE_ONCE(ch->placement.leaving, true);
		strait_hold_all(ch);
	}
	spin_unlock_irqrestore(&strait_sessions_lock, flags);
	return changed;
}

/* The first caller's @cause, if it has one, goes into the log. */
static void close_for(struct strait_channel *ch, struct va_format *cause)
{
	static DEFINE_RATELIMIT_STATE(limit, 5 * HZ, 50);

	if (!strait_channel_set_state(ch, STRAIT_CHANNEL_CLOSING))
		return;

	if (cause && __ratelimit(&limit))
		pr_warn("%s session %llu channel %u (%s at %pISc): closing: %pV\n",
			ch->protocol->name, ch->session->id, ch->index,
			strait_session_initiator(ch->session),
			&ch->qp.link.peer, cause);
	strait_channel_kick(ch, STRAIT_EVENT_CLOSE);
}

/* See &strait_qp_ops.broken. */
void strait_channel_broken(struct strait_qp *qp, struct va_format *cause)
{
	close_for(channel_of(qp), cause);
}

void strait_channel_close(struct strait_channel *ch)
{
	close_for(ch, NULL);
}
EXPORT_SYMBOL_GPL(strait_channel_close);

void strait_channel_fail(struct strait_channel *ch, const char *fmt, ...)
{
	struct va_format cause;
	va_list args;

	va_start(args, fmt);
	cause.fmt = fmt;
	cause.va = &args;
	close_for(ch, &cause);
	va_end(args);
}
EXPORT_SYMBOL_GPL(strait_channel_fail);
