// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/ports.hpp"

#include "common/machine.hpp"

namespace strait::bench {

AddressedPort find_port(const std::string &wanted) {
    Machine().load_module("rdma_ucm");
    const auto endpoint = parse_endpoint(wanted, 1);
    const std::string name = endpoint ? port_with_address(endpoint->address).value_or("?") : wanted;

    Words known;
    for (const Port &port : list_ports(Machine().adapters())) {
        const Words addresses =
            endpoint && port.name() == name ? Words{endpoint->address} : addresses_of(port);
        if ((name.empty() || port.name() == name) && port.state == "active" && !addresses.empty())
            return {port, addresses.front()};
        known.push_back(fmt::format("{} ({}, {})", port.name(), port.state,
                                    addresses.empty() ? "no IP address" : addresses.front()));
    }
    throw Error("no RDMA port{} is active with an IP address; there is {}",
                wanted.empty() ? "" : " " + printable(wanted),
                known.empty() ? "none at all" : join(known));
}

AddressedPort find_port_towards(const std::string &address) {
    Machine().load_module("rdma_ucm");
    return find_port(port_towards({address, 0}));
}

} // namespace strait::bench
