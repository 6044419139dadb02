// SPDX-License-Identifier: GPL-2.0
// The queue pairs of one case, from the client's side. They share a completion queue.
#pragma once

#include <deque>

#include "common/verbs.hpp"
#include "common/waiting.hpp"
#include "link/cases.hpp"

namespace strait::link {

struct Peer {
    Endpoint endpoint;
    std::chrono::seconds timeout;
};

struct Lane {
    Id id;
    // A slot for each of the server's, and with --verify as many again to read back into.
    std::optional<Buffer> buffer;
    QueuePair queue_pair;
    Reply remote;
};

struct Path {
    std::string port; // "mlx5_0/1"
    std::string transport;
    std::string rate;
    unsigned mtu = 0;
    unsigned traffic_class = 0; // these two as the queue pair has them
    unsigned service_level = 0;
};

class Connection {
  public:
    Connection(Peer peer, const Case &item, const Method &method);
    Connection(const Connection &) = delete;
    Connection &operator=(const Connection &) = delete;
    ~Connection();

    // Throws if the server has hung up.
    void check_open();
    [[nodiscard]] Path path() const;
    [[nodiscard]] const Peer &peer() const { return peer_; }
    [[nodiscard]] const Request &request() const { return request_; }
    [[nodiscard]] const std::deque<Lane> &lanes() const { return lanes_; }
    [[nodiscard]] bool is_inline() const { return inline_; }
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the constructor makes it
    CompletionQueue &queue() { return *queue_; }

  private:
    void create_queue_pair(Lane &lane, std::uint32_t lanes, bool verify);
    void connect(Lane &lane);

    Peer peer_;
    Request request_;
    bool inline_;
    EventChannel events_;
    Domain domain_;
    std::optional<CompletionQueue> queue_;
    std::deque<Lane> lanes_;
};

} // namespace strait::link
