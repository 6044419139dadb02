// SPDX-License-Identifier: GPL-2.0
// connect, disconnect and id.
#include <algorithm>

#include "straitctl/holders.hpp"
#include "straitctl/initiator_disks.hpp"
#include "straitctl/output.hpp"
#include "straitctl/persistent.hpp"

namespace strait {
namespace {

// A session that is down keeps its disks, and nothing about them shows that.
void await_session(const Machine &machine, const Connection &connection, unsigned seconds) {
    await([&] { return is_up(machine, connection); }, seconds,
          fmt::format("the session of {} is down, and 'straitctl status' on the target may say "
                      "why; it has not come back",
                      connection.host));
}

void start_watcher(const Machine &machine) {
    constexpr const char *kUnit = "strait-connect.service";
    if (!present(machine.root / "run/systemd/system"))
        return remark("without systemd, have 'straitctl reconnect --watch' started at boot");
    if (const Outcome outcome = run_program({"systemctl", "enable", "--now", kUnit});
        outcome.status != 0)
        throw Error("the connection is saved, but {} could not be started: {}", kUnit,
                    join(split(outcome.output, '\n'), "; "));
}

void persist(const Machine &machine, Persistent all, ConnectOptions saved,
             const Connection &connection) {
    saved.srp = connection.protocol == Protocol::Srp;
    (saved.srp ? saved.guid : saved.target) = connection.target;
    std::erase_if(all, [&](const ConnectOptions &old) {
        return target_of(old) == connection.target &&
               (old.host == saved.host || !sessions_of(old, {connection}).empty());
    });
    all.push_back(saved);
    save_persistent(machine, all);
    start_watcher(machine);
}

// Returns those that it has taken out of the file.
Persistent forget(const Machine &machine, const ConnectOptions &options) {
    Persistent kept;
    Persistent forgotten;
    for (const ConnectOptions &saved : load_persistent(machine)) {
        Connection wanted{saved.srp ? Protocol::Srp : Protocol::Iser, "", "", target_of(saved), ""};
        // Its host's name may no longer be found.
        ConnectOptions choice = options;
        if (choice.host == saved.host)
            choice.host.clear();
        else if (!choice.host.empty())
            wanted.address = parse_destination(saved.host, kSrpPort).address();
        (is_chosen(wanted, choice) ? forgotten : kept).push_back(saved);
    }
    if (!forgotten.empty())
        save_persistent(machine, kept);
    return forgotten;
}

} // namespace

int run_connect(const Context &context, const ConnectOptions &options) {
    const Machine &machine = context.machine;
    const Descriptor lock = lock_initiator(machine);
    const Persistent saved = options.persist ? load_persistent(machine) : Persistent();
    const std::vector<Connection> connections = log_in(machine, options);
    if (connections.empty())
        throw Error("the session with {} has ended at once; see 'straitctl status' there",
                    options.host);
    if (options.persist)
        persist(machine, saved, options, connections.front());

    Json disks = Json::array();
    Words failures;
    for (const Connection &connection : connections) {
        await_session(machine, connection, options.timeout);
        std::map<std::uint64_t, std::string> unusable;
        const std::vector<InitiatorDisk> found =
            await_disks(machine, connection, options.timeout, unusable);
        for (const auto &[lun, failure] : unusable)
            failures.push_back(failure);
        for (const InitiatorDisk &disk : found)
            disks.push_back({{"device", disk.node.string()},
                             {"lun", disk.lun},
                             {"bytes", disk.bytes},
                             {"wwid", disk.wwid},
                             {"host", connection.host}});
    }
    if (!failures.empty())
        throw Error("{}", join(failures, ". "));
    if (disks.empty())
        throw Error(
            "logged in to {}, which has no disk for this initiator; see 'straitctl doctor' there",
            connections.front().address);

    std::vector<Words> rows{{"DEVICE", "LUN", "SIZE", "WWID", "HOST"}};
    for (const Json &disk : disks)
        rows.push_back({disk.at("device"), disk.at("lun").dump(), rounded_size(disk.at("bytes")),
                        disk.at("wwid"), disk.at("host")});
    if (context.json)
        print_json({{"protocol", name_of(connections.front().protocol)}, {"disks", disks}});
    else
        print_text(format_table(rows));
    return 0;
}

int run_disconnect(const Context &context, const ConnectOptions &options) {
    const Machine &machine = context.machine;
    if (!options.all && options.host.empty() && options.guid.empty() && options.target.empty())
        throw Error("name a host, a --guid or a --target, or say --all");
    const Descriptor lock = lock_initiator(machine);
    const std::vector<Connection> connections = choose_connections(machine, options);
    for (const Connection &connection : connections)
        if (const auto node = disk_in_use(machine, connection); node && !options.force)
            throw Error("{} is in use: {}. Release it first, or say --force", node->string(),
                        describe_holder(machine, *node));

    Json forgotten = Json::array();
    std::string text;
    for (const ConnectOptions &saved : forget(machine, options)) {
        forgotten.push_back({{"address", saved.host}, {"target", target_of(saved)}});
        text += printable(fmt::format("forgot {} at {}", target_of(saved), saved.host)) + "\n";
    }
    if (connections.empty() && forgotten.empty() && !options.all)
        throw Error(
            "there is no such session; one that was made by hand over SRP goes by its --guid");

    Json ended = Json::array();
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
        print_json({{"disconnected", ended}, {"forgotten", forgotten}});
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
