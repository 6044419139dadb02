# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := sizes.sh backstores.sh settings.sh fua.sh pool.sh
BOTH_PROTOCOLS := y
MORE_VARIANTS := srp+mlx4+throughput iser-yn+mlx4+throughput srp+mlx5+latency \
	iser-yn+mlx5+latency srp+srq+narrow iser-yn+narrow
TEST_VARIANTS := pool@srp+ramdisk pool@iser-yn+file pool@srp+direct pool@iser-yn+volume \
	sizes@srp+mlx5+long sizes@iser-yn+mlx4+long
USUAL := sizes@srp+mlx5+latency sizes@iser-yn+mlx4+throughput settings@srp+srq+narrow fua@srp \
	fua@iser-ny pool@srp
FULL_ONLY := backstores
QUICK := fua@iser-yn+mlx5+latency
ON_HOSTS := sizes@srp sizes@iser-yn backstores@iser-nn
ON_DEBUG = $(usual) backstores@iser-nn $(TEST_VARIANTS)
ON_ARM64 = $(usual) backstores@srp backstores@iser-nn
ON_INFINIBAND := sizes@srp+latency sizes@iser-yn+throughput settings@srp+srq+narrow fua@srp fua@iser-ny \
	pool@srp backstores@iser-nn
