#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How the time that straitctl takes grows with the number of LUNs.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

TITLE=$([ "$PROTOCOL" = srp ] && echo "$TARGET_GUID" || echo "$TARGET_IQN")

write_file() {
	local i
	echo 'version = 1'
	for ((i = 0; i < $1; i++)); do
		printf '%s\n' "[disks.d$i]" 'type = "ramdisk"' 'size = 4096' "serial = \"d${i}f\"" "[[disks.d$i.exports]]" \
			"target = \"$TITLE\"" "lun = $i" "allow = \"$(acl 1)\""
	done
}

seconds() {
	REMOTE_TIMEOUT=900 target eval "TIMEFORMAT='%R s (%U in straitctl)'; time straitctl apply $1 >/dev/null" 2>&1
}

target load_module "$MODULE"
for luns in 100 1000; do
	file=/src/build/lab/$PROTOCOL-$luns-$$.toml
	write_file $luns >"$file"
	target cp "$file" /tmp/luns.toml
	times="making $(seconds /tmp/luns.toml); again $(seconds /tmp/luns.toml)"
	target put_lines /tmp/luns.toml 'version = 1'
	echo "$PROTOCOL, $luns LUNs: $times; removing $(seconds /tmp/luns.toml)"
	rm "$file"
done
