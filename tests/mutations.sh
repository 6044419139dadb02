# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For each promise of Documentation/safety.md, in its order: an edit that takes its mechanism out,
# and the test that must then fail. `mutate` runs them.

CORE=drivers/strait/core CTL=userspace/straitctl

# Your data
mutation fua faults/power@srp $CORE/express/bio.c 'io->opf |= REQ_FUA;' 'io->opf |= 0;'
mutation fua-file faults/power@srp+file $CORE/express/file.c 'ki_flags |= io->fua ? IOCB_DSYNC : 0' 'ki_flags |= 0'
mutation fua-direct faults/power@iser-yn+direct $CORE/express/file.c '(io->fua ? IOCB_DSYNC : 0)' '0'
mutation fua-in-lio data/fua@srp $CORE/express/disk.c 'return blkdev_issue_flush(bdev);' 'return 0;'
mutation sync-errors express/file@iser-yn $CORE/express/store.c \
	'return strait_file_end_write(file, task, fua);' 'return 0;'
mutation write-through faults/power@iser-yn+direct $CORE/express/file.c 'vfs_fsync(filp, true);' '0;'
mutation hold srp/teardown $CORE/session/hold.c 'held |= holds(' 'held &= holds('
mutation hold-iser iser/teardown $CORE/session/hold.c 'held |= holds(' 'held &= holds('
mutation barrier srp/task_management $CORE/session/barrier.c \
	'if (is_pending(ch, barrier))' 'if (is_pending(ch, barrier) && !ch)'
mutation tracking express/stuck@srp $CORE/lio/tracking.c \
	'list_splice_tail(&commands, &queue->state_list);' 'list_del(&commands);'
mutation disk-errors faults/device@srp $CORE/express/bio.c \
	'WRITE_ONCE(io->task->error, status);' 'WRITE_ONCE(io->task->error, BLK_STS_OK);'
mutation own-key isolation/locks@srp $CORE/lio/locks.c \
	'WRITE_ONCE(se->pr_res_key, reg->pr_res_key);' 'WRITE_ONCE(se->pr_res_key, 0);'
mutation delayed-victims isolation/locks@srp $CORE/lio/locks.c \
	'registered = is_registered(se, false);' 'registered = is_registered(se, true);'
mutation semaphore isolation/locks@srp $CORE/lio/locks.c 'if (compares)' 'if (compares && !se)'
mutation same-answers express/stream@iser-yn $CORE/express/admission.c \
	'rw->blocks > run->nr_blocks - rw->lba' 'false'
mutation tuples infiniband/protection@iser-yy+mlx5 $CORE/rdma/signature.c \
	'attrs->check_mask |= IB_SIG_CHECK_GUARD;' 'attrs->check_mask |= 0;'
mutation standby service/alua@srp $CTL/config.cpp '{{"state", kStandby},' '{{"state", "0"},'
mutation draining service/alua@srp+long $CTL/paths.cpp 'busy_disks()).empty();' 'busy_disks()).size() < 2;'
mutation filesystems conformance/filesystems@iser-yn+long $CORE/session/data_out.c \
	'memcpy(buf->vaddr + at, from, bytes);' 'memcpy(buf->vaddr, from, bytes);'

# Between initiators
mutation clearing data/pool@srp $CORE/rdma/cache.c 'vaddr, 0, chunk->dirty);' 'vaddr, 0, 0);'
mutation clearing-later data/pool@srp $CORE/rdma/cache.c 'fetched ? 0 : owner' 'owner'
mutation fetched-runs data/backstores@srp $CORE/session/command.c 'nexus_of(cmd) != nexus)' '!nexus)'
mutation mapping faults/greed@srp $CORE/lio/insides.c 'mapped_lun == lun)' 'mapped_lun == (u8)lun)'
mutation pool-limit isolation/pool@srp $CORE/rdma/pool.c 'limit = limit_for(ibdev);' 'limit = 8 * limit_for(ibdev);'
mutation pending iser/pending drivers/strait/iser/portal.c 'READ_ONCE(iser_max_pending);' 'UINT_MAX;'
mutation memory-floor isolation/reconnect@srp $CORE/rdma/buffer.c '(reconnect ? 0 :' '(available ? 0 :'
mutation reserve srp/memory $CORE/rdma/buffer.c 'atomic_long_add(bytes,' 'atomic_long_add(0,'
mutation shares isolation/pool@srp $CORE/rdma/share.c 'return !all || left >=' 'return true || left >='
mutation limits isolation/limits@iser-yn $CORE/session/throttle.c 'return delayed;' 'return delayed && !ch;'
mutation srp-message srp/malformed drivers/strait/srp/wire.c \
	'if (buf->length > msg->length - msg->head_size)' 'if (false)'
mutation iser-message iser/malformed drivers/strait/iser/wire.c \
	'return "a PDU is shorter than its header says";' 'return NULL;'

# Changing the configuration
mutation identity ctl/identity@srp $CTL/harm.cpp 'assess_identity(outlook, plan);' ''
mutation access ctl/access $CTL/harm.cpp 'assess_access(outlook, plan);' ''
mutation rollback ctl/rollback@ctl $CTL/step.cpp 'roll_back(attempts, error);' \
	'attempts.clear(); roll_back(attempts, error);'
mutation boot ctl/boot@ctl+long $CTL/apply.cpp 'if (!is_service())
            refuse_faults(drivers);' 'refuse_faults(drivers);'

# The host
mutation lost-link faults/link@srp+long $CORE/rdma/retire.c \
	'qp->ops->timed_out(qp);' 'return;'
mutation nexuses isolation/stuck@iser-yn $CORE/session/nexus.c \
	'find_or_add(cmd->ch, cmd->task.req.lun,' 'find_or_add(cmd->ch, cmd->task.req.lun % 64,'
mutation stand-in adapter/stand_in $CORE/poller/stand_in.c '!atomic_read(&wakeup->poller->nr_at_work) &&' ''
mutation queries isolation/reconnect@srp $CORE/session/nexus.c \
	'return strait_nexus_attach(cmd, query);' 'return strait_nexus_attach(cmd, false);'
mutation dropped-logins faults/logins@srp $CORE/rdma/queue_pair.c \
	'WRITE_ONCE(qp->connected, false);
	strait_qp_close(qp);' 'WRITE_ONCE(qp->connected, false);'
mutation removal srp/teardown $CORE/rdma/adapter.c \
	'list_for_each_entry(qp, &adapter->qps, adapter_link)
		strait_qp_close(qp);' 'list_for_each_entry(qp, &adapter->qps, adapter_link)
		continue;'
mutation no-tuples infiniband/protection@iser-yy+mlx5 $CORE/lio/submit.c 'se->prot_op = TARGET_PROT_NORMAL;' ''
mutation no-blocks infiniband/protection@iser-yy+mlx5 $CORE/lio/submit.c 'if (!se->data_length)' 'if (!se)'
mutation fatal-error infiniband/transport@srp+mlx5 $CORE/rdma/queue_pair.c \
	'(!flushes && READ_ONCE(qp->adapter->leaving))' 'false'
mutation notifications adapter/notifications@srp+mlx5 $CORE/rdma/cq.c \
	'compat_await_notifications(cq->ibcq);' '' KERNEL=6.1
mutation counter faults/logout@srp drivers/strait/compat/compat-fabric.h 'synchronize_rcu();' '' KERNEL=debug
mutation allocations faults/allocations@srp+long $CORE/session/nexus.c \
	'return ch->nexuses.all ? 0 : -ENOMEM;' 'return 0;' KERNEL=debug
mutation leak faults/soak@srp+long $CORE/rdma/receive.c \
	'strait_buffer_free(&receive->tail, ibdev, DMA_FROM_DEVICE);' '' STRAIT_SOAK_MINUTES=6

# What the strict adapter must show: that a send's slot stays taken until a later completion has been
# polled, that notifications come in a hard interrupt, and habits of mlx5 and irdma.
mutation send-slots express/stream@srp $CORE/rdma/queue_pair.c \
	'.cap.max_send_wr = size + 1,' '.cap.max_send_wr = min(size, 32U) + 1,' "FABRIC=${FABRIC:-ib}"
mutation sleeping-handler data/fua@srp $CORE/rdma/cq.c \
	'WRITE_ONCE(cq->interrupt_cpu, cpu);' 'WRITE_ONCE(cq->interrupt_cpu, cpu); schedule_timeout_idle(1);' "FABRIC=${FABRIC:-ib}"
mutation signalled-registration infiniband/protection@iser-yy+mlx5 $CORE/rdma/pieces.c \
	'append_unsignalled(b, wr,' 'append_wr(b, wr,'
mutation empty-write infiniband/transport@srp+mlx5 $CORE/rdma/send.c 'wr->sge[0] = (struct ib_sge){};' ''
mutation last-receive infiniband/transport@srp+mlx5 $CORE/rdma/queue_pair.c \
	'if (!qp->rq.shared)
		posted' 'if (!qp)
		posted'
mutation handler-lock data/fua@srp $CORE/rdma/cq.c \
	'WRITE_ONCE(cq->interrupt_cpu, cpu);' 'local_bh_disable(); cq->interrupt_cpu = cpu; local_bh_enable();' "FABRIC=${FABRIC:-ib}"
