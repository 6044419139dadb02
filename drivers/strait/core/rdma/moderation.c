// SPDX-License-Identifier: GPL-2.0
/*
 * Interrupt moderation. The kernel offers its adaptive kind only for CQs that
 * it polls itself, so the poller calls rdma_dim(), and we apply its choices.
 */
#include "internal.h"

/* From next to none up to the throughput preset. */
static const struct {
	u16 count;
	u16 us;
} levels[RDMA_DIM_PARAMS_NUM_PROFILES] = {
	{ 1, 1 },  { 2, 1 },   { 4, 2 },   { 8, 4 },   { 8, 8 },
	{ 16, 8 }, { 16, 16 }, { 32, 24 }, { 32, 32 },
};

/* Return: whether the adapter has taken the values. */
static bool tell_adapter(struct strait_cq *cq, u16 count, u16 us)
{
	lockdep_assert_held(&cq->mutex);

	if (count == cq->moderation_count && us == cq->moderation_us)
		return true;
	if (rdma_set_cq_moderation(cq->ibcq, count, us))
		return false;
	WRITE_ONCE(cq->moderation_count, count);
	WRITE_ONCE(cq->moderation_us, us);
	return true;
}

static bool tell_level(struct strait_cq *cq)
{
	u8 level = READ_ONCE(cq->dim.profile_ix);

	return tell_adapter(cq, levels[level].count, levels[level].us);
}

static void apply_choice(struct work_struct *work)
{
	struct strait_cq *cq = container_of(work, struct strait_cq, dim.work);

	mutex_lock(&cq->mutex);
	if (cq->moderation == STRAIT_MODERATION_ADAPTIVE)
		tell_level(cq);
	mutex_unlock(&cq->mutex);
	WRITE_ONCE(cq->dim.state, DIM_START_MEASURE);
}

void strait_moderation_init(struct strait_cq *cq)
{
	cq->dim.state = DIM_START_MEASURE;
	cq->dim.tune_state = DIM_GOING_RIGHT;
	cq->dim.profile_ix = RDMA_DIM_START_PROFILE;
	INIT_WORK(&cq->dim.work, apply_choice);
}

static bool try_mode(struct strait_cq *cq, enum strait_moderation mode)
{
	const struct strait_tuning *tuning = &strait_settings.tuning;

	switch (mode) {
	case STRAIT_MODERATION_FIXED:
		return tell_adapter(cq, READ_ONCE(tuning->moderation_count),
				    READ_ONCE(tuning->moderation_us));
	case STRAIT_MODERATION_ADAPTIVE:
		return cq->adapter->ibdev->use_cq_dim && tell_level(cq);
	default:
		return tell_adapter(cq, 0, 0);
	}
}

/* Follows the settings. What the adapter cannot do comes to "off". */
void strait_moderation_apply(struct strait_cq *cq)
{
	enum strait_moderation mode;

	mutex_lock(&cq->mutex);
	mode = READ_ONCE(strait_settings.tuning.moderation);
	if (try_mode(cq, mode))
		WRITE_ONCE(cq->moderation, mode);
	else if (try_mode(cq, STRAIT_MODERATION_OFF))
		WRITE_ONCE(cq->moderation, STRAIT_MODERATION_OFF);
	mutex_unlock(&cq->mutex);
}
