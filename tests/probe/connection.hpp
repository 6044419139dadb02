// SPDX-License-Identifier: GPL-2.0
// A reliable connection by RDMA CM that sends whatever it is given.
#pragma once

#include <deque>

#include "common/verbs.hpp"
#include "support/bytes.hpp"

namespace strait::test {

// Memory that the peer may read and write.
struct Region {
    Bytes bytes;
    MemoryRegion mr;

    [[nodiscard]] std::uint64_t address() const {
        return reinterpret_cast<std::uintptr_t>(bytes.data());
    }
    [[nodiscard]] ibv_sge part(std::size_t offset, std::size_t length) const {
        return {address() + offset, static_cast<std::uint32_t>(length), mr->lkey};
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
    Connection(Endpoint peer, Receives receives);

    ConnectAnswer connect(ByteView private_data, std::uint8_t reads_allowed);
    // The first half of that. The login stays unfinished, since no answer is ever taken.
    void request(ByteView private_data, std::uint8_t reads_allowed);
    // Lasts as long as the connection.
    Region &expose(Bytes bytes);
    void send(Bytes message);
    // Nothing if the time is up or the peer has disconnected.
    std::optional<Bytes> receive(std::chrono::milliseconds patience);
    [[nodiscard]] bool closed() const { return closed_; }

  private:
    Id routed_id();
    void add_receive(std::size_t slot);
    std::optional<Bytes> poll();

    Endpoint peer_;
    Receives receives_;
    // In the reverse of the order in which they must go.
    EventChannel events_;
    Id id_;
    Domain domain_;
    std::deque<Region> regions_;
    CompletionQueue queue_;
    QueuePair queue_pair_;
    Region *inbox_ = nullptr;
    bool closed_ = false;
};

} // namespace strait::test
