// SPDX-License-Identifier: GPL-2.0
#include "probe/connection.hpp"

#include <poll.h>

#include <thread>

namespace strait::test {
namespace {

constexpr std::chrono::seconds kRouteTimeout{20};
constexpr std::uint32_t kSendSlots = 1024;
constexpr std::uint64_t kSendId = UINT64_MAX;
constexpr std::uint8_t kRetryForEver = 7;

} // namespace

Connection::Connection(Endpoint peer, Receives receives)
    : peer_(std::move(peer)), receives_(receives), id_(routed_id()),
      domain_(create_domain(id_->verbs)), queue_(id_->verbs, kSendSlots + receives.count),
      queue_pair_(
          try_queue_pair(id_.get(), domain_.get(), queue_, {kSendSlots, receives.count, 1, 1, 0})) {
    if (!queue_pair_)
        fail_to_pin("make a queue pair");
    inbox_ = &expose(Bytes(std::size_t{receives_.count} * receives_.size));
    for (std::size_t slot = 0; slot < receives_.count; slot++)
        add_receive(slot);
}

Id Connection::routed_id() {
    Id id = events_.create_id();
    events_.find_route(id.get(), peer_, kRouteTimeout);
    return id;
}

void Connection::request(ByteView private_data, std::uint8_t reads_allowed) {
    rdma_conn_param parameters{};
    parameters.responder_resources = reads_allowed;
    parameters.retry_count = parameters.rnr_retry_count = kRetryForEver;
    request_connection(id_.get(), private_data, parameters, peer_);
}

ConnectAnswer Connection::connect(ByteView private_data, std::uint8_t reads_allowed) {
    request(private_data, reads_allowed);
    std::optional<Event> event;
    while (!event)
        event = events_.next(std::chrono::minutes(1));
    if (event->type != RDMA_CM_EVENT_ESTABLISHED && event->type != RDMA_CM_EVENT_REJECTED)
        throw Error("unexpected {}", rdma_event_str(event->type));
    closed_ = event->type == RDMA_CM_EVENT_REJECTED;
    return {!closed_, std::move(event->data)};
}

Region &Connection::expose(Bytes bytes) {
    Region &region = regions_.emplace_back(Region{std::move(bytes), nullptr});
    region.bytes.reserve(1);
    region.mr = register_memory(domain_.get(), {region.bytes.data(), region.bytes.capacity()},
                                IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE);
    return region;
}

void Connection::add_receive(std::size_t slot) {
    post_receive(id_->qp, inbox_->part(slot * receives_.size, receives_.size), slot);
}

void Connection::send(Bytes message) {
    const Region &region = expose(std::move(message));
    ibv_sge whole = region.part(0, region.bytes.size());
    ibv_send_wr wr{};
    wr.wr_id = kSendId;
    wr.opcode = IBV_WR_SEND;
    wr.send_flags = IBV_SEND_SIGNALED;
    wr.sg_list = &whole;
    wr.num_sge = region.bytes.empty() ? 0 : 1;
    post(id_->qp, wr);
}

std::optional<Bytes> Connection::poll() {
    // Looked at first, so that messages from before the disconnect are not missed.
    pollfd waiting{events_.fd(), POLLIN, 0};
    const bool disconnected = ::poll(&waiting, 1, 0) > 0;

    // An error of our own does not close it: if we hung up first, the peer might never see why.
    for (ibv_wc wc{}; !queue_.poll({&wc, 1}).empty();) {
        if (wc.status == IBV_WC_SUCCESS && wc.wr_id != kSendId) {
            const ByteView slot = ByteView(inbox_->bytes).subspan(wc.wr_id * receives_.size);
            Bytes message(slot.begin(), slot.begin() + wc.byte_len);
            add_receive(wc.wr_id);
            return message;
        }
    }
    closed_ = closed_ || disconnected;
    return std::nullopt;
}

std::optional<Bytes> Connection::receive(std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
        std::optional<Bytes> message = poll();
        if (message || closed_ || std::chrono::steady_clock::now() >= deadline)
            return message;
    }
}

} // namespace strait::test
