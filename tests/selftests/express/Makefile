# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := conditions.sh commands.sh reservations.sh stuck.sh ordering.sh stream.sh ramdisk.sh \
	file.sh
BOTH_PROTOCOLS := y
TEST_VARIANTS := $(foreach program,conditions stream,$(program)@srp+ramdisk $(program)@iser-yn+file \
	$(program)@srp+direct $(program)@iser-yn+volume) reservations@iser-yn+ramdisk \
	stuck@srp+file stuck@iser-yn+direct
USUAL := conditions@srp commands@iser-ny reservations@iser-yn+ramdisk stuck@srp \
	ordering@iser-ny stream@iser-yn ramdisk@srp file@iser-yn
QUICK := stuck@iser-yn+direct ordering@srp ramdisk@srp file@srp
ON_DEBUG = $(sort $(usual) $(TEST_VARIANTS))
ON_ARM64 := stream@srp+ramdisk stream@iser-yn+file ramdisk@srp file@iser-yn
ON_INFINIBAND = $(usual)
