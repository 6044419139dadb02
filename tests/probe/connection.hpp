// SPDX-License-Identifier: GPL-2.0
// A reliable connection by RDMA CM that sends whatever it is given.
#pragma once

#include <rdma/rdma_cma.h>

#include <chrono>
#include <deque>
#include <optional>
#include <string>

#include "common/owned.hpp"
#include "support/bytes.hpp"

namespace strait::test {

// Memory that the peer may read and write.
struct Region {
    Bytes bytes;
    Owned<ibv_mr, ibv_dereg_mr> mr;

    [[nodiscard]] std::uint64_t address() const {
        return reinterpret_cast<std::uintptr_t>(bytes.data());
    }
};

struct ConnectAnswer {
    bool accepted;
    Bytes private_data;
};

struct Receives {
    std::uint32_t count;
    std::uint32_t size;
};

class Connection {
  public:
    Connection(const std::string &host, const std::string &port, Receives receives);

    ConnectAnswer connect(ByteView private_data, std::uint8_t reads_allowed);
    // The first half of that. The login stays unfinished, since no answer is ever taken.
    void request(ByteView private_data, std::uint8_t reads_allowed);
    // Lasts as long as the connection.
    Region &expose(Bytes bytes);
    void send(Bytes message);
    // Nothing if the time is up or the connection has closed.
    std::optional<Bytes> receive(std::chrono::milliseconds patience);
    [[nodiscard]] bool closed() const { return closed_; }

  private:
    ConnectAnswer await_event(rdma_cm_event_type expected);
    void post_receive(std::size_t slot);
    std::optional<Bytes> poll();

    Receives receives_;
    // In the reverse of the order in which they must go.
    Owned<rdma_event_channel, rdma_destroy_event_channel> events_;
    Owned<rdma_cm_id, rdma_destroy_id> id_;
    Owned<ibv_pd, ibv_dealloc_pd> pd_;
    std::deque<Region> regions_;
    Owned<ibv_cq, ibv_destroy_cq> cq_;
    Owned<rdma_cm_id, rdma_destroy_qp> qp_;
    Region *inbox_ = nullptr;
    bool closed_ = false;
};

} // namespace strait::test
