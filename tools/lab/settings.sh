# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reads a settings file, such as lab.conf, into variables. Its values are only ever text.

declare -A SETTING_VARIABLE=(
	[target.reach]=TARGET_REACH [initiator.reach]=INITIATOR_REACH
	[target.project]=TARGET_PROJECT [initiator.project]=INITIATOR_PROJECT
	[target.device]=TARGET_DEVICE [initiator.device]=INITIATOR_DEVICE
	[target.port]=TARGET_PORT [initiator.port]=INITIATOR_PORT
	[target.address]=TARGET_IP [initiator.address]=INITIATOR_IP
	[target.address6]=TARGET_IP6 [initiator.address6]=INITIATOR_IP6
	[target.scratch_512]=DISK_512 [target.scratch_4096]=DISK_4096 [target.scratch_spare]=DISK_SPARE
)

# setting_fault KEY VALUE: sets WANTED, if the value will not do. The tests paste most values into
# commands, so those may hold nothing that a shell would act on.
setting_fault() {
	local pattern byte='(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])' LC_ALL=C
	case $1 in
	reach) pattern="^[^\"'\\]+$" WANTED='a command such as "ssh root@host", with no quotes inside it' ;;
	project) pattern='^/' WANTED='a path that starts with /' ;;
	device) pattern='^[A-Za-z0-9_][A-Za-z0-9_.-]*$' WANTED="an RDMA device's name, such as mlx5_0" ;;
	port) pattern='^[1-9][0-9]{0,2}$' WANTED='a number from 1 on' ;;
	address) pattern="^($byte\\.){3}$byte$" WANTED='an IPv4 address, with no prefix length' ;;
	address6) pattern='^[0-9A-Fa-f]*:[0-9A-Fa-f:]+$' WANTED='an IPv6 address, with no prefix length' ;;
	scratch_*) pattern='^/dev/[A-Za-z0-9_.:+@/-]+$' WANTED='the path of one disk under /dev' ;;
	esac
	[[ ! $2 =~ $pattern ]]
}

# bad_settings PLACE MESSAGE
bad_settings() {
	echo "$1: $2" >&2
	return 1
}

# read_setting PLACE SECTION KEY VALUE
read_setting() {
	local key=${3,,} value=$4 variable=${SETTING_VARIABLE[$2.${3,,}]:-} accepted=()
	[ -n "$2" ] || bad_settings "$1" "'$3' comes before [target] or [initiator]" || return
	if [ -z "$variable" ]; then
		mapfile -t accepted < <(printf '%s\n' "${!SETTING_VARIABLE[@]}" | sed -n "s/^$2\.//p" | sort)
		bad_settings "$1" "[$2] has no key '$3'; it takes ${accepted[*]}" || return
	fi
	[ -z "${!variable}" ] || bad_settings "$1" "$key is set twice in [$2]" || return
	[[ $value != \"*\" && $value != \'*\' ]] || value=${value:1:-1}
	[ -n "$value" ] || return 0
	! setting_fault "$key" "$value" || bad_settings "$1" "$key must be $WANTED, not '$value'" || return
	printf -v "$variable" %s "$value"
}

# Of the whole, once it has been read from FILE.
check_settings() {
	local key variable
	: "${TARGET_PORT:=1}" "${INITIATOR_PORT:=1}"
	for key in {target,initiator}.{reach,project,device,address} target.scratch_{512,4096,spare}; do
		variable=${SETTING_VARIABLE[$key]}
		[ -n "${!variable}" ] || bad_settings "$1" "[${key%.*}] lacks ${key#*.}" || return
	done
	[ "${TARGET_IP6:+set}" = "${INITIATOR_IP6:+set}" ] ||
		bad_settings "$1" 'address6 must be set for both hosts, or for neither' || return
	[ "$TARGET_IP" != "$INITIATOR_IP" ] || bad_settings "$1" "both hosts have the address $TARGET_IP"
}

# read_settings FILE
read_settings() {
	local text line number=0 section='' variable WANTED
	[[ -f $1 && -r $1 ]] || bad_settings "$1" 'there is no such file to read' || return
	! IFS= read -rd '' text <"$1" || bad_settings "$1" 'it is UTF-16, or no text; save it as UTF-8' || return
	for variable in "${SETTING_VARIABLE[@]}"; do printf -v "$variable" ''; done
	text=${text#$'\xef\xbb\xbf'} text=${text//$'\r\n'/$'\n'} text=${text//$'\r'/$'\n'} text=${text//$'\xc2\xa0'/ }

	while IFS= read -r line; do
		number=$((number + 1))
		line=" $line" line=${line%%[[:blank:]][#;]*}
		if [[ ${line,,} =~ ^[[:blank:]]*\[[[:blank:]]*(target|initiator)[[:blank:]]*\][[:blank:]]*$ ]]; then
			section=${BASH_REMATCH[1]}
		elif [[ $line =~ ^[[:blank:]]*([A-Za-z0-9_.-]+)[[:blank:]]*=[[:blank:]]*(.*[^[:blank:]])?[[:blank:]]*$ ]]; then
			read_setting "$1:$number" "$section" "${BASH_REMATCH[@]:1}" || return
		elif [[ $line == *[![:blank:]]* ]]; then
			bad_settings "$1:$number" "'${line# }' is not [target], [initiator] or key = value" || return
		fi
	done <<<"$text"
	check_settings "$1"
}
