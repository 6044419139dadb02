// SPDX-License-Identifier: GPL-2.0
// The initiator's sessions: which there are, and which a command has to add or end.
#pragma once

#include "common/srp_login.hpp"
#include "straitctl/commands.hpp"
#include "straitctl/config.hpp"

namespace strait {

// One session, and so one SCSI host.
struct Connection {
    Protocol protocol = Protocol::Srp;
    std::string host;    // "host3"
    std::string address; // of the target, or its GID; "" if somebody else has logged in by SRP
    std::string target;  // its service GUID, or its iSCSI name
    std::string session; // the initiator_ext, or open-iscsi's number
};

std::vector<Connection> list_srp(const Machine &machine);
std::vector<Connection> list_iser(const Machine &machine);
// Each adds to the sessions that there are, up to as many as were asked for.
std::vector<Connection> connect_srp(const Machine &machine, const Destination &to,
                                    const ConnectOptions &options);
std::vector<Connection> connect_iser(const Machine &machine, const Endpoint &to,
                                     const ConnectOptions &options);
void disconnect_srp(const Machine &machine, const Connection &connection);
void disconnect_iser(const Connection &connection);

std::string parse_service_guid(const std::string &text);

} // namespace strait
