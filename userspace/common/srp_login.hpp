// SPDX-License-Identifier: GPL-2.0
// Logs the kernel's ib_srp in, through add_target.
#pragma once

#include "common/machine.hpp"
#include "common/rdma.hpp"

namespace strait {

// An address, or else an InfiniBand port.
struct Destination {
    std::optional<Endpoint> endpoint;
    WideId gid{};

    [[nodiscard]] std::string address() const { return endpoint ? endpoint->address : gid.name(); }
};

struct SrpLogin {
    Port from;
    Destination to;
    std::string guid;       // the target's service GUID, as 16 hex digits
    unsigned channels = 0;  // 0 for the initiator's choice
    unsigned timeout = 0;   // seconds; 0 for as long as the connection manager tries
    std::uint16_t pkey = 0; // only on an InfiniBand path

    // Returns the SCSI hosts of that target that have appeared, such as "host3".
    [[nodiscard]] Words add_session(const Machine &machine, std::uint64_t initiator_ext) const;
};

// Writing "1" to it ends the session.
fs::path srp_delete_file(const Machine &machine, const std::string &host);

} // namespace strait
