// SPDX-License-Identifier: GPL-2.0
/*
 * Sizing the window. Too little leaves a long link idle. Too much delays urgent
 * replies, which cannot pass what is posted. So it is twice what the link carries
 * in a round trip.
 *
 * The link's rate is measured too, since a port's own says nothing of a slower
 * initiator, or of the other channels that use it.
 */
#include <linux/compiler.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "window.h"

/**
 * strait_window_measure() - learn from a work request that has completed
 * @window: of its send queue
 * @bytes: what was under way when it was posted, its own data included
 * @time: how long it took, in any unit that stays the same
 */
void strait_window_measure(struct strait_window *window, u32 bytes, u32 time)
{
	u32 wanted;

	time = max(time, 1U);
	window->round_trip = min(window->round_trip, time);
	wanted = div_u64(2ULL * bytes * window->round_trip, time);
	wanted = clamp(wanted, STRAIT_MIN_WINDOW, STRAIT_MAX_WINDOW);

	/* A request that did not have to queue shows only a part of the rate. */
	if (wanted > window->bytes || time / 2 > window->round_trip)
		WRITE_ONCE(window->bytes, wanted);
}
