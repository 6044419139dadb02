// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/driver/strait/<session>: a line of counters for each LUN. A file for each
 * counter, as in sysfs, would be a hundred for each LUN of each session.
 */
#include <linux/seq_file.h>

#include "compat-kernel.h"
#include "internal.h"

/* clang-format off */
#define VERDICT_NAME(id, name) \
	[STRAIT_REFUSED_##id] = "refused_" #name,

static const char *const verdict_names[] = {
	[STRAIT_ADMITTED] = "express",
	STRAIT_REFUSALS(VERDICT_NAME)
};

/* clang-format on */

static const char *const operation_names[] = {
	[STRAIT_OPERATION_OTHER] = "other",
	[STRAIT_OPERATION_WRITE] = "write",
	[STRAIT_OPERATION_READ] = "read",
};

static struct strait_session *session_of(const struct seq_file *seq)
{
	return pde_data(file_inode(seq->file));
}

/* The position is the LUN's number, and a session keeps its LUNs to the end. */
static void *luns_start(struct seq_file *seq, loff_t *pos)
{
	unsigned long number = *pos;

	if (!xa_find(&session_of(seq)->luns, &number, LONG_MAX - 1, XA_PRESENT))
		return NULL;
	*pos = number;
	return pos;
}

static void *luns_next(struct seq_file *seq, void *unused, loff_t *pos)
{
	++*pos;
	return luns_start(seq, pos);
}

static void luns_stop(struct seq_file *seq, void *unused)
{
}

static void show_operation(struct seq_file *seq, const char *name,
			   const struct strait_operation_stats *stats)
{
	int i;

	seq_printf(seq, " %s_bytes=%llu %s_errors=%llu %s_ns=%llu %s_latencies",
		   name, u64_stats_read(&stats->bytes), name,
		   u64_stats_read(&stats->errors), name,
		   u64_stats_read(&stats->ns), name);
	for (i = 0; i < STRAIT_NR_LATENCIES; i++)
		seq_put_decimal_ull(seq, i ? "," : "=",
				    u64_stats_read(&stats->latencies[i]));
}

static int luns_show(struct seq_file *seq, void *pos)
{
	unsigned long number = *(loff_t *)pos;
	struct strait_lun_totals totals;
	int i;

	strait_lun_add_up(session_of(seq), number, &totals);
	seq_printf(seq, "lun=%lu waiting=%u running=%u", number, totals.waiting,
		   totals.running);
	for (i = 0; i < STRAIT_NR_OPERATIONS; i++)
		show_operation(seq, operation_names[i], &totals.of[i]);
	for (i = 0; i < STRAIT_NR_VERDICTS; i++)
		if (u64_stats_read(&totals.verdicts[i]))
			seq_printf(seq, " %s=%llu", verdict_names[i],
				   u64_stats_read(&totals.verdicts[i]));
	seq_putc(seq, '\n');
	return 0;
}

const struct seq_operations strait_lun_lines = {
	.start = luns_start,
	.next = luns_next,
	.stop = luns_stop,
	.show = luns_show,
};
