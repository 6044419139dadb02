# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := placement.sh interrupts.sh polling.sh priority.sh backpressure.sh largest.sh \
	notifications.sh numa.sh
FULL_ONLY := largest notifications numa
TEST_VARIANTS := interrupts@srp+mlx4 interrupts@srp+mlx5 polling@srp polling@iser-yy \
	priority@srp+narrow priority@iser-yy backpressure@srp+narrow backpressure@iser-yn+narrow \
	largest@srp+narrow largest@iser-yy+narrow notifications@srp+mlx5 notifications@iser-yn+mlx5 \
	numa@srp+mlx4
USUAL := interrupts@srp+mlx4 interrupts@srp+mlx5 polling@srp priority@iser-yy \
	backpressure@srp+narrow
ON_DEBUG = $(usual) notifications@srp+mlx5
