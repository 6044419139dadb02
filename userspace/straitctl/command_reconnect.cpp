// SPDX-License-Identifier: GPL-2.0
// reconnect.
#include <thread>

#include "straitctl/output.hpp"
#include "straitctl/persistent.hpp"

namespace strait {
namespace {

constexpr Seconds kLookForSessions{3};
// A target that is down holds the others up for this long.
constexpr unsigned kReconnectTimeout = 10;

class Reconnector {
  public:
    explicit Reconnector(const Machine &machine) : machine_(&machine) {}

    // The file is read anew for each, so that a disconnect in between holds.
    Json reconnect_all() {
        Json results = Json::array();
        for (std::size_t next = 0;; next++) {
            const Descriptor lock = lock_initiator(*machine_);
            const Persistent saved = load_persistent(*machine_);
            if (next >= saved.size())
                return results;
            results.push_back(reconnect(saved[next]));
        }
    }

  private:
    Json reconnect(ConnectOptions saved) {
        const std::vector<Connection> sessions = sessions_of(saved, list_connections(*machine_));
        Json result{{"address", saved.host},
                    {"target", target_of(saved)},
                    {"added", 0},
                    {"failure", nullptr}};
        saved.timeout = kReconnectTimeout;
        try {
            for (const Connection &session : sessions)
                if (session.protocol == Protocol::Srp && !is_up(*machine_, session))
                    keep_trying(session);
            if (sessions.size() < saved.sessions)
                result["added"] = log_in(*machine_, saved).size() - sessions.size();
        } catch (const Error &error) {
            result["failure"] = error.what();
        }
        return result;
    }

    // After ten failures ib_srp waits longer each time, up to a hundred times its delay. Switching
    // the delay off and on starts a plain one.
    void keep_trying(const Connection &session) {
        const fs::path port = srp_delete_file(*machine_, session.host).parent_path();
        const std::uint64_t failures = read_number(port / "failed_reconnects");
        const std::uint64_t delay = read_number(port / "reconnect_delay");
        if (std::exchange(failures_[session.host], failures) == failures || failures <= 10 ||
            delay == 0)
            return;
        write_value(port / "reconnect_delay", "off");
        write_value(port / "reconnect_delay", std::to_string(delay));
    }

    const Machine *machine_;
    std::map<std::string, std::uint64_t> failures_; // by SCSI host, when it last looked
};

// A failure is told once, and not every few seconds.
void tell_of(const Json &results, std::set<std::string> &told) {
    std::set<std::string> failures;
    for (const Json &result : results) {
        const std::string name = fmt::format("{} at {}", result.at("target").get<std::string>(),
                                             result.at("address").get<std::string>());
        if (result.at("added") != 0)
            print_text(fmt::format("logged in to {}\n", printable(name)));
        if (!result.at("failure").is_null())
            failures.insert(fmt::format("{}: {}", name, result.at("failure").get<std::string>()));
    }
    for (const std::string &failure : failures)
        if (!told.contains(failure))
            remark(failure);
    told = std::move(failures);
}

} // namespace

int run_reconnect(const Context &context, bool watch) {
    const Descriptor lock = watch ? lock_file(watcher_lock(context.machine)) : Descriptor(-1);
    Reconnector reconnector(context.machine);
    for (std::set<std::string> told;; std::this_thread::sleep_for(kLookForSessions)) {
        const Json results = reconnector.reconnect_all();
        if (context.json && !watch) {
            print_json({{"connections", results}});
            return std::ranges::all_of(results,
                                       [](const Json &one) { return one.at("failure").is_null(); })
                       ? 0
                       : 1;
        }
        tell_of(results, told);
        if (!watch)
            return told.empty() ? 0 : 1;
    }
}

} // namespace strait
