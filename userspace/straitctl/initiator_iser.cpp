// SPDX-License-Identifier: GPL-2.0
// open-iscsi, through iscsiadm.
#include <algorithm>

#include "common/process.hpp"
#include "straitctl/binding.hpp"
#include "straitctl/initiator.hpp"

namespace strait {
namespace {

// iscsiadm's exit statuses.
constexpr int kSessionExists = 15;
constexpr int kNotAuthorized = 24;

Outcome iscsiadm(Words words, const Words &more = {}) try {
    words.insert(words.begin(), "iscsiadm");
    words.insert(words.end(), more.begin(), more.end());
    return run_program(words);
} catch (const SystemError &error) {
    if (error.code() == ENOENT)
        throw Error("iSER needs iscsiadm; install open-iscsi");
    throw;
}

void check(const Outcome &outcome, const std::string &action) {
    if (outcome.status != 0)
        throw Error("cannot {}: {}", action, join(split(outcome.output, '\n'), "; "));
}

std::string discover(const Endpoint &portal) {
    const Outcome outcome = iscsiadm({"-m", "discovery", "-t", "sendtargets", "-p", portal.name(),
                                      "-I", "iser", "-o", "nonpersistent"});
    check(outcome, "list the targets of " + portal.name());
    std::set<std::string> names;
    for (const std::string &line : split(outcome.output, '\n'))
        if (const auto name = parse_iscsi_name(between(line, " ", "\n").value_or("")))
            names.insert(*name);
    if (names.size() != 1)
        throw Error("choose a --target; {} has {}", portal.name(),
                    names.empty() ? "none" : join({names.begin(), names.end()}));
    return *names.begin();
}

// Anybody could read the secret in iscsiadm's arguments. So it gets a stand-in, which is then
// replaced in its records.
void store_secret(const Machine &machine, const Words &node, const std::string &target,
                  const Chap &chap) {
    const std::string secret = read_secret(chap);
    const std::string stand_in = random_serial();
    check(iscsiadm(node, {"-o", "update", "-n", "node.session.auth.authmethod", "-v", "CHAP", "-n",
                          "node.session.auth.username", "-v", chap.user, "-n",
                          "node.session.auth.password", "-v", stand_in}),
          "set up CHAP");

    std::vector<fs::path> records;
    std::error_code error;
    for (const char *database : {"var/lib/iscsi/nodes", "etc/iscsi/nodes"})
        for (const fs::directory_entry &entry :
             fs::recursive_directory_iterator(machine.root / database / target, error))
            if (entry.is_regular_file() && read_file(entry).find(stand_in) != std::string::npos)
                records.push_back(entry);
    if (records.empty())
        throw Error("cannot find open-iscsi's record of {} to put the secret in", target);
    for (const fs::path &record : records) {
        std::string text = read_file(record);
        StagedFile(record, text.replace(text.find(stand_in), stand_in.size(), secret), kPrivate)
            .commit();
    }
}

} // namespace

std::optional<std::string> own_initiator_name(const Machine &machine) {
    for (const std::string &line :
         split(read_value(machine.root / "etc/iscsi/initiatorname.iscsi").value_or(""), '\n'))
        if (line.starts_with("InitiatorName="))
            return lower(*between(line.substr(0, line.find_first_of(" \t\r")), "=", "\n"));
    return std::nullopt;
}

std::vector<Connection> list_iser(const Machine &machine) {
    std::vector<Connection> connections;
    for (const std::string &name : list_names(machine.classes() / "iscsi_session", "session")) {
        const fs::path folder = machine.classes() / "iscsi_session" / name;
        const std::string number = name.substr(7);
        std::error_code ignored;
        const std::string host = fs::canonical(folder / "device", ignored).parent_path().filename();
        const auto address =
            parse_endpoint(read_value(machine.classes() / "iscsi_connection" /
                                      fmt::format("connection{}:0", number) / "persistent_address")
                               .value_or(""),
                           kIscsiPort);
        if (read_value(machine.classes() / "scsi_host" / host / "proc_name")
                .value_or("")
                .ends_with("iser"))
            connections.push_back({Protocol::Iser, host, address ? address->address : "",
                                   read_value(folder / "targetname").value_or(""), number});
    }
    return connections;
}

std::vector<Connection> connect_iser(const Machine &machine, const Endpoint &to,
                                     const ConnectOptions &options) {
    if (!options.target.empty() && !parse_iscsi_name(options.target))
        throw Error("--target must be an iSCSI name like iqn.2026-01.org.example:target, not '{}'",
                    options.target);
    machine.load_module("ib_iser");
    const std::string target = options.target.empty() ? discover(to) : lower(options.target);
    const Words node{"-m", "node", "-T", target, "-p", to.name(), "-I", "iser"};

    // A record that is there keeps its settings.
    if (iscsiadm(node).status != 0)
        check(iscsiadm(node, {"-o", "new"}), "make a record of " + target);
    check(iscsiadm(node, {"-o", "update", "-n", "node.session.nr_sessions", "-v",
                          std::to_string(options.sessions)}),
          "set the number of sessions");
    if (!options.chap.user.empty())
        store_secret(machine, node, target, options.chap);

    const Outcome login = iscsiadm(node, {"--login"});
    if (login.status == kNotAuthorized)
        throw Error("{} has refused the login of {}: it is not allowed, or its CHAP secret is "
                    "missing or wrong",
                    to.address, own_initiator_name(machine).value_or("this initiator"));
    if (login.status != kSessionExists)
        check(login, "log in to " + to.name());

    std::vector<Connection> connections = list_iser(machine);
    std::erase_if(connections, [&](const Connection &other) {
        return other.target != target || other.address != to.address;
    });
    return connections;
}

void disconnect_iser(const Connection &connection) {
    check(iscsiadm({"-m", "session", "-r", connection.session, "--logout"}),
          "log out of " + connection.target);
}

} // namespace strait
