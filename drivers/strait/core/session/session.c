// SPDX-License-Identifier: GPL-2.0
/*
 * Sessions, and the LUN hold that separates one connection from the next.
 *
 * An initiator that reconnects sends its unanswered writes again, and then
 * newer ones. An old copy that is still inside a slow disk must not land after
 * those. So a closing channel tells which LUNs it is still busy in, and every
 * session between the same two ports holds its commands for these LUNs back.
 * Other LUNs are served meanwhile. Reads count too, or each reconnect would lose
 * more of the pool to a disk that hangs.
 */
#include "internal.h"

/* Protects the list, and what struct strait_session and _channel say. */
DEFINE_SPINLOCK(strait_sessions_lock);
static LIST_HEAD(sessions);

static atomic64_t last_session_id;
const struct strait_session_dirs *strait_session_dirs __ro_after_init;

static bool is_open(const struct strait_session *session)
{
	return !list_empty(&session->link);
}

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

	if (!is_open(changed))
		return;

	list_for_each_entry(session, &sessions, link) {
		if (!same_nexus(session, changed))
			continue;
		list_for_each_entry(ch, &session->channels, session_link)
			held |= ch->busy_luns;
	}

	list_for_each_entry(session, &sessions, link) {
		if (session->held_luns == held || !same_nexus(session, changed))
			continue;
		WRITE_ONCE(session->held_luns, held);
		list_for_each_entry(ch, &session->channels, session_link)
			strait_channel_kick(ch, 0);
	}
}

/* For a channel that is closing. @luns is made of strait_lun_bit(). */
void strait_session_set_busy_luns(struct strait_channel *ch, u64 luns)
{
	lockdep_assert_held(&strait_sessions_lock);

	if (ch->busy_luns == luns)
		return;
	ch->busy_luns = luns;
	update_held_luns(ch->session);
}

/* One channel has lost the initiator. The idle ones would never notice. */
void strait_session_probe(struct strait_session *session)
{
	struct strait_channel *ch;
	unsigned long flags;

	spin_lock_irqsave(&strait_sessions_lock, flags);
	list_for_each_entry(ch, &session->channels, session_link)
		if (strait_channel_is_open(ch))
			strait_channel_kick(ch, STRAIT_EVENT_PROBE);
	spin_unlock_irqrestore(&strait_sessions_lock, flags);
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
	*sum = session->closed_stats;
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
	add_stats(&ch->session->closed_stats, &ch->stats);
	spin_unlock_irq(&strait_sessions_lock);
}

static void release_session(struct kobject *kobj)
{
	struct strait_session *session =
		container_of(kobj, struct strait_session, kobj);

	kfree(session->acl);
	kfree(session->target);
	kfree(session->initiator);
	kfree(session);
}

static const struct kobj_type session_type = {
	.release = release_session,
	.sysfs_ops = &kobj_sysfs_ops,
};

void strait_sessions_init(const struct strait_session_dirs *dirs)
{
	strait_session_dirs = dirs;
}

struct strait_session *
strait_session_create(const struct strait_protocol *protocol)
{
	struct strait_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return NULL;

	session->protocol = protocol;
	session->id = atomic64_inc_return(&last_session_id);
	session->account.owner = session->id;
	INIT_LIST_HEAD(&session->link);
	INIT_LIST_HEAD(&session->channels);
	kobject_init(&session->kobj, &session_type);
	return session;
}
EXPORT_SYMBOL_GPL(strait_session_create);

/* An initiator may choose its own name, which goes into sysfs and the log. */
static char *printable(const char *name)
{
	return kasprintf(GFP_KERNEL, "%*pE", (int)strlen(name), name);
}

int strait_session_open(struct strait_session *session,
			const struct strait_session_params *params)
{
	int err;

	session->se_sess = params->se_sess;
	session->initiator = printable(params->initiator);
	session->target = printable(params->target);
	session->acl = printable(strait_lio_acl_name(params->se_sess));
	if (!session->initiator || !session->target || !session->acl)
		return -ENOMEM;

	err = kobject_add(&session->kobj, strait_session_dirs->parent, "%llu",
			  session->id);
	if (!err)
		err = sysfs_create_groups(&session->kobj,
					  strait_session_dirs->session);
	if (err)
		return err;

	spin_lock_irq(&strait_sessions_lock);
	list_add_tail(&session->link, &sessions);
	update_held_luns(session);
	spin_unlock_irq(&strait_sessions_lock);
	return 0;
}
EXPORT_SYMBOL_GPL(strait_session_open);

/* For the log. Any context. */
const char *strait_session_initiator(struct strait_session *session)
{
	unsigned long flags;
	bool open;

	spin_lock_irqsave(&strait_sessions_lock, flags);
	open = is_open(session);
	spin_unlock_irqrestore(&strait_sessions_lock, flags);
	return open ? session->initiator : "an initiator";
}

void strait_session_destroy(struct strait_session *session)
{
	spin_lock_irq(&strait_sessions_lock);
	WARN_ON(!list_empty(&session->channels));
	list_del(&session->link);
	spin_unlock_irq(&strait_sessions_lock);

	strait_remove_dir(&session->kobj);
	kobject_put(&session->kobj);
}
EXPORT_SYMBOL_GPL(strait_session_destroy);
