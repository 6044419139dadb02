// SPDX-License-Identifier: GPL-2.0
#include "straitctl/connections.hpp"

#include <algorithm>

#include "straitctl/holders.hpp"
#include "straitctl/initiator_disks.hpp"
#include "straitctl/persistent.hpp"
#include "straitctl/tables.hpp"

namespace strait {
namespace {

Json describe_paths(const Machine &machine, const Connection &connection) {
    Json paths = Json::array();
    for (const InitiatorDisk &disk : list_disks(machine, connection))
        paths.push_back(
            {{"device", disk.node.string()},
             {"lun", disk.lun},
             {"bytes", disk.bytes},
             {"wwid", disk.wwid},
             {"state", read_value(disk.folder / "state").value_or("")},
             {"alua", text_or_null(read_value(disk.folder / "access_state").value_or(""))},
             {"multipath", text_or_null(multipath_map_of(machine, disk.node))}});
    return paths;
}

// A broken file is for doctor to tell of.
Persistent readable_persistent(const Machine &machine) try {
    return load_persistent(machine);
} catch (const Error &) {
    return {};
}

bool can_serve(const Json &connection, const Json &path) {
    return connection.at("state") == "up" && path.at("state") == "running" &&
           (path.at("alua").is_null() || cell(path.at("alua")).starts_with("active"));
}

void examine_session(const Json &connection, std::vector<Finding> &findings) {
    const std::string name =
        fmt::format("{} at {}", cell(connection.at("target")), cell(connection.at("address")));
    if (connection.at("state") == "missing")
        findings.push_back({"not_connected",
                            fmt::format("a saved session with {} is missing", name),
                            "'straitctl reconnect' tries it, and says what fails"});
    if (connection.at("state") == "down")
        findings.push_back(
            {"session_down",
             fmt::format("the session of {} with {} is down", cell(connection.at("host")), name),
             "it is tried again; check the link, and 'straitctl status' on the target"});
    for (const Json &path : connection.at("paths"))
        if (path.at("state") == "offline")
            findings.push_back({"path_offline",
                                fmt::format("{} is offline", cell(path.at("device"))),
                                "release it, and run: straitctl rescan"});
}

void examine_disks(const Json &connections, std::vector<Finding> &findings) {
    struct Paths {
        Words devices;
        bool joined = true;
        bool served = false;
    };
    std::map<std::string, Paths> disks;
    for (const Json &connection : connections)
        for (const Json &path : connection.at("paths")) {
            Paths &paths = disks[path.at("wwid").get<std::string>().empty() ? path.at("device")
                                                                            : path.at("wwid")];
            paths.devices.push_back(path.at("device"));
            paths.joined = paths.joined && !path.at("multipath").is_null();
            paths.served = paths.served || can_serve(connection, path);
        }
    for (const auto &[wwid, paths] : disks) {
        if (paths.devices.size() > 1 && !paths.joined)
            findings.push_back(
                {"no_multipath",
                 fmt::format("{} are one disk, and no multipath device joins them all",
                             join(paths.devices)),
                 "install Strait's multipath.conf in /etc/multipath/conf.d, and start multipathd"});
        if (!paths.served)
            findings.push_back(
                {"no_active_path",
                 fmt::format("no path to the disk {} can serve I/O: {}", wwid, join(paths.devices)),
                 "bring a session up, or make a head active"});
    }
}

} // namespace

Json describe_connections(const Machine &machine) {
    const std::vector<Connection> all = list_connections(machine);
    std::set<std::string> persistent;
    Json missing = Json::array();
    for (const ConnectOptions &saved : readable_persistent(machine)) {
        const std::vector<Connection> sessions = sessions_of(saved, all);
        for (const Connection &session : sessions)
            persistent.insert(session.host);
        if (sessions.size() < saved.sessions)
            missing.push_back({{"protocol", saved.srp ? "srp" : "iser"},
                               {"host", nullptr},
                               {"address", saved.host},
                               {"target", target_of(saved)},
                               {"state", "missing"},
                               {"persistent", true},
                               {"paths", Json::array()}});
    }

    Json connections = Json::array();
    for (const Connection &connection : all)
        connections.push_back({{"protocol", name_of(connection.protocol)},
                               {"host", connection.host},
                               {"address", text_or_null(connection.address)},
                               {"target", connection.target},
                               {"state", is_up(machine, connection) ? "up" : "down"},
                               {"persistent", persistent.contains(connection.host)},
                               {"paths", describe_paths(machine, connection)}});
    connections.insert(connections.end(), missing.begin(), missing.end());
    return connections;
}

std::string format_connections(const Json &connections) {
    std::string text;
    for (const Json &connection : connections) {
        text +=
            printable(fmt::format("  {}: {} to {} at {}, {}{}", cell(connection.at("host")),
                                  cell(connection.at("protocol")), cell(connection.at("target")),
                                  cell(connection.at("address")), cell(connection.at("state")),
                                  connection.at("persistent") ? ", persistent" : "")) +
            "\n";
        std::vector<Words> rows{{"DEVICE", "LUN", "SIZE", "WWID", "STATE", "ALUA", "MULTIPATH"}};
        for (const Json &path : connection.at("paths")) {
            Words &row = rows.emplace_back(
                cells(path, {"device", "lun", "wwid", "state", "alua", "multipath"}));
            row.insert(row.begin() + 2, rounded_size(path.at("bytes")));
        }
        text += table(rows, "    ");
    }
    return text;
}

std::vector<Finding> examine_connections(const Machine &machine) {
    std::vector<Finding> findings;
    try {
        if (!load_persistent(machine).empty() && !is_locked(watcher_lock(machine)))
            findings.push_back({"not_watched",
                                "connections are saved, and nothing logs them in again",
                                "systemctl enable --now strait-connect.service"});
    } catch (const Error &error) {
        findings.push_back(
            {"bad_file", error.what(), "correct that, or none of its connections comes back"});
    }
    const Json connections = describe_connections(machine);
    for (const Json &connection : connections)
        examine_session(connection, findings);
    examine_disks(connections, findings);
    return findings;
}

} // namespace strait
