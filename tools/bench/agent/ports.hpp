// SPDX-License-Identifier: GPL-2.0
// Which of this host's ports and addresses a case uses.
#pragma once

#include "common/rdma.hpp"

namespace strait::bench {

struct AddressedPort {
    Port port;
    std::string address;
};

// By its name or address, or for "" the first that is active and has an address.
AddressedPort find_port(const std::string &wanted);
AddressedPort find_port_towards(const std::string &address);

} // namespace strait::bench
