// SPDX-License-Identifier: GPL-2.0
/* Calls consumers' handlers as the real drivers do: vector n interrupts CPU n. */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/smp.h>

#include "hca.h"

/* There are three ways to reach it, and each delivers all of @notices. */
struct vector {
	struct list_head notices;
	struct irq_work from_here;
	call_single_data_t from_elsewhere;
	struct work_struct lenient;
};

static struct vector *vectors;
static DEFINE_SPINLOCK(notices_lock); /* for every notice; nests in hca_lock */

static void deliver_all(void *data)
{
	struct vector *vector = data;
	struct hca_notice *notice;
	unsigned long flags;

	spin_lock_irqsave(&notices_lock, flags);
	while ((notice = list_first_entry_or_null(&vector->notices,
						  struct hca_notice, link))) {
		list_del_init(&notice->link);
		notice->running++;
		spin_unlock_irqrestore(&notices_lock, flags);
		notice->deliver(notice);
		spin_lock_irqsave(&notices_lock, flags);
		notice->running--;
	}
	spin_unlock_irqrestore(&notices_lock, flags);
}

static void deliver_from_here(struct irq_work *work)
{
	deliver_all(container_of(work, struct vector, from_here));
}

static void deliver_leniently(struct work_struct *work)
{
	deliver_all(container_of(work, struct vector, lenient));
}

void hca_notice_init(struct hca_notice *notice, unsigned int vector,
		     void (*deliver)(struct hca_notice *notice))
{
	INIT_LIST_HEAD(&notice->link);
	notice->vector = vector;
	notice->deliver = deliver;
}

/* Any context. An offline CPU's interrupts come to this one. */
void hca_raise(struct hca_notice *notice)
{
	struct vector *vector = &vectors[notice->vector];
	unsigned long flags;

	spin_lock_irqsave(&notices_lock, flags);
	if (list_empty(&notice->link))
		list_add_tail(&notice->link, &vector->notices);

	if (!hca_switch(hard_interrupts))
		queue_work(system_highpri_wq, &vector->lenient);
	else if (notice->vector == smp_processor_id() ||
		 smp_call_function_single_async(notice->vector,
						&vector->from_elsewhere) ==
			 -ENXIO)
		irq_work_queue(&vector->from_here);
	spin_unlock_irqrestore(&notices_lock, flags);
}

/* Like synchronize_irq(): what has been raised is delivered first. */
void hca_notice_await(struct hca_notice *notice)
{
	for (;;) {
		bool busy;

		spin_lock_irq(&notices_lock);
		busy = notice->running || !list_empty(&notice->link);
		spin_unlock_irq(&notices_lock);
		if (!busy)
			return;
		usleep_range(100, 200);
	}
}

int hca_interrupts_start(void)
{
	unsigned int i;

	vectors = kcalloc(nr_cpu_ids, sizeof(*vectors), GFP_KERNEL);
	if (!vectors)
		return -ENOMEM;
	for (i = 0; i < nr_cpu_ids; i++) {
		INIT_LIST_HEAD(&vectors[i].notices);
		init_irq_work(&vectors[i].from_here, deliver_from_here);
		INIT_CSD(&vectors[i].from_elsewhere, deliver_all, &vectors[i]);
		INIT_WORK(&vectors[i].lenient, deliver_leniently);
	}
	return 0;
}

void hca_interrupts_stop(void)
{
	unsigned int i;

	/* Each CPU takes its calls in order. */
	kick_all_cpus_sync();
	for (i = 0; i < nr_cpu_ids; i++) {
		irq_work_sync(&vectors[i].from_here);
		flush_work(&vectors[i].lenient);
	}
	kfree(vectors);
}
