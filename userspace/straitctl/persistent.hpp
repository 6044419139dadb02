// SPDX-License-Identifier: GPL-2.0
// The connections that an initiator is to have after every boot and every outage.
#pragma once

#include "straitctl/connect.hpp"

namespace strait {

// Each has its protocol, and its GUID or target. An iSER secret is in open-iscsi's record.
using Persistent = std::vector<ConnectOptions>;

Persistent parse_persistent(std::string_view text, const std::string &file);
std::string format_persistent(const Persistent &connections);

fs::path persistent_file(const Machine &machine);
Persistent load_persistent(const Machine &machine);
void save_persistent(const Machine &machine, const Persistent &connections);
// `reconnect --watch` holds it while it runs.
fs::path watcher_lock(const Machine &machine);

// As a Connection has it.
std::string target_of(const ConnectOptions &saved);
// The sessions that it has. None if its host cannot be found just now.
std::vector<Connection> sessions_of(const ConnectOptions &saved,
                                    const std::vector<Connection> &all);

} // namespace strait
