// SPDX-License-Identifier: GPL-2.0
// ib_srp does not show the address or the initiator_ext of a session, so those are noted, in a file
// for each SCSI host.
#include <sys/stat.h>

#include <algorithm>

#include "straitctl/connect.hpp"

namespace strait {
namespace {

fs::path note_of(const Machine &machine, const std::string &host) {
    return machine.notes() / "srp" / host;
}

// Host numbers are used again, but the inodes of sysfs are not.
std::string incarnation(const Machine &machine, const std::string &host) {
    struct stat status{};
    stat((machine.classes() / "scsi_host" / host).c_str(), &status);
    return std::to_string(status.st_ino);
}

Port choose_port(const Machine &machine, const Destination &to, const ConnectOptions &options) {
    const std::string wanted = to.endpoint ? port_towards(*to.endpoint) : options.port;
    if (to.endpoint && !options.port.empty() && options.port != wanted)
        throw Error("the route to {} goes through {}, not {}", to.address(), wanted, options.port);
    for (const Port &port : list_ports(machine.adapters()))
        if (wanted.empty()
                ? port.infiniband && port.state == "active" && port.gid.high == to.gid.high
                : port.name() == wanted)
            return port;
    if (!wanted.empty())
        throw Error("there is no RDMA port '{}'; 'straitctl id' lists them", wanted);
    throw Error("no InfiniBand port is active in the subnet of {}; on RoCE, connect by IP address",
                to.address());
}

std::uint16_t choose_pkey(const Port &port, const std::string &text) {
    const auto pkey = parse_pkey(text);
    if (!pkey)
        throw Error("--pkey must be up to four hex digits, not '{}'", text);
    const std::set<std::uint16_t> own = partitions_of(port);
    if (own.empty() || own.contains(*pkey & kDefaultPartition))
        return *pkey;

    Words names;
    for (const std::uint16_t partition : own)
        names.push_back(fmt::format("{:04x}", partition));
    throw Error("{} is not in the partition {:04x}; give one of these as --pkey: {}", port.name(),
                *pkey & kDefaultPartition, join(names, ", "));
}

} // namespace

std::string parse_service_guid(const std::string &text) {
    const auto id = parse_wide_id(text);
    if (!id || id->high != 0)
        throw Error("SRP needs the target's service GUID as --guid, 16 hex digits{}; 'straitctl "
                    "export' prints it",
                    text.empty() ? "" : fmt::format(", not '{}'", text));
    return fmt::format("0x{:016x}", id->low);
}

std::vector<Connection> list_srp(const Machine &machine) {
    std::vector<Connection> connections;
    for (const std::string &host : list_names(machine.classes() / "srp_host")) {
        Connection connection{
            Protocol::Srp, host, "",
            read_value(machine.classes() / "scsi_host" / host / "ioc_guid").value_or(""), ""};
        if (const Words note = split(read_value(note_of(machine, host)).value_or(""), ' ');
            note.size() == 3 && note[0] == incarnation(machine, host)) {
            connection.address = note[1];
            connection.session = note[2];
        }
        connections.push_back(connection);
    }
    return connections;
}

std::vector<Connection> connect_srp(const Machine &machine, const Destination &to,
                                    const ConnectOptions &options) {
    const std::string guid = parse_service_guid(options.guid);
    const Port from = choose_port(machine, to, options);
    const std::uint16_t pkey = to.endpoint ? 0 : choose_pkey(from, options.pkey);
    const SrpLogin login{from, to, guid.substr(2), options.channels, options.timeout, pkey};

    std::vector<Connection> connections;
    for (unsigned ext = 0; ext < options.sessions; ext++) {
        const std::vector<Connection> before = list_srp(machine);
        const auto known = std::ranges::find_if(before, [&](const Connection &other) {
            return other.address == to.address() && other.target == guid &&
                   other.session == std::to_string(ext);
        });
        if (known != before.end()) {
            connections.push_back(*known);
            continue;
        }

        for (const std::string &host : login.add_session(machine, ext)) {
            StagedFile(note_of(machine, host),
                       fmt::format("{} {} {}\n", incarnation(machine, host), to.address(), ext),
                       kPrivate)
                .commit();
            connections.push_back({Protocol::Srp, host, to.address(), guid, std::to_string(ext)});
        }
    }
    return connections;
}

void disconnect_srp(const Machine &machine, const Connection &connection) {
    write_value(srp_delete_file(machine, connection.host), "1");
    std::error_code ignored;
    fs::remove(note_of(machine, connection.host), ignored);
}

} // namespace strait
