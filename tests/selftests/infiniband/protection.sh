#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# T10-PI over iSER: from ib_iser's pi_enable, through both adapters' signature regions, to the disk.
# shellcheck source=tests/selftests/infiniband/lib.sh
. "$(dirname "$0")/lib.sh"

[ "$lab_fabric" = ib-mlx5 ] || skip 'mlx4 has no signature offload'

# LUN 0 is scsi_debug, which checks what it is given. The ramdisks keep whatever they get.
RAMDISK=1 LARGE_BLOCKS=2 TYPE_3=3 PLAIN=4
# The size of a block with its tuple, and where the guard and the reference tag end in it.
UNIT=520 GUARD=513 REFERENCE=519

protected_ramdisk() {
	target backstore rd_mcp "$1" rd_pages=1024 "${@:2}"
}

setup() {
	target load_module "$MODULE"
	target iblock debug "$(target load_debug_disk dev_size_mb=16 dif=1 dix=1 guard=0 delay=0)"
	protected_ramdisk ramdisk pi_prot_type=1 pi_prot_verify=0
	protected_ramdisk large block_size=4096 pi_prot_type=1
	protected_ramdisk third pi_prot_type=3
	target iblock plain "$DISK_512"
	serve debug ramdisk large third plain
	target put "$TPG/attrib/t10_pi" 1
	initiator start_iscsid
	initiator reload_initiator ib_iser pi_enable=1
	connect 1
}

# type_of INITIATOR LUN: as the target has told it.
type_of() {
	initiator eval "cat /sys/block/$(basename "$(disk "$@")")/device/scsi_disk/*/protection_type"
}

# passes INITIATOR LUN TYPE BACKING SIZE...
passes() {
	local before
	expect "$3" type_of "$1" "$2"
	before=$(port_counter target signed_blocks)
	verified_io "$(disk "$1" "$2")" "${@:4}"
	(($(port_counter target signed_blocks) > before))
}

# The block layer on the target verifies the tuples that the initiator has made.
reaches_the_disk() {
	passes 1 0 1 "$(target debug_disk)" 512 4096 69632 524288
}

without_protection() {
	local check=(raises stats/express)
	! under control || check=()
	expect 0 type_of 1 "$PLAIN"
	"${check[@]}" verified_io "$(disk 1 "$PLAIN")" "$DISK_512" 4096 65536
}

# raw LUN read|write PROTECT LBA BLOCKS: with /tmp/blocks, as they are on the wire.
raw() {
	local cdb data=(-r $(($5 * UNIT)) -o /tmp/blocks)
	[ "$2" = read ] || data=(-s $(($5 * UNIT)) -i /tmp/blocks)
	cdb=$("${2}10" "$4" "$5" $(($3 << 5)) | sed 's/../& /g')
	# shellcheck disable=SC2086 # a byte in each word
	initiator sg_raw "${data[@]}" "$(disk 1 "$1")" $cdb
}

# flip BLOCK BYTE
flip() {
	initiator python3 -c "
with open('/tmp/blocks', 'r+b') as f: b = bytearray(f.read()); b[$(($1 * UNIT + $2))] ^= 1; f.seek(0); f.write(b)"
}

# good_blocks LUN LBA BLOCKS: written by the block layer, and read back with their tuples.
good_blocks() {
	initiator dd if=/dev/urandom "of=$(disk 1 "$1")" bs=$(($3 * 512)) count=1 seek=$(($2 * 512)) \
		iflag=fullblock oflag=direct,seek_bytes status=none
	says 'Good' raw "$1" read 1 "$2" "$3"
}

# fails_at LBA TAG COMMAND...
fails_at() {
	local output
	! output=$("${@:3}" 2>&1) || fail "this should have failed: ${*:3}"
	says 'Aborted Command' echo "$output"
	says "Logical block $2 check failed" echo "$output"
	says "Info fld=$(printf 0x%x "$1") " echo "$output"
}

# bad_write BLOCK BYTE TAG: the disk keeps what it had. Block 300 is in a transfer's second piece.
bad_write() {
	local before
	good_blocks 0 64 400
	before=$(file_digest blocks)
	flip "$1" "$2"
	fails_at $((64 + $1)) "$3" raw 0 write 1 64 400
	says Good raw 0 read 1 64 400
	expect "$before" file_digest blocks
}

# bad_read BLOCK BYTE TAG UNCHECKED: a value of the PROTECT field that leaves that tag alone.
bad_read() {
	local stored
	good_blocks "$RAMDISK" 64 400
	flip "$1" "$2"
	stored=$(file_digest blocks)
	says Good raw "$RAMDISK" write "$4" 64 400
	fails_at $((64 + $1)) "$3" raw "$RAMDISK" read 1 64 400
	says Good raw "$RAMDISK" read "$4" 64 400
	expect "$stored" file_digest blocks
}

# damaged ROLE BYTE DD_OPTION...: on its way to that end.
damaged() {
	"$1" hca_switch flip_byte "$2"
	complains 'Invalid or incomplete multibyte' initiator dd bs=4k count=1 status=none "${@:3}"
	initiator dd bs=4k count=1 status=none "${@:3}"
}

damaged_writes() {
	local byte
	for byte in 7 $((UNIT + GUARD)) $((3 * UNIT + REFERENCE)); do
		damaged target "$byte" if=/dev/urandom "of=$(disk 1 0)" oflag=direct
	done
}

damaged_reads() {
	local byte
	for byte in 7 $((UNIT + GUARD)) $((3 * UNIT + REFERENCE)); do
		damaged initiator "$byte" "if=$(disk 1 0)" of=/dev/null iflag=direct
	done
}

counted() {
	good_blocks 0 0 8
	flip 1 "$GUARD"
	counts stats/protection_errors 1 refuses raw 0 write 1 0 8
	expect_log 'LUN 0: block 1 of a write has a wrong guard'
	counts stats/protected 1 says Good raw 0 read 1 0 8
}

wrong_lengths() {
	random_file data 4096
	expect 'check 5/24/00; check 5/24/00; check 5/24/00' send "$(disk 1 0)" \
		"cdb=$(write10 0 8 0x60),out=/tmp/data" "cdb=$(read10 0 8 0x20),in=4096" "cdb=$(read10 0 8 0x20),in=8192"
}

# LIO by itself oopses on these.
nothing_to_move() {
	local lun
	for lun in 0 $RAMDISK; do
		expect 'good; good; good; check 5/24/00; check 5/24/00' send "$(disk 1 "$lun")" "cdb=$(read10 0 0)" \
			"cdb=$(write10 0 0)" "cdb=$(read10 0 0 0x20)" "cdb=$(write10 0 1)" "cdb=$(read10 0 1)"
	done
}

all_signalled() {
	target setting unsignalled_sends 0
	reaches_the_disk
	target setting unsignalled_sends 1
}

# There the regions come with the queue pair.
through_rdma_rw() {
	target setting rdma_rw Y
	connect 2
	passes 2 0 1 "$(target debug_disk)" 512 69632 524288
	disconnect 2
	target setting rdma_rw N
}

# LIO makes the tuples up on the way out, and checks them on the way in.
wire_alone() {
	target put "$TPG/attrib/fabric_prot_type" 1
	connect 2
	passes 2 "$PLAIN" 1 "$DISK_512" 4096 524288
	damaged target "$GUARD" if=/dev/urandom "of=$(disk 2 "$PLAIN")" oflag=direct
	disconnect 2
	target put "$TPG/attrib/fabric_prot_type" 0
}

switched_off() {
	target put "$TPG/attrib/t10_pi" 0
	connect 3
	expect 0 type_of 3 0
	verified_io "$(disk 3 0)" "$(target debug_disk)" 4096 65536
	expect 'check 5/24/00' send "$(disk 3 0)" "cdb=$(read10 0 8 0x20),in=$((8 * UNIT))"
	disconnect 3
	target put "$TPG/attrib/t10_pi" 1
}

ends_under_load() {
	local session
	session=$(target session_of "$(acl 1)")
	initiator job_start fio fio --name=load "--filename=$(disk 1 0)" --direct=1 --ioengine=libaio --iodepth=32 \
		--rw=randrw --bsrange=4k-256k --time_based --runtime=600 --thread
	target await exceeds stats/protected $(($(target total stats/protected) + 40))
	initiator sg_reset --no-esc --device "$(disk 1 0)"
	target put "$TPG/acls/$(acl 1)/cmdsn_depth" 32
	target await test ! -e "$session"
	target await exceeds stats/protected 40
	says 'err= 0' initiator job_stop fio
}

by_straitctl() {
	local file=/etc/strait/strait.toml
	disconnect 1
	target eval 'remove_fabric iscsi; remove_backstores'
	target put_lines "$file" 'version = 1' '[disks.debug]' "path = \"$(target debug_disk)\"" 'serial = "1"' \
		'[[disks.debug.exports]]' "target = \"$TARGET_IQN\"" 'lun = 0' "allow = [\"$(acl 1)\"]" \
		"[targets.\"$TARGET_IQN\"]" 't10_pi = true'
	says '' target straitctl apply
	connect 1
	reaches_the_disk
	target sed -i s/true/false/ "$file"
	complains 'its protected I/O' target straitctl apply
}

add_case "good data reaches a disk with protection" reaches_the_disk
add_case "blocks of 4 KiB" passes 1 $LARGE_BLOCKS 1 '' 4096 524288
add_case "type 3" passes 1 $TYPE_3 3 '' 512 69632
add_case "a disk without protection" without_protection
add_case "a write with a wrong guard" bad_write 300 $GUARD guard
add_case "a write with a wrong reference tag" bad_write 5 $REFERENCE 'reference tag'
add_case "a read finds damaged data" bad_read 300 17 guard 2
add_case "a read finds a wrong reference tag" bad_read 5 $REFERENCE 'reference tag' 4
add_case "the wire damages writes" damaged_writes
add_case "the wire damages reads" damaged_reads
add_own_case "errors are counted and logged" counted
add_own_case "a buffer that does not fit the blocks and their tuples" wrong_lengths
add_own_case "no blocks, or no buffer" nothing_to_move
add_own_case "every request that may be is signalled" all_signalled
add_own_case "all data goes through rdma_rw" through_rdma_rw
add_own_case "protection on the wire alone" wire_alone
add_own_case "without t10_pi" switched_off
add_own_case "a reset and a reconnect under load" ends_under_load
add_own_case "t10_pi in strait.toml" by_straitctl
run_cases setup
