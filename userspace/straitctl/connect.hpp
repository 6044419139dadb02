// SPDX-License-Identifier: GPL-2.0
// What connect and disconnect do for each protocol.
#pragma once

#include "common/initiator.hpp"
#include "straitctl/commands.hpp"

namespace strait {

std::vector<Connection> list_srp(const Machine &machine);
// Each adds to the sessions that there are, up to as many as were asked for.
std::vector<Connection> connect_srp(const Machine &machine, const Destination &to,
                                    const ConnectOptions &options);
std::vector<Connection> connect_iser(const Machine &machine, const Endpoint &to,
                                     const ConnectOptions &options);
void disconnect_srp(const Machine &machine, const Connection &connection);

std::string parse_service_guid(const std::string &text);

} // namespace strait
