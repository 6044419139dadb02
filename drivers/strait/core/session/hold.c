// SPDX-License-Identifier: GPL-2.0
/*
 * The hold that separates one connection from the next.
 *
 * An initiator that reconnects sends its unanswered writes again, and then
 * newer ones. An old copy that is still inside a slow disk must not land after
 * those. So a closing channel tells which LUNs it is still busy in, and every
 * session between the same two ports holds its commands for these LUNs back.
 * Other LUNs are served meanwhile, and so are queries. Reads count too, or each
 * reconnect would lose more of the pool to a disk that hangs.
 */
#include "internal.h"

static bool holds_any(const struct strait_channel *ch)
{
	return ch->hold.unexamined || ch->hold.nr_busy;
}

static bool holds(struct strait_channel *ch, u64 lun)
{
	struct strait_nexus *nexus;

	/* Without a busy one, its poller may be changing its nexuses. */
	if (!ch->hold.nr_busy)
		return ch->hold.unexamined;

	strait_for_each_nexus(nexus, ch)
		if (nexus->hold.busy && nexus->lun == lun)
			return true;
	return false;
}

/* Has the sessions between @ports look again at what is held. */
void strait_holds_changed(struct strait_port_pair *ports)
{
	static u64 last_generation;
	struct strait_session *session;
	struct strait_channel *ch;
	u64 generation = 0;

	lockdep_assert_held(&strait_sessions_lock);

	/* A session that was never opened has had no command. */
	if (!ports)
		return;

	last_generation++;
	list_for_each_entry(session, &ports->sessions, link)
		list_for_each_entry(ch, &session->channels, session_link)
			if (holds_any(ch))
				generation = last_generation;

	list_for_each_entry(session, &ports->sessions, link) {
		if (session->holds == generation)
			continue;
		WRITE_ONCE(session->holds, generation);
		list_for_each_entry(ch, &session->channels, session_link)
			strait_channel_kick(ch, 0);
	}
}

/* The channel has begun to close. Until its poller has looked, it holds all LUNs. */
void strait_hold_all(struct strait_channel *ch)
{
	lockdep_assert_held(&strait_sessions_lock);

	ch->hold.unexamined = true;
	strait_holds_changed(ch->session->ports);
}

static u32 mark_busy_nexuses(struct strait_channel *ch)
{
	struct strait_nexus *nexus;
	u32 i, count = 0;

	strait_for_each_nexus(nexus, ch)
		nexus->hold.busy = false;

	for (i = 0; i < ch->cmds.count; i++) {
		const struct strait_cmd *cmd = ch->cmds.all[i];

		if (cmd->stage != STRAIT_STAGE_RUNNING ||
		    cmd->kind == STRAIT_KIND_OTHER)
			continue;
		nexus = nexus_of(cmd);
		if (nexus->for_queries || nexus->hold.busy)
			continue;
		nexus->hold.busy = true;
		count++;
	}
	return count;
}

/* In the poller of a channel that is draining, whose busy LUNs only get fewer. */
void strait_hold_review(struct strait_channel *ch)
{
	u32 nr_busy;

	spin_lock_irq(&strait_sessions_lock);
	nr_busy = mark_busy_nexuses(ch);
	if (ch->hold.unexamined || nr_busy != ch->hold.nr_busy) {
		ch->hold.unexamined = false;
		ch->hold.nr_busy = nr_busy;
		strait_holds_changed(ch->session->ports);
	}
	spin_unlock_irq(&strait_sessions_lock);
}

/* In the poller, while &strait_session.holds is not 0. */
bool strait_nexus_is_held(struct strait_channel *ch, struct strait_nexus *nexus)
{
	struct strait_session *own = ch->session, *session;
	struct strait_channel *other;

	if (nexus->for_queries)
		return false;
	if (nexus->hold.generation == READ_ONCE(own->holds) &&
	    nexus->hold.generation)
		return nexus->hold.held;

	spin_lock_irq(&strait_sessions_lock);
	nexus->hold.generation = own->holds;
	nexus->hold.held = false;
	list_for_each_entry(session, &own->ports->sessions, link)
		list_for_each_entry(other, &session->channels, session_link)
			nexus->hold.held |= holds(other, nexus->lun);
	spin_unlock_irq(&strait_sessions_lock);
	return nexus->hold.held;
}
