// SPDX-License-Identifier: GPL-2.0
// Logs open-iscsi in over iSER, through iscsiadm.
#pragma once

#include "common/machine.hpp"
#include "common/names.hpp"
#include "common/process.hpp"

namespace strait {

class NoAnswer : public Error {
  public:
    explicit NoAnswer(const std::string &action) : Error("cannot {}: no answer has come", action) {}
};

struct IserSession {
    std::string host; // "host3"
    std::string address;
    std::string target;
    std::string number;
    fs::path folder; // in sysfs

    [[nodiscard]] std::string value(const char *file) const {
        return read_value(folder / file).value_or("");
    }
};

std::vector<IserSession> list_iser_sessions(const Machine &machine);
void log_out(const std::string &session_number, const std::string &target);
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
    // Its settings, as lines of "name = value"; nothing if there is no such record.
    [[nodiscard]] std::optional<std::string> show() const;
    void create() const;
    // Returns false if it has stayed, as it does while it has a session.
    [[nodiscard]] bool remove() const;
    // `action` is for the error: "cannot <action>".
    void update(const std::map<std::string, std::string> &settings,
                const std::string &action) const;
    void set_logins(const std::string &sessions, const std::string &retries) const;

    [[nodiscard]] std::vector<IserSession> sessions() const;
    // Until it has `count` sessions. Each may take `patience`. It leaves kRetries at 0.
    void log_in(std::size_t count, Seconds patience) const;
};

} // namespace strait
