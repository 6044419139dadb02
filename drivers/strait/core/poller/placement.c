// SPDX-License-Identifier: GPL-2.0
/*
 * Which poller gets a channel, and which CPU a poller runs on.
 *
 * Both follow from the machine, the settings and the order of the logins alone,
 * so they come out the same on every boot. A channel never leaves its poller.
 * When the poller's own CPU goes offline or is forbidden, the whole poller moves
 * to another CPU, and back again when it can.
 */
#include <linux/cpu.h>
#include <linux/sched/isolation.h>

#include "compat-kernel.h"
#include "internal.h"

/* Protects all of these. Nests inside the CPU hotplug lock. */
static DEFINE_MUTEX(placement_mutex);
static DEFINE_PER_CPU(struct strait_poller *, pollers); /* by home */
static struct cpumask wanted; /* by the administrator; empty for no wish */
static struct cpumask usable; /* never empty after initialisation */

/* Constant while the module is loaded. */
static enum cpuhp_state hotplug_state;
static strait_round_fn round_fn;

/* A CPU of the adapter's node is full with this many channels more than another. */
#define NODE_LEAD 4

/* What speaks against a CPU, the weightiest first. */
enum load {
	LOAD_DISTANCE, /* 1 if it is off the adapter's node, which has room */
	LOAD_SESSION, /* channels of the same session */
	LOAD_HOST, /* of the same initiator */
	LOAD_CPU, /* of anybody */
	LOAD_CORE, /* the same, with those on sibling threads */
	NR_LOADS,
};

static DEFINE_PER_CPU(unsigned int[NR_LOADS], loads); /* scratch */

/* A closing channel does not count, so its successor can take its place. */
static void count_channels(const struct strait_poller *poller,
			   const struct strait_placement *newcomer)
{
	unsigned int *load = per_cpu(loads, poller->cpu);
	struct strait_placement *placed;
	int sibling;

	list_for_each_entry(placed, &poller->placements, link) {
		if (READ_ONCE(placed->leaving))
			continue;
		load[LOAD_CPU]++;
		for_each_cpu(sibling, topology_sibling_cpumask(poller->cpu))
			per_cpu(loads, sibling)[LOAD_CORE]++;
		if (!newcomer)
			continue;
		load[LOAD_SESSION] += placed->session == newcomer->session;
		load[LOAD_HOST] +=
			strait_same_host(placed->host, newcomer->host);
	}
}

static void mark_distant(int node)
{
	unsigned int *load, fewest = UINT_MAX;
	int cpu;

	for_each_cpu_and(cpu, &usable, cpumask_of_node(node))
		fewest = min(fewest, per_cpu(loads, cpu)[LOAD_CPU]);
	for_each_cpu(cpu, &usable) {
		load = per_cpu(loads, cpu);
		load[LOAD_DISTANCE] = cpu_to_node(cpu) != node &&
				      fewest < load[LOAD_CPU] + NODE_LEAD;
	}
}

static bool is_less_loaded(int cpu, int than)
{
	const unsigned int *a = per_cpu(loads, cpu), *b = per_cpu(loads, than);
	int i;

	for (i = 0; i < NR_LOADS; i++)
		if (a[i] != b[i])
			return a[i] < b[i];
	return false;
}

/* @newcomer is NULL if the CPU is for a poller that has to move. */
static int choose_cpu(int node, const struct strait_placement *newcomer)
{
	int cpu, best = cpumask_first(&usable);

	lockdep_assert_held(&placement_mutex);

	for_each_possible_cpu(cpu)
		memset(per_cpu(loads, cpu), 0, sizeof(per_cpu(loads, cpu)));
	for_each_possible_cpu(cpu)
		if (per_cpu(pollers, cpu))
			count_channels(per_cpu(pollers, cpu), newcomer);
	if (node != NUMA_NO_NODE)
		mark_distant(node);

	for_each_cpu(cpu, &usable)
		if (is_less_loaded(cpu, best))
			best = cpu;
	return best;
}

/* Sets @placement->poller, which is on @node, the adapter's, until that is full. */
int strait_placement_add(struct strait_placement *placement, int node)
{
	struct strait_poller *poller;
	int cpu;

	cpus_read_lock();
	mutex_lock(&placement_mutex);
	cpu = choose_cpu(node, placement);
	poller = per_cpu(pollers, cpu) ?: strait_poller_start(cpu, round_fn);
	if (!IS_ERR(poller)) {
		per_cpu(pollers, cpu) = poller;
		placement->poller = poller;
		list_add_tail(&placement->link, &poller->placements);
	}
	mutex_unlock(&placement_mutex);
	cpus_read_unlock();
	return PTR_ERR_OR_ZERO(poller);
}

void strait_placement_remove(struct strait_placement *placement)
{
	mutex_lock(&placement_mutex);
	list_del(&placement->link);
	mutex_unlock(&placement_mutex);
}

static void move(struct strait_poller *poller, int cpu)
{
	if (!set_cpus_allowed_ptr(poller->task, cpumask_of(cpu)))
		WRITE_ONCE(poller->cpu, cpu);
}

static bool use(const struct cpumask *cpus, int leaving)
{
	cpumask_and(&usable, cpus, cpu_online_mask);
	if (leaving >= 0)
		cpumask_clear_cpu(leaving, &usable);
	return !cpumask_empty(&usable);
}

/* Follows every change. @leaving is a CPU that is going offline, or -1. */
static void rearrange(int leaving)
{
	struct strait_poller *poller;
	int cpu;

	lockdep_assert_held(&placement_mutex);

	/* Serving on a forbidden CPU is better than not serving. */
	rcu_read_lock(); /* for the housekeeping mask */
	if (!use(&wanted, leaving) &&
	    !use(housekeeping_cpumask(HK_TYPE_DOMAIN), leaving))
		use(cpu_online_mask, leaving);
	rcu_read_unlock();

	for_each_cpu(cpu, &usable)
		if (per_cpu(pollers, cpu))
			move(per_cpu(pollers, cpu), cpu);
	for_each_possible_cpu(cpu) {
		poller = per_cpu(pollers, cpu);
		if (poller && !cpumask_test_cpu(poller->cpu, &usable))
			move(poller, choose_cpu(poller->node, NULL));
	}
}

static int cpu_came(unsigned int cpu)
{
	mutex_lock(&placement_mutex);
	rearrange(-1);
	mutex_unlock(&placement_mutex);
	return 0;
}

static int cpu_goes(unsigned int cpu)
{
	mutex_lock(&placement_mutex);
	rearrange(cpu);
	mutex_unlock(&placement_mutex);
	return 0;
}

/* An empty set lifts the restriction. */
int strait_placement_restrict(const struct cpumask *cpus)
{
	int err = -EINVAL;

	cpus_read_lock();
	mutex_lock(&placement_mutex);
	if (cpumask_empty(cpus) || cpumask_intersects(cpus, cpu_online_mask)) {
		cpumask_copy(&wanted, cpus);
		rearrange(-1);
		err = 0;
	}
	mutex_unlock(&placement_mutex);
	cpus_read_unlock();
	return err;
}

int strait_placement_show(char *buffer)
{
	int length;

	mutex_lock(&placement_mutex);
	length = sysfs_emit(buffer, "%*pbl\n", cpumask_pr_args(&wanted));
	mutex_unlock(&placement_mutex);
	return length;
}

int strait_pollers_init(strait_round_fn round)
{
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "strait:online",
				      cpu_came, cpu_goes);

	if (state < 0)
		return state;
	hotplug_state = state;
	round_fn = round;
	return 0;
}

/* There are no channels any more. */
void strait_pollers_exit(void)
{
	struct strait_poller *poller;
	int cpu;

	cpuhp_remove_state_nocalls(hotplug_state);
	synchronize_rcu();

	/* The parameter can be written until the module is gone. */
	for_each_possible_cpu(cpu) {
		mutex_lock(&placement_mutex);
		poller = per_cpu(pollers, cpu);
		per_cpu(pollers, cpu) = NULL;
		mutex_unlock(&placement_mutex);
		if (poller)
			strait_poller_stop(poller);
	}
}
