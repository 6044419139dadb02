/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels that have no header of their own here. */
#ifndef STRAIT_COMPAT_KERNEL_H
#define STRAIT_COMPAT_KERNEL_H

#include <linux/hrtimer.h>
#include <linux/sched/isolation.h>
#include <linux/workqueue.h>

struct ib_cq;
struct ib_pd;

/* tasklets.c */
void compat_await_notifications(struct ib_cq *cq);
bool compat_sends_inline_rightly(struct ib_pd *pd);

#ifndef STRAIT_HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

#ifndef STRAIT_HAVE_HK_TYPE
#define HK_TYPE_DOMAIN HK_FLAG_DOMAIN
#endif

#ifndef STRAIT_HAVE_PDE_DATA
#define pde_data PDE_DATA
#endif

/* It is const where the kernel lets it be. */
#define COMPAT_KOBJ_TYPE typeof(*((struct kobject *)0)->ktype)

#ifdef STRAIT_HAVE_KERNEL_CAP_FLAGS
#define compat_offers_signatures(ibdev) \
	((ibdev)->attrs.kernel_cap_flags & IBK_INTEGRITY_HANDOVER)
#else
#define compat_offers_signatures(ibdev) \
	((ibdev)->attrs.device_cap_flags & IB_DEVICE_INTEGRITY_HANDOVER)
#endif

/* A mask of 0 matches that ID alone. */
#ifdef STRAIT_HAVE_SERVICE_MASK
#define compat_cm_listen(id, service_id) ib_cm_listen(id, service_id, 0)
#else
#define compat_cm_listen ib_cm_listen
#endif

/* For absolute times by ktime_get(). */
static inline void
compat_hrtimer_setup(struct hrtimer *timer,
		     enum hrtimer_restart (*expired)(struct hrtimer *timer))
{
#ifdef STRAIT_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	timer->function = expired;
#endif
}

#endif /* STRAIT_COMPAT_KERNEL_H */
