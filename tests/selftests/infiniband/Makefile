# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := transport.sh logins.sh straitctl.sh failover.sh protection.sh
on_both = $(foreach variant,$(1),$(variant)+$(2) $(variant)+$(2)+control)
each_profile = transport@srp transport@iser-yn logins@srp failover@srp+long failover@iser-yn+long
TEST_VARIANTS := $(call on_both,$(each_profile),mlx4) straitctl@srp+mlx4 \
	$(call on_both,$(each_profile) protection@iser-yy,mlx5) straitctl@srp+mlx5 \
	protection@iser-yy+mlx5+narrow
USUAL := logins@srp+mlx4 straitctl@srp+mlx4 failover@srp+mlx4 transport@iser-yn+mlx5 \
	protection@iser-yy+mlx5
QUICK := transport@srp+mlx5
ON_DEBUG = $(filter-out %+control,$(TEST_VARIANTS))
