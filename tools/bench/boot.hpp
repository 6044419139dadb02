// SPDX-License-Identifier: GPL-2.0
// One boot: bringing the hosts up, and all of a plan's runs.
#pragma once

#include <set>

#include "bench/testbed.hpp"

namespace strait::bench {

// One of the plan's [commands] has ended with a status other than 0.
class CommandFailed : public Error {
  public:
    CommandFailed(const std::string &name, Child &child);
};

// Runs the plan's commands, on this machine.
class Commands {
  public:
    explicit Commands(const Plan &plan) : plan_(&plan) {}

    // Does nothing if the plan has no such command.
    void run(const std::string &name, const fs::path &folder = {}, Facts more_environment = {});
    // Runs "reboot" if there is one, and waits for the hosts.
    std::unique_ptr<Testbed> boot();

    Facts environment;
    std::string log; // all that they have printed

  private:
    const Plan *plan_;
    std::string last_boot_id_;
};

struct Step {
    const Group *group;
    unsigned repeat;
};

// Each repeat has every set-up once, and starts with another, so that drift favours none.
std::vector<Step> schedule(const Plan &plan, std::size_t boot_number);

Boot begin_boot(const Testbed &testbed, const std::string &label);

// The name that a failure to measure the link's ceiling has.
constexpr const char *kLinkCase = "the link";

struct Filling {
    std::size_t boot_number = 0;
    // Called after each run or failure, and may throw.
    std::function<void(const std::string &news)> noted = [](const std::string &) {};
    std::optional<std::set<std::string>> only{}; // these cases
};

// Adds the runs that `boot` lacks. A case that fails is noted as such, in place of what the boot
// had noted of it. A host that is lost is too, and ends it.
void fill_boot(const Plan &plan, Testbed &testbed, Commands &commands, Boot &boot,
               const Filling &filling);

} // namespace strait::bench
