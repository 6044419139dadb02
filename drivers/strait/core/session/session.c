// SPDX-License-Identifier: GPL-2.0
/* Sessions: their names, their channels and their counters. */
#include "compat-kernel.h"
#include "internal.h"

/* Protects what the structures of this layer say that it does. */
DEFINE_SPINLOCK(strait_sessions_lock);

atomic64_t strait_refused_logins;
static atomic64_t last_session_id;
const struct strait_session_dirs *strait_session_dirs __ro_after_init;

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

/* Return: an open channel from before @end, with a reference to its memory. */
static struct strait_channel *get_open_channel(struct strait_session *session,
					       u32 end)
{
	struct strait_channel *ch, *found = NULL;

	spin_lock_irq(&strait_sessions_lock);
	list_for_each_entry(ch, &session->channels, session_link) {
		if (ch->index < end && strait_channel_is_open(ch)) {
			kobject_get(&ch->kobj);
			found = ch;
			break;
		}
	}
	spin_unlock_irq(&strait_sessions_lock);
	return found;
}

/* Closes the channels that it has now. The initiator may log in again. */
void strait_session_end(struct strait_session *session)
{
	u32 end = atomic_read(&session->next_channel);
	struct strait_channel *ch;

	while ((ch = get_open_channel(session, end))) {
		strait_channel_fail(ch, "the administrator has ended it");
		kobject_put(&ch->kobj);
	}
}

void strait_count_refused_login(void)
{
	atomic64_inc(&strait_refused_logins);
}
EXPORT_SYMBOL_GPL(strait_count_refused_login);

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

	strait_luns_free(session);
	kfree(session->acl);
	kfree(session->target);
	kfree(session->initiator);
	kfree(session);
}

static COMPAT_KOBJ_TYPE session_type = {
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
	session->next_report = jiffies;
	xa_init(&session->luns);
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

	session->luns_file =
		proc_create_seq_data(kobject_name(&session->kobj), 0444,
				     strait_session_dirs->luns_parent,
				     strait_session_dirs->luns, session);
	return session->luns_file ? strait_port_pair_join(session) : -ENOMEM;
}
EXPORT_SYMBOL_GPL(strait_session_open);

/* For the log. Any context. */
const char *strait_session_initiator(struct strait_session *session)
{
	unsigned long flags;
	bool open;

	spin_lock_irqsave(&strait_sessions_lock, flags);
	open = session->ports;
	spin_unlock_irqrestore(&strait_sessions_lock, flags);
	return open ? session->initiator : "an initiator";
}

void strait_session_destroy(struct strait_session *session)
{
	spin_lock_irq(&strait_sessions_lock);
	WARN_ON(!list_empty(&session->channels));
	if (session->ports)
		strait_port_pair_leave(session);
	spin_unlock_irq(&strait_sessions_lock);

	proc_remove(session->luns_file);
	strait_remove_dir(&session->kobj);
	kobject_put(&session->kobj);
}
EXPORT_SYMBOL_GPL(strait_session_destroy);
