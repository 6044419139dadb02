// SPDX-License-Identifier: GPL-2.0
/*
 * The LIO fabric at target/srpt, spelled as ib_srpt spells it.
 *
 * "srpt" is only our alias. LIO unregisters fabrics by name, and would remove
 * the wrong one if two ever shared it.
 */
#include <linux/inet.h>
#include <linux/module.h>
#include <scsi/scsi_proto.h>
#include <strait/fabric.h>
#include <target/target_core_fabric.h>

#include "srp.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

static struct srp_group *to_group(struct se_portal_group *tpg)
{
	return container_of(tpg, struct srp_group, tpg);
}

static struct srp_port *attrib_to_port(struct config_item *item)
{
	return to_group(attrib_to_tpg(item))->target->port;
}

static int parse_number(const char *name, const char *page, u32 lowest,
			u32 highest, u32 *value)
{
	if (!kstrtou32(page, 0, value) && *value >= lowest && *value <= highest)
		return 0;

	pr_warn("%s must be a number from %u to %u, not '%*pE'\n", name, lowest,
		highest, (int)min_t(size_t, strcspn(page, "\n"), 32), page);
	return -EINVAL;
}

static ssize_t store_number(const char *name, const char *page, size_t count,
			    u32 lowest, u32 highest, u32 *setting)
{
	u32 value;
	int err = parse_number(name, page, lowest, highest, &value);

	if (err)
		return err;
	WRITE_ONCE(*setting, value);
	return count;
}

/* A setting of the whole port, which applies from the next login. */
#define SRP_PORT_ATTR(name, lowest, highest)                                   \
	static ssize_t srp_##name##_show(struct config_item *item, char *page) \
	{                                                                      \
		return sysfs_emit(page, "%u\n",                                \
				  READ_ONCE(attrib_to_port(item)->name));      \
	}                                                                      \
	static ssize_t srp_##name##_store(struct config_item *item,            \
					  const char *page, size_t count)      \
	{                                                                      \
		return store_number("srp_" #name, page, count, lowest,         \
				    highest, &attrib_to_port(item)->name);     \
	}                                                                      \
	CONFIGFS_ATTR(, srp_##name)

SRP_PORT_ATTR(max_rdma_size, SZ_64K, SZ_16M);
SRP_PORT_ATTR(max_rsp_size, 40, 1024);
SRP_PORT_ATTR(sq_size, 4, 65535);

static ssize_t use_srq_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "%u\n",
			  READ_ONCE(attrib_to_port(item)->use_srq));
}

static ssize_t use_srq_store(struct config_item *item, const char *page,
			     size_t count)
{
	return store_number("use_srq", page, count, 0, 1,
			    &attrib_to_port(item)->use_srq);
}
CONFIGFS_ATTR(, use_srq);

static struct configfs_attribute *port_attrs[] = {
	&attr_srp_max_rdma_size,
	&attr_srp_max_rsp_size,
	&attr_srp_sq_size,
	&attr_use_srq,
	NULL,
};

static ssize_t rdma_cm_port_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "%u\n", srp_listener_port());
}

static ssize_t rdma_cm_port_store(struct config_item *item, const char *page,
				  size_t count)
{
	u32 port;
	int err = parse_number("rdma_cm_port", page, 0, U16_MAX, &port);

	if (!err)
		err = srp_listen(port);
	return err ?: count;
}
CONFIGFS_ATTR(, rdma_cm_port);

static struct configfs_attribute *discovery_attrs[] = {
	&attr_rdma_cm_port,
	NULL,
};

static ssize_t version_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "\n");
}
CONFIGFS_ATTR_RO(, version);

static struct configfs_attribute *fabric_attrs[] = {
	&attr_version,
	NULL,
};

static struct se_wwn *make_target(struct target_fabric_configfs *tf,
				  struct config_group *group, const char *name)
{
	struct srp_target *target = kzalloc(sizeof(*target), GFP_KERNEL);
	int err;

	if (!target)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&target->groups);

	mutex_lock(&srp_mutex);
	err = srp_port_attach(target, name);
	mutex_unlock(&srp_mutex);
	if (err) {
		kfree(target);
		return ERR_PTR(err);
	}
	return &target->wwn;
}

static void drop_target(struct se_wwn *wwn)
{
	struct srp_target *target = container_of(wwn, struct srp_target, wwn);

	mutex_lock(&srp_mutex);
	srp_port_detach(target);
	mutex_unlock(&srp_mutex);
	kfree(target);
}

static struct se_portal_group *make_group(struct se_wwn *wwn, const char *name)
{
	struct srp_group *group = kzalloc(sizeof(*group), GFP_KERNEL);
	int err;

	if (!group)
		return ERR_PTR(-ENOMEM);
	group->target = container_of(wwn, struct srp_target, wwn);

	err = core_tpg_register(wwn, &group->tpg, SCSI_PROTOCOL_SRP);
	if (err) {
		kfree(group);
		return ERR_PTR(err);
	}

	mutex_lock(&srp_mutex);
	list_add_tail(&group->link, &group->target->groups);
	mutex_unlock(&srp_mutex);
	return &group->tpg;
}

static bool has_enabled_group(const struct srp_target *target)
{
	struct srp_group *group;

	if (target)
		list_for_each_entry(group, &target->groups, link)
			if (group->enabled)
				return true;
	return false;
}

/* Its ACLs are gone, and removing each has waited for its sessions. */
static void drop_group(struct se_portal_group *tpg)
{
	struct srp_group *group = to_group(tpg);
	struct srp_port *port = group->target->port;

	mutex_lock(&srp_mutex);
	list_del(&group->link);
	if (!has_enabled_group(port->targets[SRP_BY_GUID]) &&
	    !has_enabled_group(port->targets[SRP_BY_GID]))
		srp_port_enable(port, false);
	mutex_unlock(&srp_mutex);

	core_tpg_deregister(tpg);
	kfree(group);
}

static int enable_group(struct se_portal_group *tpg, bool enable)
{
	struct srp_group *group = to_group(tpg);

	mutex_lock(&srp_mutex);
	group->enabled = enable;
	srp_port_enable(group->target->port, enable);
	mutex_unlock(&srp_mutex);
	return 0;
}

#ifndef STRAIT_HAVE_ENABLE_TPG
/* This kernel's LIO leaves the file to each fabric. */
static ssize_t enable_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "%d\n",
			  READ_ONCE(to_group(to_tpg(item))->enabled));
}

static ssize_t enable_store(struct config_item *item, const char *page,
			    size_t count)
{
	bool enable;
	int err = kstrtobool(page, &enable);

	if (!err && enable != READ_ONCE(to_group(to_tpg(item))->enabled))
		err = enable_group(to_tpg(item), enable);
	return err ?: count;
}
CONFIGFS_ATTR(, enable);

static struct configfs_attribute *group_attrs[] = {
	&attr_enable,
	NULL,
};
#endif

static bool is_guid(const char *name)
{
	u16 words[4];

	return sscanf(name, "%hx:%hx:%hx:%hx", &words[0], &words[1], &words[2],
		      &words[3]) == 4;
}

static bool is_port_id(const char *name)
{
	size_t length;

	if (!strncasecmp(name, "0x", 2))
		name += 2;
	length = strlen(name);
	return length % 2 == 0 && strspn(name, HEX_DIGITS) == length;
}

static bool is_address(const char *name)
{
	struct sockaddr_storage address;

	return !inet_pton_with_scope(&init_net, AF_UNSPEC, name, NULL, &address);
}

static int check_acl_name(struct se_node_acl *acl, const char *name)
{
	if (is_guid(name) || is_port_id(name) || is_address(name))
		return 0;

	pr_warn("'%*pE' cannot name an ACL: use a port ID in hex, a GUID or an IP address\n",
		(int)strlen(name), name);
	return -EINVAL;
}

/* By GID under either name, as in reservations that were saved by ib_srpt. */
static char *get_wwn(struct se_portal_group *tpg)
{
	return to_group(tpg)->target->port->names[SRP_BY_GID];
}

static u16 get_tag(struct se_portal_group *tpg)
{
	return 1;
}

static struct target_core_fabric_ops fabric = {
	.module = THIS_MODULE,
	.fabric_name = KBUILD_MODNAME,
	.fabric_alias = "srpt",
	.tpg_get_wwn = get_wwn,
	.tpg_get_tag = get_tag,
	.close_session = srp_session_close_for_lio,
	.fabric_make_wwn = make_target,
	.fabric_drop_wwn = drop_target,
	.fabric_make_tpg = make_group,
#ifdef STRAIT_HAVE_ENABLE_TPG
	.fabric_enable_tpg = enable_group,
#else
	.tfc_tpg_base_attrs = group_attrs,
#endif
	.fabric_drop_tpg = drop_group,
	.fabric_init_nodeacl = check_acl_name,
	.tfc_discovery_attrs = discovery_attrs,
	.tfc_wwn_attrs = fabric_attrs,
	.tfc_tpg_attrib_attrs = port_attrs,
};

int srp_configfs_init(void)
{
	strait_fabric_complete_template(&fabric);
	return target_register_template(&fabric);
}

void srp_configfs_exit(void)
{
	target_unregister_template(&fabric);
}
