#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The lane reads a file from the page cache, and waits for its filesystem only in a worker.
# shellcheck source=tests/selftests/express/lib.sh
. "$(dirname "$0")/lib.sh"

SIZE=fd_dev_size=$((32 * MIB))
READ="cdb=$(read10 8 8),in=4096,save=/tmp/read"
WRITE="cdb=$(write10 8 8),out=/tmp/data"

setup() {
	local lun
	target load_module "$MODULE"
	target mapped_disk under "$DISK_SPARE"
	target new_filesystem ext4 /dev/mapper/under
	target backstore fileio buffered "fd_dev_name=$MNT/buffered,$SIZE,fd_buffered_io=1"
	target backstore fileio direct "fd_dev_name=$MNT/direct,$SIZE,fd_buffered_io=1,fd_async_io=1"
	target backstore fileio memory "fd_dev_name=/tmp/memory,$SIZE"
	target mapped_disk failing "$DISK_512"
	target backstore fileio failing fd_dev_name=/dev/mapper/failing,fd_buffered_io=1
	serve buffered direct memory failing
	connect 1
	for lun in 0 1 2 3; do clear_attentions "$(disk 1 "$lun")"; done
	random_file data 4096
}

# reads_back LUN DEFERRED
reads_back() {
	counts stats/express 1 counts stats/express_deferred "$2" expect good send "$(disk 1 "$1")" "$READ"
	initiator cmp /tmp/data /tmp/read
}

only_a_miss_needs_the_worker() {
	# A page may be this large, and one that has been written only in part is a miss.
	random_file page 65536
	expect good send "$(disk 1)" "cdb=$(write10 0 128),out=/tmp/page"
	expect 'good; good' send "$(disk 1)" "$WRITE" cdb=35000000000000000000
	reads_back 0 0
	target dd "if=$MNT/buffered" iflag=nocache count=0 status=none
	reads_back 0 1
	reads_back 0 0

	expect good send "$(disk 1 2)" "$WRITE"
	reads_back 2 0
}

sees_the_targets_own_write() {
	target dd if=/dev/urandom "of=$MNT/buffered" bs=4k seek=1 count=1 conv=notrunc oflag=direct status=none
	expect good send "$(disk 1)" "$READ"
	expect "$(stored_digest "$MNT/buffered" 4096 4096)" file_digest read
}

shorter_than_its_backstore() {
	expect good send "$(disk 1 2)" "$WRITE"
	target truncate -s 5000 /tmp/memory
	counts stats/express 1 expect good send "$(disk 1 2)" "$READ"
	initiator cmp -n 904 /tmp/read /tmp/data
	initiator cmp -i 904:0 -n 3192 /tmp/read /dev/zero
}

# More than the stock initiator sends at once, and more than fileio takes.
longest_commands() {
	random_file long "$MIB"
	start_probe login,ext=2 command,lun=1,cdb=00 wait command,lun=1,cdb=00 wait \
		"command,lun=1,cdb=$(write10 0 2048),out=/tmp/long" wait \
		"command,lun=1,cdb=$(read10 0 2048),in=$MIB,save=/tmp/read" wait \
		"command,lun=1,cdb=$(read10 0 16392),in=$((8 * MIB + 4096))" wait pause,name=end
	reach end
	expect 2 session_stat 2 express
	expect 1 target get "$(target session_of "$(acl 2)")/refused/limits"
	go_on end
	expect 'tag=1 status=0x0; tag=1 status=0x0; tag=1 status=0x2 sense=2/08/00' \
		eval "answers 3 | sed 's/ residual=.*//'"
	initiator cmp /tmp/long /tmp/read
}

no_room() {
	local lane
	random_file quarter 262144
	complains 'No space' target eval "cat /dev/zero >$MNT/filler"
	for lane in N Y; do
		target setting express "$lane"
		expect 'check 2/08/00' send "$(disk 1)" "cdb=$(write10 32768 512),out=/tmp/quarter"
	done
	target rm "$MNT/filler"
}

# The write itself, of a whole page, goes no further than the cache.
cannot_be_made_durable() {
	local lane device
	device=$(disk 1 3)
	target remap failing '0 131072 error'
	for lane in N Y; do
		target setting express "$lane"
		expect 'check 2/08/00' send "$device" "cdb=$(write10 8 8 8),out=/tmp/data"
	done
	target remap failing "0 131072 linear $DISK_512 0"
	expect good send "$device" "cdb=$(write10 8 8 8),out=/tmp/data"
	expect "$(file_digest data)" stored_digest "$DISK_512" 4096 4096
	reads_back 3 1
}

# Suspending the disk under it freezes the filesystem too.
frozen() {
	expect good send "$(disk 1)" "$WRITE"
	target on_mapped under suspend
	raises stats/express initiator job_start stuck scsi-tool "$(disk 1)" "send,$WRITE"
	reads_back 0 0
	expect good send "$(disk 1 2)" "$WRITE"
	initiator job_running stuck
	target resume under
	expect good initiator job_wait stuck
}

# waits_for_the_thaw LUN: the disk under it would take the write.
waits_for_the_thaw() {
	expect good send "$(disk 1 "$1")" "$WRITE"
	target fsfreeze --freeze "$MNT"
	(
		trap 'target fsfreeze --unfreeze "$MNT"' EXIT
		raises stats/express initiator job_start stuck scsi-tool "$(disk 1 "$1")" "send,$WRITE"
		target await sleeps_in percpu_rwsem_wait
		initiator job_running stuck
	)
	expect good initiator job_wait stuck
}

# misaligned LUN
misaligned() {
	both_ways "$(disk 1 "$1")" 5 200
}

# The session, which knows both files, stays.
lets_go_of_its_files() {
	target eval "rm $TPG/lun/lun_[01]/store; rmdir $LIO/core/fileio_0/{buffered,direct}"
	target await umount "$MNT"
	clear_attentions "$(disk 1 2)"
	expect good send "$(disk 1 2)" "$WRITE"
	reads_back 2 0
}

add_case "only a read that misses the cache needs the worker" only_a_miss_needs_the_worker
add_case "a read sees what the target itself has written" sees_the_targets_own_write
add_case "pages that the buffer's do not line up with" misaligned 0
add_case "the same by direct I/O" misaligned 1
add_case "a file that is shorter than its backstore" shorter_than_its_backstore
add_case "the longest commands" longest_commands
add_case "a filesystem that is full" no_room
add_case "a FUA write fails if its sync does" cannot_be_made_durable
add_case "a filesystem that is frozen" frozen
add_case "a write does not change it until it is thawed" waits_for_the_thaw 0
add_case "nor does a direct one" waits_for_the_thaw 1
add_case "a backstore's file is closed when it is removed" lets_go_of_its_files
run_cases setup
