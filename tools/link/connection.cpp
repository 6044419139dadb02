// SPDX-License-Identifier: GPL-2.0
#include "link/connection.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "common/machine.hpp"
#include "common/rdma.hpp"

namespace strait::link {
namespace {

constexpr Seconds kRouteTimeout{5};
constexpr std::uint32_t kLargestInline = 1024;
// Soft-RoCE takes 7 to mean for ever.
constexpr std::uint8_t kRetries = 6;
// InfiniBand's reason for a refusal that comes from a program.
constexpr int kRefusedByConsumer = 28;

// Unless each message is checked, the buffer stays small enough for the caches.
Request request_for(const Case &item, bool verify) {
    const std::uint32_t fitting = std::clamp((1U << 16U) / item.size, 1U, item.depth);
    return {item.operation, item.size, item.depth, verify ? item.depth : fitting};
}

} // namespace

Connection::Connection(Peer peer, const Case &item, const Method &method)
    : peer_(std::move(peer)), request_(request_for(item, method.verify)),
      inline_(method.inline_sends && item.operation != Operation::Read &&
              item.size <= kLargestInline) {
    const std::uint64_t bytes = request_.bytes() * item.queue_pairs * (method.verify ? 2 : 1) *
                                method.threads * method.directions();
    if (std::cmp_greater(bytes, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2))
        throw Error("{} of buffers are more than half of this machine's memory; ask for less",
                    format_size(bytes));
    while (lanes_.size() < item.queue_pairs) {
        Lane &lane = lanes_.emplace_back();
        lane.id = events_.create_id();
        events_.find_route(lane.id.get(), peer_.endpoint, kRouteTimeout, method.route);
        create_queue_pair(lane, item.queue_pairs, method.verify);
        connect(lane);
    }
}

// So that the server has its memory back before the next case asks for some.
Connection::~Connection() {
    for (const Lane &lane : lanes_)
        rdma_disconnect(lane.id.get());
}

void Connection::create_queue_pair(Lane &lane, std::uint32_t lanes, bool verify) {
    ibv_context *adapter = lane.id->verbs;
    const std::uint32_t copies = verify ? 2 : 1;
    if (!domain_) {
        domain_ = create_domain(adapter);
        queue_.emplace(adapter,
                       std::uint64_t{lanes} * (copies * request_.depth + kCreditsUnderWay));
    }
    // iWARP answers a READ by writing.
    lane.buffer.emplace(domain_.get(), copies * request_.bytes(),
                        adapter->device->transport_type == IBV_TRANSPORT_IWARP
                            ? unsigned{IBV_ACCESS_REMOTE_WRITE}
                            : 0U);

    // Only trying tells how much an adapter can take inline.
    ibv_qp_cap size{copies * request_.depth, kCreditsUnderWay, 1, 1, inline_ ? request_.size : 0};
    lane.queue_pair = try_queue_pair(lane.id.get(), domain_.get(), *queue_, size);
    if (!lane.queue_pair && std::exchange(inline_, false)) {
        size.max_inline_data = 0;
        lane.queue_pair = try_queue_pair(lane.id.get(), domain_.get(), *queue_, size);
    }
    if (!lane.queue_pair)
        fail_to_pin(fmt::format("make a queue pair of depth {}", request_.depth));
}

void Connection::connect(Lane &lane) {
    rdma_conn_param parameters{};
    parameters.initiator_depth = RDMA_MAX_INIT_DEPTH;
    parameters.retry_count = parameters.rnr_retry_count = kRetries;
    request_connection(lane.id.get(), encode(request_), parameters, peer_.endpoint);

    const std::string server = peer_.endpoint.name();
    const auto event = events_.next(peer_.timeout);
    const auto reply = event ? decode_reply(event->data) : std::nullopt;
    if (reply && reply->refusal != Refusal::None)
        throw Error("the server {}", explain(*reply));
    const bool established = event && event->type == RDMA_CM_EVENT_ESTABLISHED;
    if (reply && established)
        lane.remote = *reply;
    else if (established || (event && event->status == kRefusedByConsumer))
        throw Error("what listens at {} is not this release of strait-link; choose another --port",
                    server);
    else
        throw Error("no server answers at {}; start 'strait-link serve' there", server);
}

void Connection::check_open() {
    if (const auto event = events_.next({}))
        throw Error("{}", event->type == RDMA_CM_EVENT_DEVICE_REMOVAL
                              ? "the adapter has been removed"
                              : "the server has hung up; see what it has printed");
}

Path Connection::path() const {
    const rdma_cm_id &id = *lanes_.front().id;
    Path path{port_of(id), "RoCE", ""};
    for (const Port &port : list_ports(Machine().adapters())) {
        if (port.name() != path.port)
            continue;
        path.rate = port.rate;
        path.mtu = mtu_of(port).value_or(Mtu()).active;
        if (port.infiniband)
            path.transport = "InfiniBand";
    }
    if (id.verbs->device->transport_type == IBV_TRANSPORT_IWARP) {
        path.transport = "iWARP";
        return path;
    }
    ibv_qp_attr now{};
    if (ibv_qp_init_attr ignored{}; ibv_query_qp(id.qp, &now, IBV_QP_AV, &ignored) == 0) {
        path.traffic_class = now.ah_attr.grh.traffic_class;
        path.service_level = now.ah_attr.sl;
    }
    return path;
}

} // namespace strait::link
