# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The stock Corosync and Pacemaker on the lab's two heads. There is no fencing: a head that the
# tests take for dead has been killed.

AGENT=/usr/lib/ocf/resource.d/strait/Target

install_agent() {
	install -D "$HOST_BUILD/userspace/strait-ocf" "$AGENT"
}

# install_cluster ARCHIVE: of the packages' files, whose scripts have not been run.
install_cluster() {
	tar -xf "$1" -C / --keep-directory-symlink
	ldconfig
	echo haclient:x:189: >>/etc/group
	echo hacluster:x:189:189::/var/lib/pacemaker:/usr/sbin/nologin >>/etc/passwd
	install -d -o hacluster -g haclient /var/lib/pacemaker/{,cib,pengine,cores,blackbox} /var/log/pacemaker
	install_agent
}

# start_cluster NAME=ADDRESS...: an emulated CPU can be seconds late with the token.
start_cluster() {
	local node id=0
	{
		printf '%s\n' 'totem {' 'version: 2' 'cluster_name: lab' 'token: 10000' '}' \
			'quorum {' 'provider: corosync_votequorum' 'two_node: 1' '}' \
			'system {' 'sched_rr: no' '}' 'logging {' 'to_stderr: yes' 'to_syslog: no' '}' 'nodelist {'
		for node; do printf '%s\n' 'node {' "name: ${node%=*}" "nodeid: $((++id))" "ring0_addr: ${node#*=}" '}'; done
		echo '}'
	} >/etc/corosync/corosync.conf
	job_start corosync corosync -f
	await job_printed corosync 'Completed service synchronization'
	job_start pacemaker pacemakerd
}

# is_promoted_on NODE
is_promoted_on() {
	crm_resource --locate --resource storage 2>/dev/null | grep -q "running on: $1 Promoted"
}
