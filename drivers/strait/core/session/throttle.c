// SPDX-License-Identifier: GPL-2.0
/*
 * Makes commands wait for their disk's limit and their initiator's, before they
 * have taken a buffer.
 *
 * A nexus books a short run of its commands, waits for their time, and only then
 * books the next. So all that share a limit take turns, however deep their queues.
 *
 * No command may wait until its initiator times it out. The end of a queue that
 * is too long is answered with TASK SET FULL, on which initiators send less.
 */
#include "compat-kernel.h"
#include "internal.h"

/* A run takes 1 ms of the tightest rate, or is one command. */
#define RUNS_PER_SECOND 1000
#define RUN_NS (NSEC_PER_SEC / RUNS_PER_SECOND)
/* Together, these two stay below the usual timeout of 30 s. */
#define LONGEST_QUEUE_NS (5 * NSEC_PER_SEC)
#define LONGEST_BOOKING_NS (20 * NSEC_PER_SEC)
/* A limit may be lifted, and a LUN mapped anew, at any time. */
#define LONGEST_SLEEP_NS (100 * NSEC_PER_MSEC)
#define LOOKUP_INTERVAL (HZ / 10)

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	strait_channel_kick(container_of(timer, struct strait_channel,
					 throttle.timer),
			    0);
	return HRTIMER_NORESTART;
}

void strait_throttle_init(struct strait_channel *ch)
{
	compat_hrtimer_setup(&ch->throttle.timer, timer_expired);
}

static void wake_at(struct strait_throttle *throttle, u64 now, u64 when)
{
	when = min(when, now + LONGEST_SLEEP_NS);
	if (throttle->wakes_at > now && throttle->wakes_at <= when)
		return;
	throttle->wakes_at = when;
	hrtimer_start(&throttle->timer, ns_to_ktime(when), HRTIMER_MODE_ABS);
}

/* Return: whether the nexus has a limit. */
static bool look_up(struct strait_channel *ch, struct strait_nexus *nexus)
{
	struct strait_nexus_limits *limits = &nexus->limits;
	const struct strait_session *session = ch->session;
	u64 generation = strait_limits_generation();
	const char *disk;

	if (limits->generation != generation ||
	    time_after(jiffies, limits->next_lookup)) {
		limits->generation = generation;
		limits->next_lookup = jiffies + LOOKUP_INTERVAL;
		disk = strait_lio_backstore_name(session->se_sess, nexus->lun);
		limits->of[STRAIT_LIMIT_DISK] =
			disk ? strait_limit_find(STRAIT_LIMIT_DISK, disk) : NULL;
		limits->of[STRAIT_LIMIT_INITIATOR] =
			strait_limit_find(STRAIT_LIMIT_INITIATOR, session->initiator) ?:
				strait_limit_find(STRAIT_LIMIT_INITIATOR,
						  session->acl);
	}
	return limits->of[STRAIT_LIMIT_DISK] ||
	       limits->of[STRAIT_LIMIT_INITIATOR];
}

/* Never 0, and another when one of its limits has changed, which voids its bookings. */
static u64 version_of(const struct strait_nexus *nexus)
{
	u64 sum = 0;
	int kind;

	for (kind = 0; kind < STRAIT_NR_LIMIT_KINDS; kind++)
		if (nexus->limits.of[kind])
			sum += READ_ONCE(nexus->limits.of[kind]->version);
	return sum;
}

/* What the limits of a nexus come to. A @rate of 0 is any. */
struct terms {
	u64 rate[STRAIT_NR_MEASURES];
	u64 earliest;
};

static void combine(const struct strait_nexus *nexus, struct terms *terms)
{
	int kind, i;

	for (kind = 0; kind < STRAIT_NR_LIMIT_KINDS; kind++) {
		const struct strait_limit *limit = nexus->limits.of[kind];

		if (!limit)
			continue;
		terms->earliest =
			max(terms->earliest, strait_limit_earliest(limit));
		for (i = 0; i < STRAIT_NR_MEASURES; i++)
			terms->rate[i] = min_not_zero(terms->rate[i],
						      READ_ONCE(limit->rate[i]));
	}
}

/*
 * Goes past the commands from @at on that @ns of the rates can start, which are
 * at least one, and adds them to @amount.
 */
static struct strait_node **skip(struct strait_node **at, u64 *amount,
				 const struct terms *terms, u64 ns)
{
	u64 most[STRAIT_NR_MEASURES];
	int i;

	for (i = 0; i < STRAIT_NR_MEASURES; i++)
		most[i] = terms->rate[i] ?
				  terms->rate[i] * (ns / NSEC_PER_USEC) /
					  USEC_PER_SEC :
				  U64_MAX;
	do {
		amount[STRAIT_COMMANDS]++;
		amount[STRAIT_BYTES] += waiting_cmd(*at)->task.req.length;
		at = &(*at)->next;
	} while (*at && amount[STRAIT_COMMANDS] < most[STRAIT_COMMANDS] &&
		 amount[STRAIT_BYTES] < most[STRAIT_BYTES]);
	return at;
}

/* Each further run is taken to wait as long as this one, of @amount, has to. */
static void shorten_queue(struct strait_nexus *nexus, const struct terms *terms,
			  const u64 *amount, u64 delay)
{
	u64 run_ns = RUN_NS, kept[STRAIT_NR_MEASURES] = {};
	int i;

	for (i = 0; i < STRAIT_NR_MEASURES; i++)
		if (terms->rate[i])
			run_ns = max(run_ns,
				     amount[i] * NSEC_PER_SEC / terms->rate[i]);

	strait_nexus_reject(nexus,
			    skip(&nexus->waiting.first, kept, terms,
				 LONGEST_QUEUE_NS / DIV_ROUND_UP(delay, run_ns)),
			    STRAIT_REJECT_QUEUE_FULL);
}

/* Return: false if the whole queue has been refused instead. */
static bool book_run(struct strait_channel *ch, struct strait_nexus *nexus,
		     u64 now, u64 version)
{
	u64 amount[STRAIT_NR_MEASURES] = {}, start = 0;
	struct strait_node *node, *end;
	struct terms terms = {};
	int kind;

	combine(nexus, &terms);
	if (terms.earliest > now + LONGEST_BOOKING_NS) {
		strait_nexus_reject(nexus, &nexus->waiting.first,
				    STRAIT_REJECT_QUEUE_FULL);
		return false;
	}

	end = *skip(&nexus->waiting.first, amount, &terms, RUN_NS);
	for (kind = 0; kind < STRAIT_NR_LIMIT_KINDS; kind++)
		if (nexus->limits.of[kind])
			start = max(start,
				    strait_limit_book(nexus->limits.of[kind],
						      now, amount));

	for (node = nexus->waiting.first; node != end; node = node->next)
		waiting_cmd(node)->booking = (struct strait_booking){
			.serial = waiting_cmd(node)->serial,
			.version = version,
			.start = start > now ? start : 0,
		};
	if (start > now) {
		strait_count(&ch->stats, STRAIT_COUNT_LIMIT_WAITS,
			     amount[STRAIT_COMMANDS]);
		shorten_queue(nexus, &terms, amount, start - now);
	}
	return true;
}

static bool delays(struct strait_channel *ch, struct strait_nexus *nexus)
{
	const struct strait_cmd *cmd = waiting_cmd(nexus->waiting.first);
	const struct strait_booking *booking = &cmd->booking;
	u64 version = version_of(nexus);
	bool booked = booking->serial == cmd->serial &&
		      booking->version == version;
	u64 now;

	if (booked && !booking->start)
		return false;

	now = ktime_get_ns();
	if (!booked && !book_run(ch, nexus, now, version))
		return true;
	if (booking->start <= now)
		return false;
	wake_at(&ch->throttle, now, booking->start);
	return true;
}

/*
 * In the poller. Return: whether the first command that waits in @nexus must not
 * start yet, or is gone. The channel gets a turn when its time has come.
 */
bool strait_throttle_delays(struct strait_channel *ch,
			    struct strait_nexus *nexus)
{
	bool delayed;

	if (nexus->for_queries)
		return false;

	rcu_read_lock();
	delayed = look_up(ch, nexus) && delays(ch, nexus);
	rcu_read_unlock();
	return delayed;
}
