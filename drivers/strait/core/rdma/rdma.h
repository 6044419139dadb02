/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RDMA layer: adapters, connection managers, completion queues, queue pairs
 * and their memory. It moves messages and data, and knows nothing of SCSI.
 *
 * The layer above embeds a &strait_qp for each connection and a &strait_transfer
 * for each request, and hears of them through &strait_qp_ops. Once a queue pair
 * is in use, it and its transfers belong to its poller, and need no lock. An
 * adapter, its pool and its completion queues are shared, and say what protects
 * them.
 *
 * Buffers are mapped once. Each is the CPU's, except from when it is given to
 * this layer until this layer gives it back.
 */
#ifndef STRAIT_RDMA_H
#define STRAIT_RDMA_H

#include "adapter.h"
#include "memory.h"
#include "queue_pair.h"

#endif /* STRAIT_RDMA_H */
