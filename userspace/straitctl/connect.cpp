// SPDX-License-Identifier: GPL-2.0
// What is the same for both protocols.
#include "straitctl/connect.hpp"

#include <algorithm>

namespace strait {
namespace {

Protocol choose_protocol(const ConnectOptions &options) {
    if (!options.srp && (options.iser || options.guid.empty())) {
        if (!options.guid.empty() || options.channels != 0 || !options.port.empty())
            throw Error(
                "--guid, --channels and --port go with --srp; an iSER session has one channel");
        return Protocol::Iser;
    }
    if (options.iser || !options.target.empty() || !options.chap.user.empty())
        throw Error("--iser, --target and --chap-user do not go with SRP");
    return Protocol::Srp;
}

// Neither initiator has a setting of its own, so it is the port's, reconnects included.
void set_type_of_service(const Machine &machine, const Destination &to, int tos) {
    if (!to.endpoint)
        throw Error("--tos needs an IP address; on an InfiniBand path the subnet manager chooses "
                    "the service level");
    const Words port = split(port_towards(*to.endpoint), '/');
    const fs::path settings = machine.configfs() / "rdma_cm";
    machine.mount_configfs();
    fs::create_directory(settings / port.at(0));
    write_value(settings / port.at(0) / "ports" / port.at(1) / "default_roce_tos",
                std::to_string(tos));
    // The setting stays, and the folder would pin the adapter.
    std::error_code ignored;
    fs::remove(settings / port.at(0), ignored);
}

} // namespace

// A GID is spelled like an IPv6 address, but a link-local address needs its %interface.
Destination parse_destination(const std::string &host, std::uint16_t default_port) {
    const auto gid = parse_wide_id(host);
    if (gid && gid->high != 0 && (host.find(':') == std::string::npos || gid->high >> 56U == 0xfe))
        return {std::nullopt, *gid};
    const auto endpoint = parse_endpoint(host, default_port, true);
    if (!endpoint)
        throw Error("'{}' is no address, no GID, and no host that can be found", host);
    return {endpoint, {}};
}

Descriptor lock_initiator(const Machine &machine) {
    return lock_file(machine.notes() / "initiator-lock");
}

std::vector<Connection> log_in(const Machine &machine, const ConnectOptions &options) {
    const Protocol protocol = choose_protocol(options);
    const Destination to =
        parse_destination(options.host, protocol == Protocol::Srp ? kSrpPort : kIscsiPort);
    if (protocol == Protocol::Iser && !to.endpoint)
        throw Error("iSER needs an IP address; on InfiniBand, that of IPoIB");
    machine.load_module("rdma_ucm");
    machine.load_module("sd_mod");
    if (options.tos >= 0)
        set_type_of_service(machine, to, options.tos);
    return protocol == Protocol::Srp ? connect_srp(machine, to, options)
                                     : connect_iser(machine, *to.endpoint, options);
}

std::vector<Connection> list_connections(const Machine &machine) {
    std::vector<Connection> connections = list_srp(machine);
    std::ranges::copy(list_iser(machine), std::back_inserter(connections));
    return connections;
}

bool is_chosen(const Connection &connection, const ConnectOptions &options) {
    const std::string target =
        options.guid.empty() ? lower(options.target) : parse_service_guid(options.guid);
    return (options.srp == options.iser || options.srp == (connection.protocol == Protocol::Srp)) &&
           (options.host.empty() ||
            connection.address == parse_destination(options.host, kSrpPort).address()) &&
           (target.empty() || connection.target == target);
}

std::vector<Connection> choose_connections(const Machine &machine, const ConnectOptions &options) {
    std::vector<Connection> connections = list_connections(machine);
    std::erase_if(connections,
                  [&](const Connection &connection) { return !is_chosen(connection, options); });
    return connections;
}

bool is_up(const Machine &machine, const Connection &connection) {
    if (connection.protocol == Protocol::Iser)
        return iser_value(machine, connection, "state") == "LOGGED_IN";
    return read_value(srp_delete_file(machine, connection.host).parent_path() / "state") ==
           "running";
}

} // namespace strait
