// SPDX-License-Identifier: GPL-2.0
// Logs the stock initiators in: ib_srp through add_target, and open-iscsi through iscsiadm.
#pragma once

#include "common/machine.hpp"
#include "common/process.hpp"
#include "common/rdma.hpp"

namespace strait {

// One session, and so one SCSI host.
struct Connection {
    Protocol protocol = Protocol::Srp;
    std::string host;    // "host3"
    std::string address; // of the target, or its GID; "" if somebody else has logged in by SRP
    std::string target;  // its service GUID, or its iSCSI name
    std::string session; // the initiator_ext, or open-iscsi's number
};

// An address, or else an InfiniBand port.
struct Destination {
    std::optional<Endpoint> endpoint;
    WideId gid{};

    [[nodiscard]] std::string address() const { return endpoint ? endpoint->address : gid.name(); }
};

struct SrpLogin {
    Port from;
    Destination to;
    std::string guid;        // the target's service GUID, as 16 hex digits
    unsigned channels = 0;   // 0 for the initiator's choice
    unsigned timeout = 0;    // seconds; 0 for as long as the connection manager tries
    std::uint16_t pkey = 0;  // only on an InfiniBand path
    unsigned queue_size = 0; // commands under way, as far as the target grants; 0 for ib_srp's 62

    // Returns the SCSI hosts of that target that have appeared, such as "host3".
    [[nodiscard]] Words add_session(const Machine &machine, std::uint64_t initiator_ext) const;
};

// Writing "1" to it ends the session.
fs::path srp_delete_file(const Machine &machine, const std::string &host);

class NoAnswer : public Error {
  public:
    explicit NoAnswer(const std::string &action) : Error("cannot {}: no answer has come", action) {}
};

std::vector<Connection> list_iser(const Machine &machine);
// From the session's folder in sysfs.
std::string iser_value(const Machine &machine, const Connection &connection, const char *file);
void disconnect_iser(const Connection &connection);
std::optional<std::string> own_initiator_name(const Machine &machine);

// What open-iscsi logs in through. The default is built into it, and has the machine's own name.
struct IserInterface {
    std::string name = "iser";
    std::string initiator{};
    Watch watch = unwatched; // during all that is done through it

    // The command line that does `operation` to it.
    [[nodiscard]] Words command(const Words &operation) const;
    void create() const;
    [[nodiscard]] Words discover(const Endpoint &portal, Seconds patience) const;
};

// open-iscsi's record of one target at one portal.
struct IserNode {
    Machine machine;
    std::string target;
    Endpoint portal;
    IserInterface interface{};

    static constexpr const char *kRetries = "node.session.initial_login_retry_max";
    static constexpr const char *kSessions = "node.session.nr_sessions";

    [[nodiscard]] Words command(const Words &operation) const;
    [[nodiscard]] Outcome run(const Words &operation) const;
    void create() const;
    // `action` is for the error: "cannot <action>".
    void update(const std::map<std::string, std::string> &settings,
                const std::string &action) const;
    void set_logins(const std::string &sessions, const std::string &retries) const;

    [[nodiscard]] std::vector<Connection> sessions() const;
    // Until it has `count` sessions. Each may take `patience`. It leaves kRetries at 0.
    void log_in(std::size_t count, Seconds patience) const;
};

} // namespace strait
