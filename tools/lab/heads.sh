# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A second target guest, which shares the first one's scratch_512. The initiator's QEMU has the hub:
#
#   target 192.0.2.1 ---- hub ---- 192.0.2.3 second
#                          |
#                  192.0.2.2 initiator
#
# shellcheck source=tools/lab/guests.sh
. tools/lab/guests.sh

second() {
	remote second "$@"
}

# start_guests_with_hub SERIES
start_guests_with_hub() {
	HUB=$(mktemp -d)/link
	# shellcheck disable=SC2054 # the commas are QEMU's
	INITIATOR_QEMU_OPTIONS=(-netdev hubport,id=hub,hubid=0 -netdev hubport,id=first,hubid=0,netdev=link
		-netdev "stream,id=other,addr.type=unix,addr.path=$HUB,server=on"
		-netdev hubport,id=second,hubid=0,netdev=other)
	INITIATOR_NETDEV=hub start_guests "$1"
}

# start_second SERIES: also after stop_second, as a machine that has lost its power.
start_second() {
	rm -f "$LAB_RUN"/second.*
	LINK_SOCKET=$HUB boot_guest second "$(<"/lab/$1")" "$SECOND_MAC" off \
		-drive "file=$LAB_RUN/disk1,format=raw,if=none,id=shared,cache=unsafe,file.locking=off" \
		-device virtio-blk-pci,drive=shared,addr=0x11 >/dev/null 2>&1
	# A command is lost unless QEMU has opened the pipe, which it does before this socket.
	while guest_alive second && [ ! -S "$LAB_RUN/second.tty" ]; do sleep 0.1; done
	REMOTE_TIMEOUT=300 second hostname second
}

stop_second() {
	kill -KILL "$(<"$LAB_RUN/second.pid")"
	while guest_alive second; do sleep 0.1; done
	mv "$LAB_LOGS/second.log" "$LAB_LOGS/killed.second.log"
}
