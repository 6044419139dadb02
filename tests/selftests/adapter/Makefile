# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := placement.sh interrupts.sh polling.sh priority.sh backpressure.sh largest.sh \
	notifications.sh numa.sh idle.sh stand_in.sh
FULL_ONLY := placement polling largest notifications numa
TEST_VARIANTS := interrupts@srp+mlx4 interrupts@srp+mlx5 polling@srp polling@iser-yy \
	priority@srp+narrow priority@iser-yy backpressure@srp+narrow backpressure@iser-yn+narrow \
	largest@srp+narrow largest@iser-yy+narrow notifications@srp+mlx5 notifications@iser-yn+mlx5 \
	numa@srp+mlx4 idle@srp+long idle@srp+srq idle@iser-nn+mlx5+long
USUAL := interrupts@srp+mlx5 priority@iser-yy backpressure@srp+narrow idle@iser-yn
ON_HOSTS := placement
ON_DEBUG = $(usual) placement interrupts@srp+mlx4 polling@srp notifications@srp+mlx5 idle@srp+long
