// SPDX-License-Identifier: GPL-2.0
/*
 * The cable: packets in Ethernet frames, and training.
 *
 * Each end draws a number whenever it trains, and says hello with it until the
 * other end echoes it. So a new number reveals a reboot. Silence never takes the
 * link down, since guests stall.
 */
#include <linux/etherdevice.h>
#include <linux/random.h>

#include "hca.h"

#define HELLO_INTERVAL_MS 200
/* Lets the answer to the subnet manager's order out first. */
#define RETRAIN_DELAY_MS 10
#define RECEIVE_BUDGET 32
#define MAX_BACKLOG 8192

static struct net_device *cable;
static struct sk_buff_head input = {
	.next = (struct sk_buff *)&input,
	.prev = (struct sk_buff *)&input,
	.lock = __SPIN_LOCK_UNLOCKED(input.lock),
};

/* Under hca_mutex. Our number is 0 while we are unplugged. */
static u32 our_number, their_number;
static struct hca_job hello, retraining;

bool hca_pkeys_match(u16 a, u16 b)
{
	return (a & 0x7fff) && (a & 0x7fff) == (b & 0x7fff) && (a | b) & 0x8000;
}

/* With room for the payload. NULL is as good as a lost packet. */
struct sk_buff *hca_packet_alloc(struct hca_header *header)
{
	unsigned int headroom = LL_MAX_HEADER;
	struct sk_buff *skb;

	skb = alloc_skb(headroom + sizeof(*header) + header->length,
			GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return NULL;
	header->slid = hca_lid();
	skb_reserve(skb, headroom);
	skb_put_data(skb, header, sizeof(*header));
	skb_put(skb, header->length);
	return skb;
}

static void transmit(struct sk_buff *skb)
{
	skb->dev = cable;
	skb->protocol = htons(ETH_P_802_EX1);
	skb_reset_network_header(skb);
	dev_hard_header(skb, cable, ETH_P_802_EX1, cable->broadcast, NULL,
			skb->len);
	dev_queue_xmit(skb);
}

static void queue_input(struct sk_buff *skb)
{
	if (!skb || skb_queue_len_lockless(&input) >= MAX_BACKLOG)
		return kfree_skb(skb);
	skb_queue_tail(&input, skb);
	hca_engine_wake();
}

static bool is_multicast(u16 lid)
{
	return lid >= be16_to_cpu(IB_MULTICAST_LID_BASE) &&
	       lid != be16_to_cpu(IB_LID_PERMISSIVE);
}

/* A port takes the subnet manager's packets before any others. */
static bool port_passes(const struct hca_header *header)
{
	return hca_port_state() >=
	       (header->dest_qp ? IB_PORT_ARMED : IB_PORT_INIT);
}

void hca_packet_send(struct sk_buff *skb)
{
	const struct hca_header *header = (const void *)skb->data;

	if (!port_passes(header))
		return kfree_skb(skb);
	if (header->dlid == hca_lid() && !(header->flags & HCA_DIRECTED))
		return queue_input(skb);
	if (is_multicast(header->dlid))
		queue_input(skb_copy(skb, GFP_ATOMIC | __GFP_NOWARN));
	transmit(skb);
}

static bool is_up(void)
{
	return hca_port_state() != IB_PORT_DOWN;
}

static void say_hello(void)
{
	struct hca_header header = {
		.opcode = HCA_HELLO,
		.flags = our_number && !is_up() ? HCA_ANSWER_ME : 0,
		.src_qp = our_number,
		.dest_qp = their_number,
	};
	struct sk_buff *skb = hca_packet_alloc(&header);

	if (skb)
		transmit(skb);
}

static void keep_saying_hello(struct hca_job *job)
{
	if (!our_number || is_up())
		return;
	say_hello();
	hca_schedule(job, ktime_add_ms(ktime_get(), HELLO_INTERVAL_MS));
}

static void hear_hello(const struct hca_header *header)
{
	if (!our_number)
		return;
	if (header->src_qp != their_number)
		hca_port_set_link(false);
	their_number = header->src_qp;
	if (their_number && header->dest_qp == our_number)
		hca_port_set_link(true);
	if (header->flags & HCA_ANSWER_ME)
		say_hello();
	if (!is_up())
		hca_schedule(&hello,
			     ktime_add_ms(ktime_get(), HELLO_INTERVAL_MS));
}

static void train(bool plugged)
{
	hca_port_set_link(false);
	our_number = plugged ? get_random_u32() | 1 : 0;
	if (plugged)
		keep_saying_hello(&hello);
	else
		say_hello();
}

void hca_link_plug(bool plugged)
{
	mutex_lock(&hca_mutex);
	if (plugged != !!our_number)
		train(plugged);
	mutex_unlock(&hca_mutex);
}

static void retrain(struct hca_job *job)
{
	train(our_number);
}

/* Any context. */
void hca_link_retrain(void)
{
	hca_schedule(&retraining, ktime_add_ms(ktime_get(), RETRAIN_DELAY_MS));
}

static void receive(struct sk_buff *skb)
{
	static u8 buffer[HCA_GRH_SIZE + HCA_MTU];
	struct hca_header header;
	void *payload;

	if (skb_copy_bits(skb, 0, &header, sizeof(header)) ||
	    header.length > sizeof(buffer))
		return;
	if (header.opcode == HCA_HELLO)
		return hear_hello(&header);

	payload = skb_header_pointer(skb, sizeof(header), header.length, buffer);
	if (!payload || !port_passes(&header))
		return;
	if (header.dlid != hca_lid() && !is_multicast(header.dlid) &&
	    !(header.flags & HCA_DIRECTED))
		return;

	if (header.opcode == HCA_DATAGRAM)
		hca_datagram_receive(&header, payload);
	else
		hca_qp_receive(&header, payload);
}

bool hca_link_has_input(void)
{
	return !skb_queue_empty_lockless(&input);
}

/* In the engine. */
void hca_link_receive(void)
{
	struct sk_buff *skb;
	int i;

	for (i = 0; i < RECEIVE_BUDGET && (skb = skb_dequeue(&input)); i++) {
		receive(skb);
		consume_skb(skb);
	}
}

static int frame_arrived(struct sk_buff *skb, struct net_device *netdev,
			 struct packet_type *type, struct net_device *original)
{
	queue_input(skb_share_check(skb, GFP_ATOMIC));
	return NET_RX_SUCCESS;
}

static struct packet_type frames = {
	.type = htons(ETH_P_802_EX1),
	.func = frame_arrived,
};

void hca_link_start(struct net_device *netdev)
{
	cable = netdev;
	hca_job_init(&hello, keep_saying_hello);
	hca_job_init(&retraining, retrain);
	frames.dev = netdev;
	dev_add_pack(&frames);
	hca_link_plug(true);
}

void hca_link_stop(void)
{
	dev_remove_pack(&frames);
	hca_link_plug(false);
	skb_queue_purge(&input);
}
