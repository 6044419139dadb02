// SPDX-License-Identifier: GPL-2.0
// The machine's RDMA ports, and which addresses lead to them.
#pragma once

#include <map>
#include <set>

#include "common/files.hpp"
#include "common/names.hpp"

namespace strait {

struct Port {
    std::string adapter;
    unsigned number = 0;
    WideId gid;
    std::string state; // "active", "down" and so on
    bool infiniband = false;
    std::string rate;
    fs::path folder;

    // "mlx5_0/1", as the rdma tool has it.
    [[nodiscard]] std::string name() const { return fmt::format("{}/{}", adapter, number); }
};

// `devices` is /sys/class/infiniband.
std::vector<Port> list_ports(const fs::path &devices);

// By a name such as "mlx5_0/1/out_of_buffer": the counters of every port.
std::map<std::string, double> read_port_counters(const fs::path &devices);
// Whether it counts errors, drops, retries or congestion.
bool counts_trouble(std::string_view counter);

// A P_Key names a partition by its low bits, and the top bit makes a port a full member.
constexpr std::uint16_t kFullMember = 0x8000;
constexpr std::uint16_t kDefaultPartition = 0x7fff;
std::optional<std::uint16_t> parse_pkey(const std::string &text);
std::set<std::uint16_t> partitions_of(const Port &port);

// The rest asks RDMA CM, and so needs rdma_ucm. A port is given by its name.

bool can_ask_rdma_cm();
std::optional<std::string> port_with_address(const std::string &address);
// The first is the one to tell others: IPv4 comes first, and link-local ones are left out.
Words addresses_of(const Port &port);
// The local port that reaches `peer`.
std::string port_towards(const Endpoint &peer);

struct Mtu {
    unsigned active = 0;
    unsigned largest = 0;
};
std::optional<Mtu> mtu_of(const Port &port);

} // namespace strait
