/* SPDX-License-Identifier: GPL-2.0 */
/*
 * strait_srp's own structures.
 *
 *   srp_device   an adapter that is present; see device.c
 *   srp_port     an RDMA port that configfs has a target for
 *   srp_target   srpt/<wwn>; a port has up to two, named by GID and by GUID
 *   srp_group    srpt/<wwn>/<tpg>
 *   srp_session  an initiator port at a target port: one I_T nexus
 *   srp_conn     one of its channels
 *
 * srp_mutex protects all of them and their lists, except what a comment gives
 * to a poller. Logins hold it throughout; the data path never takes it.
 */
#ifndef STRAIT_SRP_H
#define STRAIT_SRP_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <rdma/ib_verbs.h>
#include <strait/channel.h>
#include <target/target_core_base.h>

#include "wire.h"

#define SRP_CREDITS 128
#define SRP_MAX_HEAD_SIZE 512
#define SRP_MAX_REPLY ((u32)sizeof(struct srp_rsp) + STRAIT_MAX_SENSE)
/* A GID or a port ID: "0x", 32 digits and a NUL. */
#define SRP_ID_NAME_SIZE 35

extern struct mutex srp_mutex;

/* Module parameters; main.c describes them. */
extern unsigned int srp_max_req_size;
extern unsigned int srp_srq_size;
extern unsigned int srp_max_channels;
extern bool srp_ib_cm_on_roce;
extern u64 srp_service_guid;

/* What every receive of a channel may come to, whatever the parameter says. */
static inline u32 srp_message_limit(void)
{
	return min_t(u32, srp_max_req_size, SZ_128K + SRP_MAX_HEAD_SIZE);
}

enum srp_naming {
	SRP_BY_GUID,
	SRP_BY_GID,
	SRP_NR_NAMINGS,
};

/* Holds no device, so a target works again when its adapter comes back. */
struct srp_port {
	struct list_head link;
	union ib_gid gid; /* when its first target was made */
	const struct ib_device *ibdev; /* where it was last seen, or NULL */
	u32 port_num;
	char names[SRP_NR_NAMINGS][SRP_ID_NAME_SIZE];
	struct srp_target *targets[SRP_NR_NAMINGS];
	bool enabled;
	u32 max_rdma_size;
	u32 max_rsp_size;
	u32 sq_size;
	u32 use_srq;
};

struct srp_target {
	struct se_wwn wwn;
	struct srp_port *port;
	enum srp_naming naming;
	struct list_head groups;
};

struct srp_group {
	struct se_portal_group tpg;
	struct srp_target *target;
	struct list_head link;
	bool enabled;
};

/* Its ACL, and so its group and its port, last as long as it is listed. */
struct srp_session {
	struct list_head link;
	struct srp_port *port;
	struct ib_device *ibdev;
	u8 initiator_id[SRP_PORT_ID_SIZE];
	struct se_session *se_sess;
	struct strait_session *core;
	struct list_head conns;
	unsigned int nr_conns;
	bool closing; /* takes no new channels */
};

struct srp_conn {
	struct list_head link;
	struct srp_session *session;
	struct strait_channel *ch;
	bool immediate;
	u32 max_sense;

	/* The poller's. */
	struct srp_wire_buffer buffer; /* of the command being decoded */
	u32 credits_owed;
	bool credit_request_open;
};

/* The ACL that admits a login. */
struct srp_admission {
	struct srp_group *group;
	const char *acl;
};

/* cm.c */
u16 srp_listener_port(void);
int srp_listen(u16 port);

/* command.c */
extern const struct strait_protocol srp_protocol;

/* configfs.c */
int srp_configfs_init(void);
void srp_configfs_exit(void);

/* device.c */
int srp_devices_init(void);
void srp_devices_exit(void);
bool srp_takes_ib_cm(struct ib_device *ibdev, u32 port_num);
int srp_devices_find_port(const char *name, struct ib_device **ibdev,
			  u32 *port_num, union ib_gid *gid);

/* discovery.c */
struct ib_mad_agent *srp_discovery_start(struct ib_device *ibdev, u32 port_num);
int srp_discovery_advertise(struct ib_mad_agent *agent);
void srp_discovery_stop(struct ib_mad_agent *agent);

/* login.c */
int srp_login(void *unused, const struct strait_offer *offer);

/* port.c */
void srp_format_id(char *name, const u8 *id);
void srp_format_guid(char *name, const u8 *gid);
int srp_naming_of(const char *name, const union ib_gid *gid);
u32 srp_port_max_rdma_size(struct ib_device *ibdev, u32 port_num);
struct srp_port *srp_port_find(struct ib_device *ibdev, u32 port_num);
struct srp_port *srp_port_follow(struct ib_device *ibdev, u32 port_num);
void srp_ports_forget_device(const struct ib_device *ibdev);
int srp_port_attach(struct srp_target *target, const char *name);
void srp_port_detach(struct srp_target *target);
void srp_port_enable(struct srp_port *port, bool enable);

/* session.c */
struct srp_session *srp_session_find(struct srp_port *port,
				     struct ib_device *ibdev, const u8 *id,
				     const struct srp_admission *admission);
struct srp_session *srp_session_create(struct srp_port *port,
				       struct ib_device *ibdev, const u8 *id,
				       const struct srp_admission *admission);
void srp_session_put(struct srp_session *session);
bool srp_sessions_close(struct srp_port *port, const u8 *id);
void srp_session_close_for_lio(struct se_session *se_sess);
void srp_conn_closed(void *conn);
void srp_sessions_exit(void);

#endif /* STRAIT_SRP_H */
