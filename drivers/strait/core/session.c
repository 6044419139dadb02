// SPDX-License-Identifier: GPL-2.0
/*
 * Sessions, and the fence between one connection and the next.
 *
 * An initiator that reconnects sends its unanswered writes again, and then
 * newer ones. An old copy that is still inside a slow disk must not land after
 * those. So a closing channel publishes the LUNs that it has commands in, its
 * "unsettled" LUNs, and every session between the same two ports holds its
 * commands for these LUNs back. Other LUNs are served meanwhile. Reads count
 * too, or each reconnect would sink more of the pool into a disk that hangs.
 */
#include "core.h"

/* Protects the list, and what struct strait_session and _channel say. */
DEFINE_SPINLOCK(strait_sessions_lock);
static LIST_HEAD(sessions);
static atomic64_t last_session_id;

static bool same_nexus(const struct strait_session *a,
		       const struct strait_session *b)
{
	return a->protocol == b->protocol &&
	       !strcmp(a->initiator, b->initiator) &&
	       !strcmp(a->target, b->target);
}

static void update_held_luns(const struct strait_session *changed)
{
	struct strait_session *session;
	struct strait_channel *ch;
	u64 held = 0;

	lockdep_assert_held(&strait_sessions_lock);

	list_for_each_entry(session, &sessions, link) {
		if (!same_nexus(session, changed))
			continue;
		list_for_each_entry(ch, &session->channels, session_link)
			held |= ch->unsettled_luns;
	}

	list_for_each_entry(session, &sessions, link) {
		if (session->held_luns == held || !same_nexus(session, changed))
			continue;
		WRITE_ONCE(session->held_luns, held);
		list_for_each_entry(ch, &session->channels, session_link)
			strait_channel_kick(ch, STRAIT_EVENT_RETRY);
	}
}

/**
 * strait_session_mark_closing() - the one transition that callers race for
 * @ch: the channel
 *
 * Until its poller has stopped and looked, every LUN counts as unsettled.
 *
 * Return: whether this call made the transition.
 */
bool strait_session_mark_closing(struct strait_channel *ch)
{
	unsigned long flags;
	bool first;

	spin_lock_irqsave(&strait_sessions_lock, flags);
	first = !ch->closing;
	if (first) {
		WRITE_ONCE(ch->closing, true);
		ch->unsettled_luns = U64_MAX;
		update_held_luns(ch->session);
	}
	spin_unlock_irqrestore(&strait_sessions_lock, flags);
	return first;
}

/* Called by the poller of a channel that starts no more commands. */
void strait_session_settle(struct strait_channel *ch)
{
	u64 unsettled = 0;
	u32 i;

	for (i = 0; i < ch->nr_cmds; i++) {
		struct strait_cmd *cmd = ch->cmds[i];

		if (cmd->stage == STRAIT_STAGE_RUNNING)
			unsettled |= strait_lun_bit(cmd->req.lun);
	}

	spin_lock_irq(&strait_sessions_lock);
	if (ch->unsettled_luns != unsettled) {
		ch->unsettled_luns = unsettled;
		update_held_luns(ch->session);
	}
	ch->finished = ch->state == STRAIT_CHANNEL_DRAINED && !ch->nr_active;
	spin_unlock_irq(&strait_sessions_lock);
}

static void add_stats(struct strait_stats *sum, const struct strait_stats *part)
{
	int i;

	for (i = 0; i < STRAIT_NR_COUNTERS; i++)
		sum->count[i] += READ_ONCE(part->count[i]);
	for (i = 0; i < STRAIT_NR_VERDICTS; i++)
		sum->refused[i] += READ_ONCE(part->refused[i]);
}

void strait_session_stats(struct strait_session *session,
			  struct strait_stats *sum)
{
	struct strait_channel *ch;

	spin_lock_irq(&strait_sessions_lock);
	*sum = session->departed;
	list_for_each_entry(ch, &session->channels, session_link)
		add_stats(sum, &ch->stats);
	spin_unlock_irq(&strait_sessions_lock);
}

void strait_session_add_channel(struct strait_channel *ch)
{
	spin_lock_irq(&strait_sessions_lock);
	list_add_tail(&ch->session_link, &ch->session->channels);
	spin_unlock_irq(&strait_sessions_lock);
}

void strait_session_remove_channel(struct strait_channel *ch)
{
	spin_lock_irq(&strait_sessions_lock);
	list_del(&ch->session_link);
	add_stats(&ch->session->departed, &ch->stats);
	spin_unlock_irq(&strait_sessions_lock);
}

struct strait_session *
strait_session_create(const struct strait_session_params *params)
{
	struct strait_session *session = kzalloc(sizeof(*session), GFP_KERNEL);
	int err;

	if (!session)
		return ERR_PTR(-ENOMEM);

	session->protocol = params->protocol;
	session->se_sess = params->se_sess;
	session->id = atomic64_inc_return(&last_session_id);
	INIT_LIST_HEAD(&session->channels);
	session->initiator = kstrdup(params->initiator, GFP_KERNEL);
	session->target = kstrdup(params->target, GFP_KERNEL);
	session->acl = kstrdup(params->se_sess->se_node_acl->initiatorname,
			       GFP_KERNEL);
	if (!session->initiator || !session->target || !session->acl) {
		strait_session_free(session);
		return ERR_PTR(-ENOMEM);
	}

	/* From here on, the last reference to the kobject frees the session. */
	err = strait_sysfs_add_session(session);
	if (err) {
		kobject_put(&session->kobj);
		return ERR_PTR(err);
	}

	spin_lock_irq(&strait_sessions_lock);
	list_add_tail(&session->link, &sessions);
	update_held_luns(session);
	spin_unlock_irq(&strait_sessions_lock);
	return session;
}
EXPORT_SYMBOL_GPL(strait_session_create);

void strait_session_destroy(struct strait_session *session)
{
	spin_lock_irq(&strait_sessions_lock);
	WARN_ON(!list_empty(&session->channels));
	list_del(&session->link);
	spin_unlock_irq(&strait_sessions_lock);

	kobject_del(&session->kobj);
	kobject_put(&session->kobj);
}
EXPORT_SYMBOL_GPL(strait_session_destroy);

void strait_session_free(struct strait_session *session)
{
	kfree(session->acl);
	kfree(session->target);
	kfree(session->initiator);
	kfree(session);
}
