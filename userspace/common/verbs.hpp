// SPDX-License-Identifier: GPL-2.0
// Owners for the objects of librdmacm and libibverbs, and their calls with errors thrown.
#pragma once

#include <rdma/rdma_cma.h>

#include <chrono>
#include <span>
#include <vector>

#include "common/error.hpp"
#include "common/names.hpp"
#include "common/owned.hpp"

namespace strait {

using Id = Owned<rdma_cm_id, rdma_destroy_id>;
using Domain = Owned<ibv_pd, ibv_dealloc_pd>;
using MemoryRegion = Owned<ibv_mr, ibv_dereg_mr>;
using QueuePair = Owned<rdma_cm_id, rdma_destroy_qp>;

class LockedMemoryError : public Error {
  public:
    explicit LockedMemoryError(std::uint64_t limit);
    [[nodiscard]] std::uint64_t limit() const { return limit_; }

  private:
    std::uint64_t limit_;
};

// For a call that pins memory, and has set errno.
[[noreturn]] void fail_to_pin(std::string_view action);

// A copy, so that its ID may be destroyed.
struct Event {
    rdma_cm_event_type type;
    rdma_cm_id *id;
    int status;
    std::vector<std::uint8_t> data;
};

// How a connection is to travel, where that is not left to the kernel.
struct RouteChoice {
    std::string source{}; // a local address
    std::optional<std::uint8_t> type_of_service{};
    std::optional<std::uint8_t> service_level{}; // only on InfiniBand
};

// It must outlive its IDs.
class EventChannel {
  public:
    // Says what is missing if this machine cannot use RDMA.
    EventChannel();
    Id create_id();
    // Binds the ID to the port that reaches `peer`. Each of the two steps may take `timeout`.
    void find_route(rdma_cm_id *id, const Endpoint &peer, std::chrono::milliseconds timeout,
                    const RouteChoice &choice = {});
    std::optional<Event> next(std::chrono::milliseconds patience);
    [[nodiscard]] int fd() const { return channel_->fd; }

  private:
    bool brings(rdma_cm_event_type wanted, std::chrono::milliseconds timeout);
    void find_port(rdma_cm_id *id, const Endpoint &peer, std::chrono::milliseconds timeout,
                   const RouteChoice &choice);
    void find_path(rdma_cm_id *id, const Endpoint &peer, std::chrono::milliseconds timeout);

    Owned<rdma_event_channel, rdma_destroy_event_channel> channel_;
};

class CompletionQueue {
  public:
    CompletionQueue(ibv_context *adapter, std::uint64_t entries);
    // Asks for one event on fd(), which take_event() takes once it is readable.
    void arm();
    void take_event();
    std::span<const ibv_wc> poll(std::span<ibv_wc> room);
    [[nodiscard]] ibv_cq *get() const { return queue_.get(); }
    [[nodiscard]] int fd() const { return channel_->fd; }

  private:
    Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
    Owned<ibv_cq, ibv_destroy_cq> queue_;
};

// Zeroed pages that nothing else shares.
class Buffer {
  public:
    Buffer(ibv_pd *domain, std::size_t bytes, unsigned access);
    [[nodiscard]] std::uint8_t *data() const { return pages_.get(); }
    [[nodiscard]] std::uint64_t address() const { return reinterpret_cast<std::uintptr_t>(data()); }
    [[nodiscard]] std::uint32_t remote_key() const { return region_->rkey; }
    [[nodiscard]] ibv_sge part(std::uint64_t offset, std::uint32_t length) const {
        return {address() + offset, length, region_->lkey};
    }

  private:
    struct Unmap {
        std::size_t bytes;
        void operator()(std::uint8_t *pages) const;
    };
    std::unique_ptr<std::uint8_t, Unmap> pages_;
    MemoryRegion region_;
};

Domain create_domain(ibv_context *adapter);
MemoryRegion register_memory(ibv_pd *domain, std::span<std::uint8_t> memory, unsigned access);
// Null, with errno, if the adapter cannot.
QueuePair try_queue_pair(rdma_cm_id *id, ibv_pd *domain, const CompletionQueue &queue,
                         const ibv_qp_cap &size);
// Only asks. The answer is an event on the ID's channel.
void request_connection(rdma_cm_id *id, std::span<const std::uint8_t> private_data,
                        rdma_conn_param parameters, const Endpoint &peer);
void post(ibv_qp *queue_pair, ibv_send_wr &request);
// A signalled request without data. As an RDMA WRITE it needs no key.
void post_empty(ibv_qp *queue_pair, ibv_wr_opcode opcode, std::uint64_t id);
void post_receive(ibv_qp *queue_pair, ibv_sge room, std::uint64_t id);

sockaddr_storage socket_address(const Endpoint &endpoint);
std::string peer_of(rdma_cm_id *id);
// The local one, as "mlx5_0/1".
std::string port_of(const rdma_cm_id &id);

} // namespace strait
