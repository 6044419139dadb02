// SPDX-License-Identifier: GPL-2.0
#include "common/verbs.hpp"

#include <endian.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <array>
#include <cstring>

#include "common/machine.hpp"

namespace strait {
namespace {

// Before librdmacm is asked, which would print lines of its own.
void require_adapter() {
    const Machine machine;
    if (list_names(machine.adapters()).empty())
        throw Error("this machine has no RDMA adapter; load its driver, such as mlx5_ib, and see "
                    "'rdma link'");
    if (!present(machine.classes() / "misc/rdma_cm"))
        throw Error("RDMA CM is closed to programs; run 'modprobe rdma_ucm'");
    int count = 0;
    const Owned<ibv_device *, ibv_free_device_list> usable(ibv_get_device_list(&count));
    if (count == 0)
        throw Error("libibverbs has no driver for this machine's adapters; install "
                    "ibverbs-providers");
}

// As the subnet administrator would have sent it, but for the service level.
ibv_path_data with_service_level(const ibv_sa_path_rec &known, std::uint8_t level) {
    const auto exactly = [](std::uint8_t value) {
        return static_cast<std::uint8_t>(2U << 6U | value);
    };
    ibv_path_data data{};
    data.flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL;
    ibv_path_record &path = data.path;
    path.dgid = known.dgid;
    path.sgid = known.sgid;
    path.dlid = known.dlid;
    path.slid = known.slid;
    path.flowlabel_hoplimit = htobe32(be32toh(known.flow_label) << 8U | known.hop_limit);
    path.tclass = known.traffic_class;
    path.reversible_numpath = IBV_PATH_RECORD_REVERSIBLE | 1U;
    path.pkey = known.pkey;
    path.qosclass_sl = htobe16(level);
    path.mtu = exactly(known.mtu);
    path.rate = exactly(known.rate);
    path.packetlifetime = exactly(known.packet_life_time);
    return data;
}

} // namespace

LockedMemoryError::LockedMemoryError(std::uint64_t limit)
    : Error("the locked-memory limit of {} KiB is too low; run 'ulimit -l unlimited' first, or "
            "raise memlock in /etc/security/limits.conf",
            limit / 1024),
      limit_(limit) {}

void fail_to_pin(std::string_view action) {
    const int code = errno;
    if (rlimit limit{}; (code == ENOMEM || code == EPERM) &&
                        getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        throw LockedMemoryError(limit.rlim_cur);
    throw SystemError(action, code);
}

EventChannel::EventChannel() {
    require_adapter();
    channel_.reset(rdma_create_event_channel());
    // The library drops some events itself, and would then wait for the next.
    if (!channel_ || fcntl(fd(), F_SETFL, O_NONBLOCK) != 0)
        throw SystemError("open /dev/infiniband/rdma_cm", errno);
}

Id EventChannel::create_id() {
    rdma_cm_id *id = nullptr;
    if (rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP) != 0)
        throw SystemError("make an RDMA CM ID", errno);
    return Id(id);
}

bool EventChannel::brings(rdma_cm_event_type wanted, std::chrono::milliseconds timeout) {
    const auto event = next(2 * timeout);
    return event && event->type == wanted;
}

void EventChannel::find_port(rdma_cm_id *id, const Endpoint &peer,
                             std::chrono::milliseconds timeout, const RouteChoice &choice) {
    if (!choice.source.empty()) {
        sockaddr_storage source = socket_address({choice.source, 0});
        if (rdma_bind_addr(id, reinterpret_cast<sockaddr *>(&source)) != 0)
            throw Error("no RDMA port of this machine has the address {}", choice.source);
    }
    sockaddr_storage address = socket_address(peer);
    if (rdma_resolve_addr(id, nullptr, reinterpret_cast<sockaddr *>(&address),
                          static_cast<int>(timeout.count())) != 0 ||
        !brings(RDMA_CM_EVENT_ADDR_RESOLVED, timeout))
        throw Error(
            "no RDMA port reaches {}{}; give the address of the server's RDMA port (IPoIB on "
            "InfiniBand), and see that it answers ping",
            peer.address, choice.source.empty() ? "" : " from " + choice.source);
    if (std::uint8_t type = choice.type_of_service.value_or(0);
        choice.type_of_service &&
        rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &type, sizeof type) != 0)
        throw SystemError("set the type of service", errno);
}

void EventChannel::find_path(rdma_cm_id *id, const Endpoint &peer,
                             std::chrono::milliseconds timeout) {
    if (rdma_resolve_route(id, static_cast<int>(timeout.count())) != 0 ||
        !brings(RDMA_CM_EVENT_ROUTE_RESOLVED, timeout))
        throw Error("there is no path to {}; see 'rdma link', and that a subnet manager runs",
                    peer.address);
}

// An ID that has a path takes no other, so a second one asks for the path that is to be changed.
void EventChannel::find_route(rdma_cm_id *id, const Endpoint &peer,
                              std::chrono::milliseconds timeout, const RouteChoice &choice) {
    find_port(id, peer, timeout, choice);
    if (!choice.service_level)
        return find_path(id, peer, timeout);

    if (ibv_port_attr port{}; ibv_query_port(id->verbs, id->port_num, &port) != 0 ||
                              port.link_layer == IBV_LINK_LAYER_ETHERNET)
        throw Error(
            "{} is no InfiniBand port; on Ethernet, the type of service chooses the priority",
            port_of(*id));
    const Id asker = create_id();
    find_port(asker.get(), peer, timeout, choice);
    find_path(asker.get(), peer, timeout);
    ibv_path_data path = with_service_level(*asker->route.path_rec, *choice.service_level);
    if (rdma_set_option(id, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, &path, sizeof path) != 0 ||
        !brings(RDMA_CM_EVENT_ROUTE_RESOLVED, timeout))
        throw SystemError("set the service level", errno);
}

std::optional<Event> EventChannel::next(std::chrono::milliseconds patience) {
    pollfd wanted{fd(), POLLIN, 0};
    if (::poll(&wanted, 1, static_cast<int>(patience.count())) <= 0)
        return std::nullopt;
    rdma_cm_event *received = nullptr;
    if (rdma_get_cm_event(channel_.get(), &received) != 0) {
        if (errno == EAGAIN)
            return std::nullopt;
        throw SystemError("read an RDMA CM event", errno);
    }
    const Owned<rdma_cm_event, rdma_ack_cm_event> event(received);
    const auto *data = static_cast<const std::uint8_t *>(event->param.conn.private_data);
    const std::size_t length = data != nullptr ? event->param.conn.private_data_len : 0;
    return Event{event->event, event->id, event->status, {data, data + length}};
}

CompletionQueue::CompletionQueue(ibv_context *adapter, std::uint64_t entries)
    : channel_(ibv_create_comp_channel(adapter)) {
    if (channel_)
        queue_.reset(ibv_create_cq(adapter, static_cast<int>(entries), nullptr, channel_.get(), 0));
    if (!queue_)
        fail_to_pin(fmt::format("make a completion queue of {} entries", entries));
}

void CompletionQueue::arm() {
    if (const int code = ibv_req_notify_cq(queue_.get(), 0); code != 0)
        throw SystemError("arm a completion queue", code);
}

void CompletionQueue::take_event() {
    ibv_cq *queue = nullptr;
    void *context = nullptr;
    if (ibv_get_cq_event(channel_.get(), &queue, &context) != 0)
        throw SystemError("read a completion event", errno);
    ibv_ack_cq_events(queue, 1);
}

std::span<const ibv_wc> CompletionQueue::poll(std::span<ibv_wc> room) {
    const int count = ibv_poll_cq(queue_.get(), static_cast<int>(room.size()), room.data());
    if (count < 0)
        throw Error("cannot poll a completion queue");
    return room.first(static_cast<std::size_t>(count));
}

void Buffer::Unmap::operator()(std::uint8_t *pages) const {
    munmap(pages, bytes);
}

Buffer::Buffer(ibv_pd *domain, std::size_t bytes, unsigned access) : pages_(nullptr, {bytes}) {
    void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        throw SystemError("allocate a buffer of " + format_size(bytes), errno);
    pages_.reset(static_cast<std::uint8_t *>(pages));
    region_ = register_memory(domain, {data(), bytes}, access);
}

Domain create_domain(ibv_context *adapter) {
    Domain domain(ibv_alloc_pd(adapter));
    if (!domain)
        throw SystemError("make a protection domain", errno);
    return domain;
}

MemoryRegion register_memory(ibv_pd *domain, std::span<std::uint8_t> memory, unsigned access) {
    MemoryRegion region(
        ibv_reg_mr(domain, memory.data(), memory.size(), access | IBV_ACCESS_LOCAL_WRITE));
    if (!region)
        fail_to_pin("register a buffer of " + format_size(memory.size()));
    return region;
}

QueuePair try_queue_pair(rdma_cm_id *id, ibv_pd *domain, const CompletionQueue &queue,
                         const ibv_qp_cap &size) {
    ibv_qp_init_attr attr{};
    attr.send_cq = attr.recv_cq = queue.get();
    attr.cap = size;
    attr.qp_type = IBV_QPT_RC;
    return QueuePair(rdma_create_qp(id, domain, &attr) == 0 ? id : nullptr);
}

void request_connection(rdma_cm_id *id, std::span<const std::uint8_t> private_data,
                        rdma_conn_param parameters, const Endpoint &peer) {
    parameters.private_data = private_data.data();
    parameters.private_data_len = static_cast<std::uint8_t>(private_data.size());
    if (rdma_connect(id, &parameters) != 0)
        throw SystemError("connect to " + peer.name(), errno);
}

void post(ibv_qp *queue_pair, ibv_send_wr &request) {
    ibv_send_wr *refused = nullptr;
    if (const int code = ibv_post_send(queue_pair, &request, &refused); code != 0)
        throw SystemError("post a work request", std::abs(code));
}

void post_empty(ibv_qp *queue_pair, ibv_wr_opcode opcode, std::uint64_t id) {
    ibv_send_wr request{};
    request.wr_id = id;
    request.opcode = opcode;
    request.send_flags = IBV_SEND_SIGNALED;
    post(queue_pair, request);
}

void post_receive(ibv_qp *queue_pair, ibv_sge room, std::uint64_t id) {
    ibv_recv_wr request{id, nullptr, &room, 1};
    ibv_recv_wr *refused = nullptr;
    if (const int code = ibv_post_recv(queue_pair, &request, &refused); code != 0)
        throw SystemError("post a receive", std::abs(code));
}

sockaddr_storage socket_address(const Endpoint &endpoint) {
    addrinfo hints{};
    hints.ai_flags = AI_NUMERICHOST;
    addrinfo *found = nullptr;
    if (getaddrinfo(endpoint.address.c_str(), std::to_string(endpoint.port).c_str(), &hints,
                    &found) != 0)
        throw Error("'{}' is no IP address", printable(endpoint.address));
    const Owned<addrinfo, freeaddrinfo> owner(found);
    sockaddr_storage address{};
    std::memcpy(&address, found->ai_addr, found->ai_addrlen);
    return address;
}

std::string peer_of(rdma_cm_id *id) {
    std::array<char, NI_MAXHOST> text{};
    return getnameinfo(rdma_get_peer_addr(id), sizeof(sockaddr_in6), text.data(), text.size(),
                       nullptr, 0, NI_NUMERICHOST) == 0
               ? text.data()
               : "a client";
}

std::string port_of(const rdma_cm_id &id) {
    return fmt::format("{}/{}", ibv_get_device_name(id.verbs->device), id.port_num);
}

} // namespace strait
