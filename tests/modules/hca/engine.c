// SPDX-License-Identifier: GPL-2.0
/* The thread that stands for the hardware, and its list of what is due when. */
#include <linux/kthread.h>

#include "hca.h"

static struct task_struct *engine;
static DEFINE_SPINLOCK(jobs_lock); /* protects the list; nests inside hca_lock */
static LIST_HEAD(jobs); /* earliest first */

void hca_engine_wake(void)
{
	wake_up_process(engine);
}

void hca_job_init(struct hca_job *job, void (*run)(struct hca_job *job))
{
	INIT_LIST_HEAD(&job->link);
	job->run = run;
}

/* Has the job run at @due, unless it is due earlier. Any context. */
void hca_schedule(struct hca_job *job, ktime_t due)
{
	struct hca_job *later;
	unsigned long flags;
	bool first = false;

	spin_lock_irqsave(&jobs_lock, flags);
	if (list_empty(&job->link) || due < job->due) {
		list_del(&job->link);
		job->due = due;
		list_for_each_entry(later, &jobs, link)
			if (later->due > due)
				break;
		list_add_tail(&job->link, &later->link);
		first = list_is_first(&job->link, &jobs);
	}
	spin_unlock_irqrestore(&jobs_lock, flags);
	if (first)
		hca_engine_wake();
}

/* Return: whether it was scheduled. */
bool hca_cancel(struct hca_job *job)
{
	unsigned long flags;
	bool scheduled;

	lockdep_assert_held(&hca_mutex);

	spin_lock_irqsave(&jobs_lock, flags);
	scheduled = !list_empty(&job->link);
	list_del_init(&job->link);
	spin_unlock_irqrestore(&jobs_lock, flags);
	return scheduled;
}

static struct hca_job *take_job(ktime_t now)
{
	struct hca_job *job;

	spin_lock_irq(&jobs_lock);
	job = list_first_entry_or_null(&jobs, struct hca_job, link);
	if (job && job->due <= now)
		list_del_init(&job->link);
	else
		job = NULL;
	spin_unlock_irq(&jobs_lock);
	return job;
}

static void await_work(void)
{
	struct hca_job *job;
	ktime_t due;

	set_current_state(TASK_IDLE);
	spin_lock_irq(&jobs_lock);
	job = list_first_entry_or_null(&jobs, struct hca_job, link);
	due = job ? job->due : 0;
	spin_unlock_irq(&jobs_lock);
	if (!hca_link_has_input() && !kthread_should_stop() &&
	    (!job || due > ktime_get()))
		schedule_hrtimeout(job ? &due : NULL, HRTIMER_MODE_ABS);
	__set_current_state(TASK_RUNNING);
}

static int run(void *unused)
{
	struct hca_job *job;
	ktime_t now;

	while (!kthread_should_stop()) {
		mutex_lock(&hca_mutex);
		hca_link_receive();
		now = ktime_get();
		while ((job = take_job(now)))
			job->run(job);
		mutex_unlock(&hca_mutex);
		cond_resched();
		await_work();
	}
	return 0;
}

/* At a higher priority it would starve its CPU's workers, as no hardware does. */
int hca_engine_start(void)
{
	engine = kthread_run(run, NULL, "hca");
	return PTR_ERR_OR_ZERO(engine);
}

void hca_engine_stop(void)
{
	kthread_stop(engine);
}
