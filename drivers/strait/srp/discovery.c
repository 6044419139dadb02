// SPDX-License-Identifier: GPL-2.0
/*
 * Discovery: the device-management datagrams that srp_daemon and ibsrpdm send.
 * Every port is an I/O unit with one controller, which has one service.
 */
#include <rdma/ib_mad.h>

#include "srp.h"

#define CLASS_VERSION 1
#define ONLY_SLOT 1
#define SLOT_PRESENT 0x10 /* the first slot is the high nibble */
/* 4.096 us << 20, which is four seconds. */
#define RESPONSE_TIME 20
#define IO_SUBCLASS_SCSI 0x609e
#define PROTOCOL_SRP 0x0108
#define PROTOCOL_VERSION 1
/* Sends to us and from us, and RDMA READs and WRITEs by us. */
#define OPERATIONS (0x01 | 0x02 | 0x08 | 0x20)
/* As many as ib_srp allows. */
#define READ_DEPTH 4

enum dm_attribute {
	CLASS_PORT_INFO = 0x01,
	UNIT_INFO = 0x10,
	CONTROLLER_PROFILE = 0x11,
	SERVICE_ENTRIES = 0x12,
};

/* These three are from section 16.3.3 of the InfiniBand specification. */
struct unit_info {
	__be16 change_id;
	u8 slots;
	u8 flags;
	u8 slot_states[128];
};

struct controller_profile {
	__be64 guid;
	__be32 vendor; /* in the top 24 bits */
	__be32 device;
	__be16 device_version;
	u8 reserved1[2];
	__be32 subsystem_vendor;
	__be32 subsystem;
	__be16 io_class;
	__be16 io_subclass;
	__be16 protocol;
	__be16 protocol_version;
	u8 reserved2[4];
	__be16 send_depth;
	u8 reserved3;
	u8 read_depth;
	__be32 send_size;
	__be32 rdma_size;
	u8 operations;
	u8 reserved4;
	u8 services;
	u8 reserved5[9];
	char description[64];
};

struct service_entry {
	char name[40];
	__be64 id;
};

/* Each of these fills in zeroed data, and returns the status. */

static u16 get_class_port_info(struct ib_class_port_info *info)
{
	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = CLASS_VERSION;
	ib_set_cpi_resp_time(info, RESPONSE_TIME);
	return 0;
}

static u16 get_unit_info(struct unit_info *info)
{
	info->change_id = cpu_to_be16(1);
	info->slots = ONLY_SLOT;
	info->slot_states[0] = SLOT_PRESENT;
	return 0;
}

static u16 get_profile(struct controller_profile *profile, u32 slot,
		       const struct ib_mad_agent *agent)
{
	const struct ib_device_attr *attrs = &agent->device->attrs;

	if (slot != ONLY_SLOT)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;

	profile->guid = cpu_to_be64(srp_service_guid);
	profile->vendor = cpu_to_be32(attrs->vendor_id << 8);
	profile->device = cpu_to_be32(attrs->vendor_part_id);
	profile->device_version = cpu_to_be16(attrs->hw_ver);
	profile->subsystem_vendor = profile->vendor;
	profile->io_class = cpu_to_be16(SRP_REV16A_IB_IO_CLASS);
	profile->io_subclass = cpu_to_be16(IO_SUBCLASS_SCSI);
	profile->protocol = cpu_to_be16(PROTOCOL_SRP);
	profile->protocol_version = cpu_to_be16(PROTOCOL_VERSION);
	profile->send_depth = cpu_to_be16(SRP_CREDITS);
	profile->read_depth = READ_DEPTH;
	profile->send_size = cpu_to_be32(srp_message_limit());
	profile->rdma_size =
		cpu_to_be32(srp_port_max_rdma_size(agent->device,
						   agent->port_num));
	profile->operations = OPERATIONS;
	profile->services = 1;
	strscpy(profile->description, "Strait SRP target",
		sizeof(profile->description));
	return 0;
}

/* @modifier is the slot, the last entry that is wanted, and the first. */
static u16 get_services(struct service_entry *entry, u32 modifier)
{
	if (upper_16_bits(modifier) != ONLY_SLOT || (u8)modifier)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;

	snprintf(entry->name, sizeof(entry->name), "SRP.T10:%016llx",
		 srp_service_guid);
	entry->id = cpu_to_be64(srp_service_guid);
	return 0;
}

static u16 answer(const struct ib_mad_agent *agent,
		  const struct ib_mad_hdr *request, void *data)
{
	u32 modifier = be32_to_cpu(request->attr_mod);

	if (request->method != IB_MGMT_METHOD_GET)
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;

	switch (be16_to_cpu(request->attr_id)) {
	case CLASS_PORT_INFO:
		return get_class_port_info(data);
	case UNIT_INFO:
		return get_unit_info(data);
	case CONTROLLER_PROFILE:
		return get_profile(data, modifier, agent);
	case SERVICE_ENTRIES:
		return get_services(data, modifier);
	default:
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	}
}

static void free_reply(struct ib_mad_send_buf *reply)
{
	if (!IS_ERR(reply->ah))
		rdma_destroy_ah(reply->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(reply);
}

static void sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	free_reply(wc->send_buf);
}

/* A reply that cannot be sent is like one that got lost: the asker tries again. */
static void reply_to(struct ib_mad_agent *agent, struct ib_mad_recv_wc *request)
{
	const struct ib_mad_hdr *asked = &request->recv_buf.mad->mad_hdr;
	struct ib_mad_send_buf *reply;
	struct ib_mad_hdr *header;

	reply = ib_create_send_mad(agent, request->wc->src_qp,
				   request->wc->pkey_index, 0,
				   IB_MGMT_DEVICE_HDR, IB_MGMT_DEVICE_DATA,
				   GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(reply))
		return;

	header = reply->mad;
	*header = *asked;
	header->method = IB_MGMT_METHOD_GET_RESP;
	header->status = cpu_to_be16(answer(agent, asked,
					    reply->mad + IB_MGMT_DEVICE_HDR));
	reply->ah = ib_create_ah_from_wc(agent->qp->pd, request->wc,
					 request->recv_buf.grh, agent->port_num);
	if (IS_ERR(reply->ah) || ib_post_send_mad(reply, NULL))
		free_reply(reply);
}

static void received(struct ib_mad_agent *agent, struct ib_mad_send_buf *unused,
		     struct ib_mad_recv_wc *request)
{
	reply_to(agent, request);
	ib_free_recv_mad(request);
}

/* Tells the subnet manager, which is where initiators ask first. */
int srp_discovery_advertise(struct ib_mad_agent *agent)
{
	struct ib_port_modify change = {
		.set_port_cap_mask = IB_PORT_DEVICE_MGMT_SUP,
	};

	return ib_modify_port(agent->device, agent->port_num, 0, &change);
}

/* Return: NULL if the port cannot be discovered. Logins work all the same. */
struct ib_mad_agent *srp_discovery_start(struct ib_device *ibdev, u32 port_num)
{
	struct ib_mad_reg_req wanted = {
		.mgmt_class = IB_MGMT_CLASS_DEVICE_MGMT,
		.mgmt_class_version = CLASS_VERSION,
	};
	struct ib_mad_agent *agent;
	int err;

	/* All that it finds out is how to log in by IB CM. */
	if (!srp_takes_ib_cm(ibdev, port_num))
		return NULL;

	__set_bit(IB_MGMT_METHOD_GET, wanted.method_mask);
	__set_bit(IB_MGMT_METHOD_SET, wanted.method_mask);
	agent = ib_register_mad_agent(ibdev, port_num, IB_QPT_GSI, &wanted, 0,
				      sent, received, NULL, 0);
	err = IS_ERR(agent) ? PTR_ERR(agent) : srp_discovery_advertise(agent);
	if (!err)
		return agent;

	if (!IS_ERR(agent))
		ib_unregister_mad_agent(agent);
	pr_notice_ratelimited(
		"%s port %u cannot be discovered (%pe), as is usual for a virtual function; logins work without it\n",
		dev_name(&ibdev->dev), port_num, ERR_PTR(err));
	return NULL;
}

void srp_discovery_stop(struct ib_mad_agent *agent)
{
	struct ib_port_modify change = {
		.clr_port_cap_mask = IB_PORT_DEVICE_MGMT_SUP,
	};

	ib_modify_port(agent->device, agent->port_num, 0, &change);
	ib_unregister_mad_agent(agent);
}
