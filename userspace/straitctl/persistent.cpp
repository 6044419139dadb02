// SPDX-License-Identifier: GPL-2.0
#include "straitctl/persistent.hpp"

#include <algorithm>

#include "common/toml.hpp"

namespace strait {
namespace {

constexpr std::int64_t kPersistentVersion = 1;

void read_srp_connection(ConnectOptions &saved, const TomlValue &table) {
    table.allow_only({"host", "guid", "sessions", "tos", "channels", "port", "pkey"});
    const TomlValue guid = table.require("guid");
    const auto id = parse_wide_id(guid.text());
    if (!id || id->high != 0)
        guid.refuse("a GUID of 16 hex digits");
    saved.guid = parse_service_guid(guid.text());
    if (const auto channels = table.find("channels"))
        saved.channels = static_cast<unsigned>(channels->number(1, kMostChannels));
    if (const auto port = table.find("port"))
        saved.port = port->text();
    if (const auto pkey = table.find("pkey")) {
        saved.pkey = pkey->text();
        if (!parse_pkey(saved.pkey))
            pkey->refuse("up to four hex digits");
    }
}

ConnectOptions read_connection(const TomlValue &table) {
    ConnectOptions saved;
    saved.srp = table.find("guid").has_value();
    saved.iser = !saved.srp;
    if (saved.srp) {
        read_srp_connection(saved, table);
    } else {
        table.allow_only({"host", "target", "guid", "sessions", "tos"});
        const TomlValue target = table.require("target");
        saved.target = lower(target.text());
        if (!parse_iscsi_name(saved.target))
            target.refuse(describe_initiators(Protocol::Iser));
    }
    saved.host = table.require("host").text();
    if (const auto sessions = table.find("sessions"))
        saved.sessions = static_cast<unsigned>(sessions->number(1, kMostSessions));
    if (const auto tos = table.find("tos"))
        saved.tos = static_cast<int>(tos->number(0, UINT8_MAX));
    return saved;
}

} // namespace

Persistent parse_persistent(std::string_view text, const std::string &file) {
    const toml::table table = parse_toml(text, file);
    const TomlValue all("the file", table);
    if (const TomlValue version = all.require("version");
        version.node().value_exact<std::int64_t>() != kPersistentVersion)
        version.refuse(fmt::format("{} for this straitctl", kPersistentVersion));
    all.allow_only({"version", "connections"});
    Persistent connections;
    if (const auto list = all.find("connections"))
        std::ranges::transform(list->list(), std::back_inserter(connections), read_connection);
    return connections;
}

std::string format_persistent(const Persistent &connections) {
    const ConnectOptions usual;
    std::string text = fmt::format(
        "# 'straitctl connect --persist' and 'straitctl disconnect' write this file anew.\n"
        "version = {}\n",
        kPersistentVersion);
    for (const ConnectOptions &saved : connections) {
        text += fmt::format("\n[[connections]]\nhost = {}\n{} = {}\n", in_quotes(saved.host),
                            saved.srp ? "guid" : "target", in_quotes(target_of(saved)));
        if (saved.sessions != usual.sessions)
            text += fmt::format("sessions = {}\n", saved.sessions);
        if (saved.channels != usual.channels)
            text += fmt::format("channels = {}\n", saved.channels);
        if (saved.port != usual.port)
            text += fmt::format("port = {}\n", in_quotes(saved.port));
        if (saved.srp && saved.pkey != usual.pkey)
            text += fmt::format("pkey = {}\n", in_quotes(saved.pkey));
        if (saved.tos != usual.tos)
            text += fmt::format("tos = {}\n", saved.tos);
    }
    return text;
}

fs::path persistent_file(const Machine &machine) {
    return machine.root / "etc/strait/connections.toml";
}

Persistent load_persistent(const Machine &machine) {
    const fs::path file = persistent_file(machine);
    return present(file) ? parse_persistent(read_file(file), file) : Persistent();
}

// The service runs only while there is a file.
void save_persistent(const Machine &machine, const Persistent &connections) {
    if (connections.empty())
        fs::remove(persistent_file(machine));
    else
        StagedFile(persistent_file(machine), format_persistent(connections), kReadable).commit();
}

fs::path watcher_lock(const Machine &machine) {
    return machine.notes() / "reconnect-lock";
}

std::string target_of(const ConnectOptions &saved) {
    return saved.srp ? saved.guid : saved.target;
}

std::vector<Connection> sessions_of(const ConnectOptions &saved,
                                    const std::vector<Connection> &all) try {
    const std::string address = parse_destination(saved.host, kSrpPort).address();
    std::vector<Connection> own;
    std::ranges::copy_if(all, std::back_inserter(own), [&](const Connection &connection) {
        // Only root can read the notes that have an SRP session's address.
        return connection.target == target_of(saved) &&
               (connection.address == address || connection.address.empty());
    });
    return own;
} catch (const Error &) {
    return {};
}

} // namespace strait
