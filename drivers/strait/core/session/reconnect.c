// SPDX-License-Identifier: GPL-2.0
/*
 * Port pairs: what the successive sessions between two ports have in common.
 *
 * A pair is remembered for a while after its last session. A login that takes
 * back no more channels than the pair has had is a reconnect, and is let in even
 * where memory is too short for a newcomer: its host has disks that depend on it.
 */
#include "internal.h"

/* As long as ib_srp goes on trying by default. */
#define REMEMBERED_FOR (600 * HZ)
#define MAX_REMEMBERED 1024

/* Under strait_sessions_lock. */
static LIST_HEAD(pairs);
static LIST_HEAD(unused_pairs); /* oldest first */
static unsigned int nr_unused;

static void free_pair(struct strait_port_pair *ports)
{
	kfree(ports->initiator);
	kfree(ports->target);
	kfree(ports);
}

static void remove_from_unused(struct strait_port_pair *ports)
{
	list_del(&ports->unused_link);
	nr_unused--;
}

/* Forgets those that have expired, and the oldest beyond @keep. */
static void forget(unsigned int keep)
{
	struct strait_port_pair *ports, *next;

	lockdep_assert_held(&strait_sessions_lock);

	list_for_each_entry_safe(ports, next, &unused_pairs, unused_link) {
		if (nr_unused <= keep && time_before(jiffies, ports->expires))
			break;
		remove_from_unused(ports);
		list_del(&ports->link);
		free_pair(ports);
	}
}

static struct strait_port_pair *find_pair(const struct strait_session *session)
{
	struct strait_port_pair *ports;

	list_for_each_entry(ports, &pairs, link)
		if (ports->protocol == session->protocol &&
		    !strcmp(ports->initiator, session->initiator) &&
		    !strcmp(ports->target, session->target))
			return ports;
	return NULL;
}

/* Joins a session that has its names to its pair, and to that pair's holds. */
int strait_port_pair_join(struct strait_session *session)
{
	struct strait_port_pair *ports, *new = kzalloc(sizeof(*new), GFP_KERNEL);

	if (!new)
		return -ENOMEM;
	new->protocol = session->protocol;
	new->initiator = kstrdup(session->initiator, GFP_KERNEL);
	new->target = kstrdup(session->target, GFP_KERNEL);
	INIT_LIST_HEAD(&new->sessions);
	if (!new->initiator || !new->target) {
		free_pair(new);
		return -ENOMEM;
	}

	spin_lock_irq(&strait_sessions_lock);
	forget(MAX_REMEMBERED);
	ports = find_pair(session);
	if (!ports) {
		swap(ports, new);
		list_add(&ports->link, &pairs);
	} else if (list_empty(&ports->sessions)) {
		remove_from_unused(ports);
	}
	list_add_tail(&session->link, &ports->sessions);
	session->ports = ports;
	strait_holds_changed(ports);
	spin_unlock_irq(&strait_sessions_lock);

	if (new)
		free_pair(new);
	return 0;
}

void strait_port_pair_leave(struct strait_session *session)
{
	struct strait_port_pair *ports = session->ports;

	lockdep_assert_held(&strait_sessions_lock);

	list_del(&session->link);
	if (!list_empty(&ports->sessions))
		return;

	/* Refused logins must not push out the pairs that may come back. */
	if (!ports->most_channels) {
		list_del(&ports->link);
		return free_pair(ports);
	}
	ports->expires = jiffies + REMEMBERED_FOR;
	list_add_tail(&ports->unused_link, &unused_pairs);
	nr_unused++;
	forget(MAX_REMEMBERED);
}

static u32 count_other_channels(struct strait_port_pair *ports,
				const struct strait_channel *own)
{
	struct strait_session *session;
	struct strait_channel *ch;
	u32 count = 0;

	list_for_each_entry(session, &ports->sessions, link)
		list_for_each_entry(ch, &session->channels, session_link)
			count += ch != own && strait_channel_is_open(ch);
	return count;
}

static bool is_known_host(const struct strait_channel *ch)
{
	struct strait_port_pair *ports;

	list_for_each_entry(ports, &pairs, link)
		if (ports->protocol == ch->protocol &&
		    strait_same_host(&ports->host, &ch->qp.link.peer))
			return true;
	return false;
}

/* Before a login has given its names, its address has to do. */
bool strait_is_reconnect(const struct strait_channel *ch)
{
	struct strait_port_pair *ports;
	bool reconnect;

	spin_lock_irq(&strait_sessions_lock);
	forget(MAX_REMEMBERED);
	ports = ch->session->ports;
	if (ports)
		reconnect = count_other_channels(ports, ch) <
			    ports->most_channels;
	else
		reconnect = is_known_host(ch);
	spin_unlock_irq(&strait_sessions_lock);
	return reconnect;
}

/* A channel of an open session has been given its memory. */
void strait_port_pair_note_channel(const struct strait_channel *ch)
{
	struct strait_port_pair *ports = ch->session->ports;

	spin_lock_irq(&strait_sessions_lock);
	ports->host = ch->qp.link.peer;
	ports->most_channels =
		max(ports->most_channels, count_other_channels(ports, ch) + 1);
	spin_unlock_irq(&strait_sessions_lock);
}

/* No session is left. */
void strait_port_pairs_exit(void)
{
	spin_lock_irq(&strait_sessions_lock);
	forget(0);
	spin_unlock_irq(&strait_sessions_lock);
}
