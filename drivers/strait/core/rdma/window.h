/* SPDX-License-Identifier: GPL-2.0 */
/* A send queue's window: how much data it may have posted at a time. */
#ifndef STRAIT_RDMA_WINDOW_H
#define STRAIT_RDMA_WINDOW_H

#include <linux/types.h>

#define STRAIT_MIN_WINDOW (1024U * 1024)
/* 400 Gb/s over 300 microseconds, twice. */
#define STRAIT_MAX_WINDOW (32 * STRAIT_MIN_WINDOW)

/* It belongs to the queue pair's poller. */
struct strait_window {
	u32 bytes; /* sysfs reads it at any time */
	u32 round_trip; /* the shortest that has been seen */
};

static inline void strait_window_init(struct strait_window *window)
{
	window->bytes = STRAIT_MIN_WINDOW;
	window->round_trip = ~0U;
}

void strait_window_measure(struct strait_window *window, u32 bytes, u32 time);

#endif /* STRAIT_RDMA_WINDOW_H */
