// SPDX-License-Identifier: GPL-2.0
// open-iscsi, through iscsiadm.
#include <algorithm>
#include <csignal>
#include <thread>

#include "common/process.hpp"
#include "straitctl/binding.hpp"
#include "straitctl/initiator_disks.hpp"

namespace strait {
namespace {

// iscsiadm's exit statuses.
constexpr int kSessionExists = 15;
constexpr int kNotAuthorized = 24;
constexpr int kKilled = 128 + SIGKILL;

constexpr std::chrono::seconds kRetryAfter{1};

// Failures of the connection, of the login, and timeouts: those that iscsid would try again after.
bool is_transient(int status) {
    return status == 4 || status == 5 || status == 8 || status == 11 || status == kKilled;
}

Outcome iscsiadm(Words words, const Words &more = {}, std::chrono::milliseconds limit = {}) try {
    words.insert(words.begin(), "iscsiadm");
    words.insert(words.end(), more.begin(), more.end());
    return run_program(words, limit);
} catch (const NotInstalled &) {
    throw Error("iSER needs iscsiadm; install open-iscsi");
}

void check(const Outcome &outcome, const std::string &action) {
    if (outcome.status == kKilled)
        throw Error("cannot {}: no answer has come within --timeout", action);
    if (outcome.status != 0)
        throw Error("cannot {}: {}", action, join(split(outcome.output, '\n'), "; "));
}

// Never 0, which would be no limit.
std::chrono::milliseconds time_until(Clock::time_point deadline) {
    return std::max(std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()),
                    std::chrono::milliseconds(1));
}

Outcome send_targets(const Endpoint &portal, Clock::time_point deadline) {
    return iscsiadm({"-m", "discovery", "-t", "sendtargets", "-p", portal.name(), "-I", "iser",
                     "-o", "nonpersistent"},
                    {}, time_until(deadline));
}

Words targets_in(const Outcome &discovery) {
    std::set<std::string> names;
    for (const std::string &line : split(discovery.output, '\n'))
        if (const auto name = parse_iscsi_name(between(line, " ", "\n").value_or("")))
            names.insert(*name);
    return {names.begin(), names.end()};
}

std::string discover(const Endpoint &portal, unsigned seconds) {
    const Outcome outcome = send_targets(portal, Clock::now() + std::chrono::seconds(seconds));
    check(outcome, "list the targets of " + portal.name());
    const Words names = targets_in(outcome);
    if (names.size() != 1)
        throw Error("choose a --target; {} has {}", portal.name(),
                    names.empty() ? "none" : join(names));
    return names.front();
}

struct Credentials {
    std::string method;
    std::string user;
    std::string secret;
};

// open-iscsi's record of one target at one portal. One that is there keeps its settings.
class Node {
  public:
    Node(const Machine &machine, std::string name, Endpoint portal)
        : machine_(&machine), target_(std::move(name)), portal_(std::move(portal)),
          words_{"-m", "node", "-T", target_, "-p", portal_.name(), "-I", "iser"} {
        Outcome shown = iscsiadm(words_, {"--show"});
        is_new_ = shown.status != 0;
        if (is_new_) {
            check(iscsiadm(words_, {"-o", "new"}), "make a record of " + target_);
            shown = iscsiadm(words_, {"--show"});
        }
        record_ = shown.output;
    }

    // A session keeps the secret that it was made with, for every reconnect. So one with another
    // is replaced, and ends only once the new one has logged in.
    void connect(const ConnectOptions &options) {
        const std::vector<Connection> before = sessions();
        std::vector<Connection> stale;
        if (!options.chap.user.empty()) {
            const Credentials given{"CHAP", options.chap.user, read_secret(options.chap)};
            store(given);
            std::ranges::copy_if(before, std::back_inserter(stale), [&](const Connection &old) {
                return value_of(old, "username") != given.user ||
                       value_of(old, "password") != given.secret;
            });
        }
        for (const Connection &old : stale)
            if (const auto node = disk_in_use(*machine_, old); node && !options.force)
                throw Error("the new secret is stored, but the session of {} has the old one, and "
                            "will fail at its next reconnect. To replace it, release that disk and "
                            "connect again, or say --force",
                            node->string());

        const std::size_t wanted =
            std::max<std::size_t>(options.sessions, stale.empty() ? 0 : before.size());
        try {
            log_in(wanted + stale.size(), options.timeout);
        } catch (const Error &) {
            put_back();
            throw;
        }
        for (const Connection &old : stale)
            disconnect_iser(old);
        set_logins(std::to_string(wanted), recorded(kRetries));
    }

  private:
    static constexpr const char *kRetries = "node.session.initial_login_retry_max";
    static constexpr const char *kSessions = "node.session.nr_sessions";

    // As it was at first.
    [[nodiscard]] std::string recorded(const std::string &setting) const {
        const std::string value = between(record_, setting + " = ", "\n").value_or("");
        return value == "<empty>" ? "" : value;
    }

    [[nodiscard]] std::string value_of(const Connection &session, const char *file) const {
        return read_value(machine_->classes() / "iscsi_session" / ("session" + session.session) /
                          file)
            .value_or("");
    }

    [[nodiscard]] std::vector<Connection> sessions() const {
        std::vector<Connection> own = list_iser(*machine_);
        std::erase_if(own, [&](const Connection &other) {
            return other.target != target_ || other.address != portal_.address ||
                   value_of(other, "ifacename") != "iser" ||
                   read_number(machine_->classes() / "iscsi_connection" /
                               fmt::format("connection{}:0", other.session) / "persistent_port") !=
                       portal_.port;
        });
        return own;
    }

    void set_logins(const std::string &sessions, const std::string &retries) const {
        check(iscsiadm(words_, {"-o", "update", "-n", kSessions, "-v", sessions, "-n", kRetries,
                                "-v", retries}),
              "set the number of sessions");
    }

    // Anybody could read the secret in iscsiadm's arguments. So it gets a stand-in, which is then
    // replaced in its records.
    void store(const Credentials &credentials) const {
        const std::string stand_in = credentials.secret.empty() ? "" : random_serial();
        check(iscsiadm(words_,
                       {"-o", "update", "-n", "node.session.auth.authmethod", "-v",
                        credentials.method, "-n", "node.session.auth.username", "-v",
                        credentials.user, "-n", "node.session.auth.password", "-v", stand_in}),
              "set up CHAP");
        if (stand_in.empty())
            return;

        std::vector<fs::path> records;
        std::error_code error;
        for (const char *database : {"var/lib/iscsi/nodes", "etc/iscsi/nodes"})
            for (const fs::directory_entry &entry :
                 fs::recursive_directory_iterator(machine_->root / database / target_, error))
                if (entry.is_regular_file() && read_file(entry).find(stand_in) != std::string::npos)
                    records.push_back(entry);
        if (records.empty())
            throw Error("cannot find open-iscsi's record of {} to put the secret in", target_);
        for (const fs::path &record : records) {
            std::string text = read_file(record);
            text.replace(text.find(stand_in), stand_in.size(), credentials.secret);
            StagedFile(record, text, kPrivate).commit();
        }
    }

    // A record that open-iscsi is set to use at boot must not keep what has failed.
    void put_back() const {
        if (is_new_ && iscsiadm(words_, {"-o", "delete"}).status == 0)
            return;
        set_logins(recorded(kSessions), recorded(kRetries));
        store({recorded("node.session.auth.authmethod"), recorded("node.session.auth.username"),
               recorded("node.session.auth.password")});
    }

    // LIO answers an unknown name as it does a target that is not ready.
    void check_name(Clock::time_point deadline) const {
        const Outcome outcome = send_targets(portal_, deadline);
        if (const Words names = targets_in(outcome);
            outcome.status == 0 && std::ranges::count(names, target_) == 0)
            throw Error("{} has no target {}; it has {}", portal_.name(), target_,
                        names.empty() ? "none" : join(names));
    }

    // iscsid would go on trying for minutes, whatever became of us. So it tries once, and we
    // repeat.
    void log_in(std::size_t count, unsigned seconds) const {
        set_logins(std::to_string(count), "0");
        auto deadline = Clock::now() + std::chrono::seconds(seconds);
        for (std::size_t made = sessions().size();;) {
            const Outcome login = iscsiadm(words_, {"--login"}, time_until(deadline));
            if (login.status == 0 || login.status == kSessionExists)
                return;
            if (login.status == kNotAuthorized)
                throw Error("{} has refused the login of {}: it is not allowed, or its CHAP secret "
                            "is missing or wrong",
                            portal_.address,
                            own_initiator_name(*machine_).value_or("this initiator"));

            std::vector<Connection> now = sessions();
            std::erase_if(now, [&](const Connection &session) {
                return value_of(session, "state") != "LOGGED_IN";
            });
            if (now.size() > std::exchange(made, std::max(made, now.size())))
                deadline = Clock::now() + std::chrono::seconds(seconds);
            else if (login.status != kKilled)
                check_name(deadline);
            if (Clock::now() + kRetryAfter >= deadline || !is_transient(login.status))
                check(login, "log in to " + portal_.name());
            std::this_thread::sleep_for(kRetryAfter);
        }
    }

    const Machine *machine_;
    std::string target_;
    Endpoint portal_;
    Words words_; // that pick it out for iscsiadm
    std::string record_;
    bool is_new_ = false;
};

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
    const std::string target =
        options.target.empty() ? discover(to, options.timeout) : lower(options.target);
    Node(machine, target, to).connect(options);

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
