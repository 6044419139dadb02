#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A settings file reads the same however it was saved, or the message names what is wrong with it.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

# shellcheck source=tools/lab/settings.sh
. tools/lab/settings.sh

FILE=$(mktemp -d)/hosts.conf

# edited SED_SCRIPT: the values in lab.conf, after that.
edited() {
	LC_ALL=C sed -E "$1" tools/lab/lab.conf >"$FILE"
	values
}

values() {
	read_settings "$FILE" || return
	echo "$TARGET_REACH|$TARGET_PROJECT|$TARGET_DEVICE|$TARGET_PORT|$TARGET_IP|$TARGET_IP6|$DISK_512|$DISK_SPARE|$INITIATOR_IP6"
}
LAB='lab|/src|rxe0|1|192.0.2.1|2001:db8::1|/dev/vdb|/dev/vdd|2001:db8::2'

same() {
	expect "$LAB" edited "$1"
}

no_last_newline() {
	printf %s "$(<tools/lab/lab.conf)" >"$FILE"
	expect "$LAB" values
}

utf16() {
	iconv -t UTF-16 tools/lab/lab.conf >"$FILE"
	complains 'save it as UTF-8' values
}

stays_text() {
	local text="\$(touch $FILE.run) \`touch $FILE.run\` * \$HOME"
	says "$text|/$text|" edited "s,= lab,= $text,; s,/src,/$text,"
	test ! -e "$FILE.run"
}

add_case "as it is" same ''
add_case "CRLF" same 's/$/\r/'
add_case "a byte order mark" same '1,3d; 4s/^/\xef\xbb\xbf/'
add_case "no newline at the end" no_last_newline
add_case "blank lines, and comments" same 's/$/ # a note\n \t\n; another/'
add_case "other spaces" same 's/^/\t /; s/ = /\t=\xc2\xa0 /; s/$/  /'
add_case "none around =" same 's/ = /=/'
add_case "capitals in keys and sections" same 's/^[^=]*/\U&/'
add_case "quoted values" same 's/= (.*)/= "\1"/'
add_case "the port is 1 unless it is set" same '/^port/d'
add_case "values stay text" stays_text
add_case "UTF-16" utf16
add_case "no file" complains 'there is no such file' read_settings "$FILE.none"
add_case "an unknown key" complains "hosts.conf:7: [target] has no key 'devise'; it takes address " edited 's/^device/devise/'
add_case "an unknown section" complains "'[server]' is not [target], " edited 's/target]/server]/'
add_case "a key before its section" complains "'reach' comes before" edited '/target]/d'
add_case "a key twice" complains 'address is set twice in [target]' edited '/^address /p'
add_case "no scratch disk" complains '[target] lacks scratch_spare' edited '/^scratch_spare/d'
add_case "two disks in one" complains "one disk under /dev, not '/dev/vdb /dev/vda'" edited 's,vdb,& /dev/vda,'
add_case "a name that a shell would act on" complains "device must be an RDMA device's name" edited 's/rxe0/&;true/'
add_case "an address with its prefix" complains "no prefix length, not '192.0.2.1/24'" edited 's,2\.1$,&/24,'
add_case "IPv6 on one host" complains 'for both hosts, or for neither' edited '/::2$/d'
run_cases
