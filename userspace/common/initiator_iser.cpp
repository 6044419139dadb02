// SPDX-License-Identifier: GPL-2.0
#include "common/initiator.hpp"

#include <algorithm>
#include <set>
#include <thread>

namespace strait {
namespace {

// iscsiadm's exit statuses.
constexpr int kSessionExists = 15;
constexpr int kNotAuthorized = 24;
constexpr int kKilled = 128 + SIGKILL;

constexpr Seconds kRetryAfter{1};

// Failures of the connection, of the login, and timeouts: those that iscsid would try again after.
bool is_transient(int status) {
    return status == 4 || status == 5 || status == 8 || status == 11 || status == kKilled;
}

Words followed_by(Words words, const Words &more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

Outcome run_iscsiadm(const Words &command, const Watch &watch,
                     std::chrono::milliseconds limit = {}) try {
    return run_program(command, limit, watch);
} catch (const NotInstalled &) {
    throw Error("iSER needs iscsiadm; install open-iscsi");
}

void check(const Outcome &outcome, const std::string &action) {
    if (outcome.status == kKilled)
        throw NoAnswer(action);
    if (outcome.status != 0)
        throw Error("cannot {}: {}", action, join(split(outcome.output, '\n'), "; "));
}

// Never 0, which would be no limit.
std::chrono::milliseconds time_until(Clock::time_point deadline) {
    return std::max(std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()),
                    std::chrono::milliseconds(1));
}

Outcome send_targets(const IserInterface &interface, const Endpoint &portal,
                     Clock::time_point deadline) {
    return run_iscsiadm({"iscsiadm", "-m", "discovery", "-t", "sendtargets", "-p", portal.name(),
                         "-I", interface.name, "-o", "nonpersistent"},
                        interface.watch, time_until(deadline));
}

Words targets_in(const Outcome &discovery) {
    std::set<std::string> names;
    for (const std::string &line : split(discovery.output, '\n'))
        if (const auto name = parse_iscsi_name(between(line, " ", "\n").value_or("")))
            names.insert(*name);
    return {names.begin(), names.end()};
}

// LIO answers an unknown name as it does a target that is not ready.
void check_name(const IserNode &node, Clock::time_point deadline) {
    const Outcome outcome = send_targets(node.interface, node.portal, deadline);
    if (const Words names = targets_in(outcome);
        outcome.status == 0 && std::ranges::count(names, node.target) == 0)
        throw Error("{} has no target {}; it has {}", node.portal.name(), node.target,
                    names.empty() ? "none" : join(names));
}

} // namespace

std::vector<Connection> list_iser(const Machine &machine) {
    std::vector<Connection> sessions;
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
            sessions.push_back({Protocol::Iser, host, address ? address->address : "",
                                read_value(folder / "targetname").value_or(""), number});
    }
    return sessions;
}

std::string iser_value(const Machine &machine, const Connection &connection, const char *file) {
    return read_value(machine.classes() / "iscsi_session" / ("session" + connection.session) / file)
        .value_or("");
}

void disconnect_iser(const Connection &connection) {
    check(run_iscsiadm({"iscsiadm", "-m", "session", "-r", connection.session, "--logout"},
                       unwatched),
          "log out of " + connection.target);
}

std::optional<std::string> own_initiator_name(const Machine &machine) {
    for (const std::string &line :
         split(read_value(machine.root / "etc/iscsi/initiatorname.iscsi").value_or(""), '\n'))
        if (line.starts_with("InitiatorName="))
            return lower(*between(line.substr(0, line.find_first_of(" \t\r")), "=", "\n"));
    return std::nullopt;
}

Words IserInterface::command(const Words &operation) const {
    return followed_by({"iscsiadm", "-m", "iface", "-I", name}, operation);
}

void IserInterface::create() const {
    for (const Words &operation :
         {Words{"-o", "new"}, Words{"-o", "update", "-n", "iface.transport_name", "-v", "iser"},
          Words{"-o", "update", "-n", "iface.initiatorname", "-v", initiator}})
        check(run_iscsiadm(command(operation), watch), "make the interface " + name);
}

Words IserInterface::discover(const Endpoint &portal, Seconds patience) const {
    const Outcome outcome = send_targets(*this, portal, Clock::now() + patience);
    check(outcome, "list the targets of " + portal.name());
    return targets_in(outcome);
}

Words IserNode::command(const Words &operation) const {
    return followed_by(
        {"iscsiadm", "-m", "node", "-I", interface.name, "-T", target, "-p", portal.name()},
        operation);
}

Outcome IserNode::run(const Words &operation) const {
    return run_iscsiadm(command(operation), interface.watch);
}

void IserNode::create() const {
    check(run({"-o", "new"}), "make a record of " + target);
}

void IserNode::update(const std::map<std::string, std::string> &settings,
                      const std::string &action) const {
    Words words{"-o", "update"};
    for (const auto &[name, value] : settings)
        words.insert(words.end(), {"-n", name, "-v", value});
    check(run(words), action);
}

void IserNode::set_logins(const std::string &sessions, const std::string &retries) const {
    update({{kSessions, sessions}, {kRetries, retries}}, "set the number of sessions");
}

std::vector<Connection> IserNode::sessions() const {
    std::vector<Connection> own = list_iser(machine);
    std::erase_if(own, [&](const Connection &other) {
        return other.target != target || other.address != portal.address ||
               iser_value(machine, other, "ifacename") != interface.name ||
               read_number(machine.classes() / "iscsi_connection" /
                           fmt::format("connection{}:0", other.session) / "persistent_port") !=
                   portal.port;
    });
    return own;
}

// iscsid would go on trying for minutes, whatever became of us. So it tries once, and we repeat.
void IserNode::log_in(std::size_t count, Seconds patience) const {
    set_logins(std::to_string(count), "0");
    auto deadline = Clock::now() + patience;
    for (std::size_t made = sessions().size();;) {
        const Outcome login =
            run_iscsiadm(command({"--login"}), interface.watch, time_until(deadline));
        if (login.status == 0 || login.status == kSessionExists)
            return;
        if (login.status == kNotAuthorized)
            throw Error("{} has refused the login of {}: it is not allowed, or its CHAP secret "
                        "is missing or wrong",
                        portal.address,
                        interface.initiator.empty()
                            ? own_initiator_name(machine).value_or("this initiator")
                            : interface.initiator);

        std::vector<Connection> now = sessions();
        std::erase_if(now, [&](const Connection &session) {
            return iser_value(machine, session, "state") != "LOGGED_IN";
        });
        if (now.size() > std::exchange(made, std::max(made, now.size())))
            deadline = Clock::now() + patience;
        else if (login.status != kKilled)
            check_name(*this, deadline);
        if (Clock::now() + kRetryAfter >= deadline || !is_transient(login.status))
            check(login, "log in to " + portal.name());
        std::this_thread::sleep_for(kRetryAfter);
    }
}

} // namespace strait
