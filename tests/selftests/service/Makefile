# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := alua.sh hosts.sh disks.sh metrics.sh reconnect.sh reboot.sh prometheus.sh pacemaker.sh
BOTH := alua hosts disks metrics reconnect pacemaker
TEST_VARIANTS := $(BOTH:=@srp+long) $(BOTH:=@iser+long)
USUAL := alua@srp metrics@iser
FULL_ONLY := hosts disks reconnect reboot prometheus pacemaker
ONCE := reboot prometheus pacemaker@srp+long pacemaker@iser+long
ON_DEBUG := alua@iser+long hosts@srp+long disks@srp+long metrics@iser+long
