// SPDX-License-Identifier: GPL-2.0
// An initiator's sessions, and logging in and out by either protocol.
#pragma once

#include "common/initiator.hpp"
#include "straitctl/commands.hpp"

namespace strait {

constexpr unsigned kMostSessions = 64;
constexpr unsigned kMostChannels = 256;

// For as long as this is held, no other straitctl logs in or out.
Descriptor lock_initiator(const Machine &machine);
Destination parse_destination(const std::string &host, std::uint16_t default_port);
// Adds the sessions that are missing, and returns all. Needs the lock.
std::vector<Connection> log_in(const Machine &machine, const ConnectOptions &options);

std::vector<Connection> list_connections(const Machine &machine);
// By whichever of the protocol, the host, the GUID and the target are given.
bool is_chosen(const Connection &connection, const ConnectOptions &options);
std::vector<Connection> choose_connections(const Machine &machine, const ConnectOptions &options);
bool is_up(const Machine &machine, const Connection &connection);

std::vector<Connection> list_srp(const Machine &machine);
// Each adds to the sessions that there are, up to as many as were asked for.
std::vector<Connection> connect_srp(const Machine &machine, const Destination &to,
                                    const ConnectOptions &options);
std::vector<Connection> connect_iser(const Machine &machine, const Endpoint &to,
                                     const ConnectOptions &options);
void disconnect_srp(const Machine &machine, const Connection &connection);

std::string parse_service_guid(const std::string &text);

} // namespace strait
