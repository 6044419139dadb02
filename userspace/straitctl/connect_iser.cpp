// SPDX-License-Identifier: GPL-2.0
// What `connect` does to open-iscsi's records: their CHAP secrets, and how many sessions they have.
#include <algorithm>

#include "straitctl/binding.hpp"
#include "straitctl/initiator_disks.hpp"

namespace strait {
namespace {

std::string only_target(const Endpoint &portal, unsigned seconds) {
    const Words names = IserInterface().discover(portal, Seconds(seconds));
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

// A change to a node. One that is there keeps its settings, and a failure puts them back.
class NodeChange {
  public:
    explicit NodeChange(IserNode node) : node_(std::move(node)) {
        Outcome shown = node_.run({"--show"});
        is_new_ = shown.status != 0;
        if (is_new_) {
            node_.create();
            shown = node_.run({"--show"});
        }
        record_ = shown.output;
    }

    // A session keeps the secret that it was made with, for every reconnect. So one with another
    // is replaced, and ends only once the new one has logged in.
    void connect(const ConnectOptions &options) {
        const std::vector<Connection> before = node_.sessions();
        std::vector<Connection> stale;
        if (!options.chap.user.empty()) {
            const Credentials given{"CHAP", options.chap.user, read_secret(options.chap)};
            store(given);
            std::ranges::copy_if(before, std::back_inserter(stale), [&](const Connection &old) {
                return iser_value(node_.machine, old, "username") != given.user ||
                       iser_value(node_.machine, old, "password") != given.secret;
            });
        }
        for (const Connection &old : stale)
            if (const auto node = disk_in_use(node_.machine, old); node && !options.force)
                throw Error("the new secret is stored, but the session of {} has the old one, and "
                            "will fail at its next reconnect. To replace it, release that disk and "
                            "connect again, or say --force",
                            node->string());

        const std::size_t wanted =
            std::max<std::size_t>(options.sessions, stale.empty() ? 0 : before.size());
        try {
            node_.log_in(wanted + stale.size(), Seconds(options.timeout));
        } catch (const Error &) {
            put_back(!options.chap.user.empty());
            throw;
        }
        for (const Connection &old : stale)
            disconnect_iser(old);
        node_.set_logins(std::to_string(wanted), recorded(IserNode::kRetries));
    }

  private:
    // As it was at first.
    [[nodiscard]] std::string recorded(const std::string &setting) const {
        const std::string value = between(record_, setting + " = ", "\n").value_or("");
        return value == "<empty>" ? "" : value;
    }

    // Anybody could read the secret in iscsiadm's arguments. So it gets a stand-in, which is then
    // replaced in its records.
    void store(const Credentials &credentials) const {
        const std::string stand_in = credentials.secret.empty() ? "" : random_serial();
        node_.update({{"node.session.auth.authmethod", credentials.method},
                      {"node.session.auth.username", credentials.user},
                      {"node.session.auth.password", stand_in}},
                     "set up CHAP");
        if (stand_in.empty())
            return;

        std::vector<fs::path> records;
        std::error_code error;
        for (const char *database : {"var/lib/iscsi/nodes", "etc/iscsi/nodes"})
            for (const fs::directory_entry &entry : fs::recursive_directory_iterator(
                     node_.machine.root / database / node_.target, error))
                if (entry.is_regular_file() && read_file(entry).find(stand_in) != std::string::npos)
                    records.push_back(entry);
        if (records.empty())
            throw Error("cannot find open-iscsi's record of {} to put the secret in", node_.target);
        for (const fs::path &record : records) {
            std::string text = read_file(record);
            text.replace(text.find(stand_in), stand_in.size(), credentials.secret);
            StagedFile(record, text, kPrivate).commit();
        }
    }

    // A record that open-iscsi is set to use at boot must not keep what has failed.
    void put_back(bool credentials) const {
        if (is_new_ && node_.run({"-o", "delete"}).status == 0)
            return;
        node_.set_logins(recorded(IserNode::kSessions), recorded(IserNode::kRetries));
        if (credentials)
            store({recorded("node.session.auth.authmethod"), recorded("node.session.auth.username"),
                   recorded("node.session.auth.password")});
    }

    IserNode node_;
    std::string record_;
    bool is_new_ = false;
};

} // namespace

std::vector<Connection> connect_iser(const Machine &machine, const Endpoint &to,
                                     const ConnectOptions &options) try {
    if (!options.target.empty() && !parse_iscsi_name(options.target))
        throw Error("--target must be an iSCSI name like iqn.2026-01.org.example:target, not '{}'",
                    options.target);
    machine.load_module("ib_iser");
    const std::string target =
        options.target.empty() ? only_target(to, options.timeout) : lower(options.target);
    NodeChange({machine, target, to}).connect(options);

    std::vector<Connection> connections = list_iser(machine);
    std::erase_if(connections, [&](const Connection &other) {
        return other.target != target || other.address != to.address;
    });
    return connections;
} catch (const NoAnswer &error) {
    throw Error("{} within --timeout", error.what());
}

} // namespace strait
