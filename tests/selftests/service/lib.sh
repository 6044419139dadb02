# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the tests of a whole service share. They set it up with straitctl alone.

# shellcheck source=tests/selftests/ctl/lib.sh
. tests/selftests/ctl/lib.sh

MAP=/dev/mapper/mpatha
MULTIPATH_CONF=/src/packaging/multipath.conf

needs_soft_roce "they name the lab's disks and addresses"

# write_and_verify DEVICE: until the job fio is stopped. A block that does not read back ends it.
write_and_verify() {
	initiator job_start fio fio --name=verify "--filename=$1" --direct=1 --ioengine=libaio --iodepth=8 \
		--rw=randwrite --bsrange=4k-64k --size=4M --verify=xxhash --verify_backlog=32 --verify_fatal=1 \
		--verify_state_save=0 --time_based --runtime=3600 --thread
	fio_goes_on "$1"
}

# fio_goes_on DEVICE: it has verified more.
fio_goes_on() {
	local reads
	reads=$(initiator reads_of "$1")
	initiator eval "AWAIT_SECONDS=120 await eval '((\$(reads_of $1) > $reads + 64)) || ! job_running fio'"
	initiator job_running fio || fail "$(initiator job_output fio)"
}

fio_saw_no_error() {
	says 'err= 0' initiator job_stop fio
}

# paths FIELD: of all of the initiator's paths.
paths() {
	json "*[p['$1'] for c in j['connections'] for p in c['paths']]" initiator straitctl status
}

initiator_findings() {
	json "*sorted(f['check'] for f in j['findings'])" initiator straitctl doctor || (($? == 3))
}

# eventually TEXT COMMAND...: as expect, for what takes some seconds to come about.
eventually() {
	local deadline=$((SECONDS + 120))
	until [ "$("${@:2}")" = "$1" ] || ((SECONDS > deadline)); do sleep 1; done
	expect "$@"
}

# metric NAME [LABEL=VALUE...]: the sum of the samples that have these labels.
metric() {
	json "sum(s['value'] for s in j['samples'] if s['name'] == 'strait_$1' and
		set('${*:2}'.split()) <= {f'{k}={v}' for k, v in s['labels'].items()})" target straitctl metrics
}
