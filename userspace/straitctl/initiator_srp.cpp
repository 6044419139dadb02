// SPDX-License-Identifier: GPL-2.0
// ib_srp, through add_target. It does not show the address or the initiator_ext of a session, so
// those are noted, in a file for each SCSI host.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "common/rdma.hpp"
#include "straitctl/initiator.hpp"

namespace strait {
namespace {

using namespace std::chrono_literals;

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

std::string path_options(const Destination &to, const std::string &guid,
                         const ConnectOptions &options) {
    if (to.endpoint)
        return "dest=" + to.endpoint->name();
    const std::string digits =
        lower(options.pkey).starts_with("0x") ? options.pkey.substr(2) : options.pkey;
    const auto pkey = parse_unsigned(digits, 16);
    if (!pkey || *pkey > UINT16_MAX)
        throw Error("--pkey must be up to four hex digits, not '{}'", options.pkey);
    return fmt::format("dgid={},pkey={:04x},service_id={}", to.gid.name().substr(2), *pkey, guid);
}

// ib_srp waits for as long as the connection manager tries, unless a signal interrupts it.
class Alarm {
  public:
    explicit Alarm(unsigned seconds) {
        struct sigaction action{};
        action.sa_handler = [](int) {};
        sigaction(SIGALRM, &action, nullptr);
        alarm(seconds);
    }
    Alarm(const Alarm &) = delete;
    Alarm &operator=(const Alarm &) = delete;
    ~Alarm() { alarm(0); }
};

// A session that was just deleted still counts as a duplicate for a moment.
void add_target(const fs::path &file, const std::string &line, const WideId &id,
                const Destination &to, unsigned seconds) {
    for (int attempts = 20;; std::this_thread::sleep_for(250ms)) {
        try {
            const Alarm alarm(seconds);
            return write_value(file, line);
        } catch (const SystemError &error) {
            if (error.code() == EEXIST && attempts-- > 0)
                continue;
            if (error.code() == EEXIST)
                throw Error(
                    "the port ID {} has a session with that target already, by another address or "
                    "made by hand",
                    id.name());
            if (error.code() == EINTR)
                throw Error(
                    "{} has not answered the login after {} s; see 'straitctl doctor' there",
                    to.address(), seconds);
            if (error.code() == ECONNRESET)
                throw Error("{} has refused the login of {}, or does not listen; 'straitctl "
                            "status' there says which",
                            to.address(), id.name());
            throw SystemError("log in to " + to.address(), error.code());
        }
    }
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
    const std::string path = path_options(to, guid.substr(2), options);
    const Port port = choose_port(machine, to, options);
    machine.load_module("ib_srp");
    const fs::path file = machine.classes() / "infiniband_srp" /
                          fmt::format("srp-{}-{}", port.adapter, port.number) / "add_target";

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

        add_target(
            file,
            fmt::format("id_ext={0},ioc_guid={0},{1},initiator_ext={2:x}{3}", guid.substr(2), path,
                        ext,
                        options.channels != 0 ? fmt::format(",ch_count={}", options.channels) : ""),
            {ext, port.gid.low}, to, options.timeout);
        for (const Connection &fresh : list_srp(machine)) {
            if (fresh.target != guid ||
                std::ranges::count(before, fresh.host, &Connection::host) != 0)
                continue;
            StagedFile(
                note_of(machine, fresh.host),
                fmt::format("{} {} {}\n", incarnation(machine, fresh.host), to.address(), ext),
                kPrivate)
                .commit();
            connections.push_back(
                {Protocol::Srp, fresh.host, to.address(), guid, std::to_string(ext)});
        }
    }
    return connections;
}

void disconnect_srp(const Machine &machine, const Connection &connection) {
    write_value(machine.classes() / "srp_remote_ports" /
                    fmt::format("port-{}:1", connection.host.substr(4)) / "delete",
                "1");
    std::error_code ignored;
    fs::remove(note_of(machine, connection.host), ignored);
}

} // namespace strait
