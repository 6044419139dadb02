// SPDX-License-Identifier: GPL-2.0
// A host, through its agent. Local ones, those over ssh and lab guests differ only in the command.
#pragma once

#include <memory>

#include "bench/plan.hpp"
#include "common/process.hpp"

namespace strait::bench {

// It has died, hung or had an oops, so nothing more can be measured in this boot.
class HostLost : public Error {
  public:
    HostLost(const HostPlan &host, std::string_view why, std::string log = "");
    [[nodiscard]] bool is_target() const { return target_; }
    [[nodiscard]] const std::string &log() const { return *log_; }

  private:
    bool target_;
    std::shared_ptr<const std::string> log_;
};

// Why it has failed, if it has. A lost host is more than a failure, and is thrown on.
std::optional<std::string> failure_of(const std::function<void()> &action);

class Host {
  public:
    Host(HostPlan plan, Seconds patience);
    Host(const Host &) = delete;
    Host &operator=(const Host &) = delete;
    ~Host();

    [[nodiscard]] const HostPlan &plan() const { return plan_; }
    [[nodiscard]] const HostFacts &facts() const { return facts_; }

    // The two halves of call(), so that several hosts can work at once.
    void send(const char *operation, Json arguments);
    Json receive(Seconds patience, const Watch &watch);
    Json call(const char *operation, Json arguments, Seconds patience, const Watch &watch);

    // Throws HostLost if the connection has ended.
    void check_alive();
    [[noreturn]] void give_up(std::string_view why, std::string log = "");
    [[nodiscard]] bool lost() const { return lost_; }

  private:
    std::string next_line(Clock::time_point deadline, const Watch &watch);

    HostPlan plan_;
    Child transport_;
    HostFacts facts_;
    unsigned last_id_ = 0;
    bool lost_ = false;
};

// "the target (storage1)".
std::string title_of(const HostPlan &host);

} // namespace strait::bench
