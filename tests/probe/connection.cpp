// SPDX-License-Identifier: GPL-2.0
#include "probe/connection.hpp"

#include <poll.h>

#include <thread>

namespace strait::test {
namespace {

constexpr int kResolveTimeoutMs = 20000;
constexpr std::uint32_t kSendSlots = 1024;
constexpr std::uint64_t kSendId = UINT64_MAX;
constexpr std::uint8_t kRetryForEver = 7;

} // namespace

Connection::Connection(const std::string &host, const std::string &port, Receives receives)
    : receives_(receives), events_(rdma_create_event_channel()) {
    check(events_ != nullptr, "rdma_create_event_channel");
    rdma_cm_id *id = nullptr;
    check(rdma_create_id(events_.get(), &id, nullptr, RDMA_PS_TCP) == 0, "rdma_create_id");
    id_.reset(id);

    rdma_addrinfo *found = nullptr;
    check(rdma_getaddrinfo(host.c_str(), port.c_str(), nullptr, &found) == 0, "resolve " + host);
    const Owned<rdma_addrinfo, rdma_freeaddrinfo> address(found);
    check(rdma_resolve_addr(id, nullptr, address->ai_dst_addr, kResolveTimeoutMs) == 0,
          "rdma_resolve_addr");
    await_event(RDMA_CM_EVENT_ADDR_RESOLVED);
    check(rdma_resolve_route(id, kResolveTimeoutMs) == 0, "rdma_resolve_route");
    await_event(RDMA_CM_EVENT_ROUTE_RESOLVED);

    pd_.reset(ibv_alloc_pd(id->verbs));
    cq_.reset(ibv_create_cq(id->verbs, static_cast<int>(kSendSlots + receives_.count), nullptr,
                            nullptr, 0));
    check(pd_ && cq_, "create a protection domain and a completion queue");
    ibv_qp_init_attr attr{};
    attr.send_cq = attr.recv_cq = cq_.get();
    attr.cap = {kSendSlots, receives_.count, 1, 1, 0};
    attr.qp_type = IBV_QPT_RC;
    attr.sq_sig_all = 1;
    check(rdma_create_qp(id, pd_.get(), &attr) == 0, "rdma_create_qp");
    qp_.reset(id);

    inbox_ = &expose(Bytes(std::size_t{receives_.count} * receives_.size));
    for (std::size_t slot = 0; slot < receives_.count; slot++)
        post_receive(slot);
}

ConnectAnswer Connection::await_event(rdma_cm_event_type expected) {
    rdma_cm_event *received = nullptr;
    check(rdma_get_cm_event(events_.get(), &received) == 0, "rdma_get_cm_event");
    const Owned<rdma_cm_event, rdma_ack_cm_event> event(received);
    if (event->event != expected && event->event != RDMA_CM_EVENT_REJECTED)
        throw std::runtime_error(std::string("unexpected ") + rdma_event_str(event->event));

    const auto *data = static_cast<const std::uint8_t *>(event->param.conn.private_data);
    return {event->event == expected,
            data != nullptr ? Bytes(data, data + event->param.conn.private_data_len) : Bytes()};
}

void Connection::request(ByteView private_data, std::uint8_t reads_allowed) {
    rdma_conn_param param{};
    param.private_data = private_data.data();
    param.private_data_len = static_cast<std::uint8_t>(private_data.size());
    param.responder_resources = reads_allowed;
    param.retry_count = param.rnr_retry_count = kRetryForEver;
    check(rdma_connect(id_.get(), &param) == 0, "rdma_connect");
}

ConnectAnswer Connection::connect(ByteView private_data, std::uint8_t reads_allowed) {
    request(private_data, reads_allowed);
    return await_event(RDMA_CM_EVENT_ESTABLISHED);
}

Region &Connection::expose(Bytes bytes) {
    Region &region = regions_.emplace_back(Region{std::move(bytes), nullptr});
    region.bytes.reserve(1);
    region.mr.reset(
        ibv_reg_mr(pd_.get(), region.bytes.data(), region.bytes.capacity(),
                   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE));
    check(region.mr != nullptr, "ibv_reg_mr");
    return region;
}

void Connection::post_receive(std::size_t slot) {
    ibv_sge sge{inbox_->address() + slot * receives_.size, receives_.size, inbox_->mr->lkey};
    ibv_recv_wr wr{slot, nullptr, &sge, 1};
    ibv_recv_wr *refused = nullptr;
    check(ibv_post_recv(id_->qp, &wr, &refused) == 0, "ibv_post_recv");
}

void Connection::send(Bytes message) {
    const Region &region = expose(std::move(message));
    ibv_sge sge{region.address(), static_cast<std::uint32_t>(region.bytes.size()), region.mr->lkey};
    ibv_send_wr wr{};
    wr.wr_id = kSendId;
    wr.opcode = IBV_WR_SEND;
    wr.sg_list = &sge;
    wr.num_sge = region.bytes.empty() ? 0 : 1;
    ibv_send_wr *refused = nullptr;
    check(ibv_post_send(id_->qp, &wr, &refused) == 0, "ibv_post_send");
}

std::optional<Bytes> Connection::poll() {
    // Looked at first, so that messages from before the disconnect are not missed.
    pollfd waiting{events_->fd, POLLIN, 0};
    const bool disconnected = ::poll(&waiting, 1, 0) > 0;

    for (ibv_wc wc{}; ibv_poll_cq(cq_.get(), 1, &wc) > 0;) {
        if (wc.status != IBV_WC_SUCCESS) {
            closed_ = true;
        } else if (wc.wr_id != kSendId) {
            const ByteView slot = ByteView(inbox_->bytes).subspan(wc.wr_id * receives_.size);
            Bytes message(slot.begin(), slot.begin() + wc.byte_len);
            post_receive(wc.wr_id);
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
