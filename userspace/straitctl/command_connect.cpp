// SPDX-License-Identifier: GPL-2.0
// connect, disconnect and id.
#include <algorithm>

#include "straitctl/initiator_disks.hpp"
#include "straitctl/output.hpp"

namespace strait {
namespace {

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

// A session that is down keeps its disks, and nothing about them shows that.
void await_session(const Machine &machine, const Connection &connection, unsigned seconds) {
    const bool srp = connection.protocol == Protocol::Srp;
    const fs::path state =
        machine.classes() /
        (srp ? fmt::format("srp_remote_ports/port-{}:1/state", connection.host.substr(4))
             : fmt::format("iscsi_session/session{}/state", connection.session));
    await([&] { return read_value(state) == (srp ? "running" : "LOGGED_IN"); }, seconds,
          fmt::format("the session of {} is down, and 'straitctl status' on the target may say "
                      "why; it has not come back",
                      connection.host));
}

std::string rounded_size(std::uint64_t bytes) {
    double size = static_cast<double>(bytes) / 1024;
    std::string_view units = "KMGTP";
    for (; size >= 1024 && units.size() > 1; units.remove_prefix(1))
        size /= 1024;
    return fmt::format("{:.1f}{}iB", size, units.front());
}

std::vector<Connection> choose_connections(const Machine &machine, const ConnectOptions &options) {
    if (!options.all && options.host.empty() && options.guid.empty() && options.target.empty())
        throw Error("name a host, a --guid or a --target, or say --all");
    const std::string address =
        options.host.empty() ? "" : parse_destination(options.host, kSrpPort).address();
    const std::string target =
        options.guid.empty() ? lower(options.target) : parse_service_guid(options.guid);

    std::vector<Connection> connections = list_srp(machine);
    std::ranges::copy(list_iser(machine), std::back_inserter(connections));
    std::erase_if(connections, [&](const Connection &connection) {
        return (options.srp != options.iser &&
                options.srp != (connection.protocol == Protocol::Srp)) ||
               (!address.empty() && connection.address != address) ||
               (!target.empty() && connection.target != target);
    });
    if (connections.empty() && !options.all)
        throw Error(
            "there is no such session; one that was made by hand over SRP goes by its --guid");
    return connections;
}

} // namespace

int run_connect(const Context &context, const ConnectOptions &options) {
    const Machine &machine = context.machine;
    const Protocol protocol = choose_protocol(options);
    const Destination to =
        parse_destination(options.host, protocol == Protocol::Srp ? kSrpPort : kIscsiPort);
    if (protocol == Protocol::Iser && !to.endpoint)
        throw Error("iSER needs an IP address; on InfiniBand, that of IPoIB");
    const Descriptor lock = lock_file(machine.notes() / "initiator-lock");
    machine.load_module("rdma_ucm");
    machine.load_module("sd_mod");
    if (options.tos >= 0)
        set_type_of_service(machine, to, options.tos);

    Json disks = Json::array();
    for (const Connection &connection : protocol == Protocol::Srp
                                            ? connect_srp(machine, to, options)
                                            : connect_iser(machine, *to.endpoint, options)) {
        await_session(machine, connection, options.timeout);
        for (const InitiatorDisk &disk : await_disks(machine, connection, options.timeout))
            disks.push_back({{"device", disk.node.string()},
                             {"lun", disk.lun},
                             {"bytes", disk.bytes},
                             {"wwid", disk.wwid},
                             {"host", connection.host}});
    }
    if (disks.empty())
        throw Error(
            "logged in to {}, which has no disk for this initiator; see 'straitctl doctor' there",
            to.address());

    std::vector<Words> rows{{"DEVICE", "LUN", "SIZE", "WWID", "HOST"}};
    for (const Json &disk : disks)
        rows.push_back({disk.at("device"), disk.at("lun").dump(), rounded_size(disk.at("bytes")),
                        disk.at("wwid"), disk.at("host")});
    if (context.json)
        print_json({{"protocol", name_of(protocol)}, {"disks", disks}});
    else
        print_text(format_table(rows));
    return 0;
}

int run_disconnect(const Context &context, const ConnectOptions &options) {
    const Machine &machine = context.machine;
    const Descriptor lock = lock_file(machine.notes() / "initiator-lock");
    const std::vector<Connection> connections = choose_connections(machine, options);
    for (const Connection &connection : connections)
        if (const auto node = disk_in_use(machine, connection); node && !options.force)
            throw Error(
                "{} is mounted, or part of another device; release it first, or say --force",
                node->string());

    Json ended = Json::array();
    std::string text;
    for (const Connection &connection : connections) {
        if (connection.protocol == Protocol::Srp)
            disconnect_srp(machine, connection);
        else
            disconnect_iser(connection);
        await([&] { return !present(machine.classes() / "scsi_host" / connection.host); },
              options.timeout, connection.host + " is still there");
        ended.push_back({{"protocol", name_of(connection.protocol)},
                         {"target", connection.target},
                         {"host", connection.host}});
        text +=
            fmt::format("disconnected {} from {}\n", connection.host, printable(connection.target));
    }
    if (context.json)
        print_json({{"disconnected", ended}});
    else
        print_text(text);
    return 0;
}

int run_id(const Context &context, unsigned sessions) {
    Json names = Json::array();
    for (const Port &port : list_ports(context.machine.adapters()))
        for (unsigned ext = 0; ext < sessions; ext++)
            names.push_back({{"protocol", "srp"},
                             {"name", WideId{ext, port.gid.low}.name()},
                             {"port", port.name()}});
    if (names.empty())
        remark("this machine has no RDMA port; see 'rdma link'");
    if (const auto name = own_initiator_name(context.machine))
        names.push_back({{"protocol", "iser"}, {"name", *name}, {"port", nullptr}});
    else
        remark(
            "for iSER, install open-iscsi; only root can read its /etc/iscsi/initiatorname.iscsi");

    std::vector<Words> rows;
    for (const Json &name : names)
        rows.push_back({name.at("protocol"), name.at("name"),
                        name.at("port").is_null() ? "" : name.at("port").get<std::string>()});
    if (context.json)
        print_json({{"names", names}});
    else
        print_text(format_table(rows));
    return 0;
}

} // namespace strait
