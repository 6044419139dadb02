// SPDX-License-Identifier: GPL-2.0
#include "bench/boot.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <set>
#include <utility>

namespace strait::bench {
namespace {

// ssh's, when the host goes down under it.
constexpr int kConnectionLost = 255;
constexpr Seconds kFirstAnswer{60};

std::string timestamp() {
    const std::time_t now = std::time(nullptr);
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", std::gmtime(&now))};
}

std::string summary_of(const Run &run) {
    if (run.instructions)
        return fmt::format("{:.0f} instructions for each I/O", run.instructions->total);
    return fmt::format("{:.0f} IOPS, {:.2f} us of the target's CPU for each", run.iops,
                       run.hosts.at("target").cpu_us_per_io);
}

// Nothing if it has succeeded.
std::optional<std::string> failure_of(const std::function<void()> &action) {
    try {
        action();
        return std::nullopt;
    } catch (const HostLost &) {
        throw;
    } catch (const Error &error) {
        return error.what();
    }
}

class Filler {
  public:
    Filler(const Plan &plan, Testbed &testbed, Boot &boot,
           const std::function<void(const std::string &)> &noted)
        : plan_(&plan), testbed_(&testbed), boot_(&boot), noted_(&noted) {}

    void measure_links() {
        std::set<std::string> ports;
        for (const Group &group : plan_->groups)
            ports.insert(group.setup.port);
        for (const std::string &port : ports) {
            if (const auto failure =
                    failure_of([&] { boot_->ceilings.insert(testbed_->measure_link(port)); }))
                fail("the link", *failure);
            testbed_->tear_down();
        }
    }

    void take(const Step &step) {
        const Setup &setup = step.group->setup;
        std::vector<Load> loads = step.group->loads;
        std::erase_if(loads, [&](const Load &load) {
            return std::ranges::count(boot_->runs, case_name(setup, load), &Run::name) >
                   step.repeat;
        });
        if (loads.empty())
            return;

        const auto refusal = failure_of([&] { testbed_->set_up(setup); });
        for (const Load &load : loads) {
            const auto failure = refusal ? refusal : failure_of([&] {
                boot_->runs.push_back(testbed_->measure(load, plan_->profile && step.repeat == 0));
            });
            if (failure)
                fail(case_name(setup, load), *failure);
            else
                (*noted_)(boot_->runs.back().name + ": " + summary_of(boot_->runs.back()));
        }
        testbed_->tear_down();
    }

  private:
    void fail(const std::string &name, const std::string &error) {
        boot_->failures.push_back({name, error});
        (*noted_)(fmt::format("{} has failed: {}", name, error));
    }

    const Plan *plan_;
    Testbed *testbed_;
    Boot *boot_;
    const std::function<void(const std::string &)> *noted_;
};

} // namespace

CommandFailed::CommandFailed(const std::string &name, Child &child)
    : Error("the {} command has failed with status {}: {}", name, *child.status(),
            child.last_words()) {}

void Commands::run(const std::string &name, const fs::path &folder) {
    const auto command = plan_->commands.find(name);
    if (command == plan_->commands.end())
        return;
    Child shell({"sh", "-c", command->second}, {false, SIGTERM, folder, environment});
    const int status = shell.wait(check_signals);
    log += fmt::format("--- {}: {}\n{}", name, command->second, shell.log());
    if (status != 0 && (name != "reboot" || status != kConnectionLost))
        throw CommandFailed(name, shell);
}

std::unique_ptr<Testbed> Commands::boot() {
    if (!plan_->commands.contains("reboot"))
        return std::make_unique<Testbed>(*plan_, kFirstAnswer);
    try {
        if (last_boot_id_.empty())
            last_boot_id_ = Host(plan_->target, kFirstAnswer).facts().system.at("boot_id");
    } catch (const HostLost &) { // NOLINT(bugprone-empty-catch): it is down, so any boot is new
    }

    run("reboot");
    for (const auto deadline = Clock::now() + Seconds(plan_->boot_timeout);;) {
        try {
            auto testbed = std::make_unique<Testbed>(*plan_, kFirstAnswer);
            const std::string &id = testbed->target_system().at("boot_id");
            if (std::exchange(last_boot_id_, id) != id)
                return testbed;
            if (Clock::now() > deadline)
                throw Error("the reboot command has not rebooted {}", title_of(plan_->target));
        } catch (const HostLost &) {
            if (Clock::now() > deadline)
                throw;
        }
        wait_until([] { return check_signals(), false; }, Seconds(2));
    }
}

std::vector<Step> schedule(const Plan &plan, std::size_t boot_number) {
    std::vector<Step> steps;
    const std::size_t count = plan.groups.size();
    for (unsigned repeat = 0; repeat < plan.repeats; repeat++)
        for (std::size_t i = 0; i < count; i++)
            steps.push_back(
                {&plan.groups[(i + boot_number * plan.repeats + repeat) % count], repeat});
    return steps;
}

Boot begin_boot(const Testbed &testbed, const std::string &label) {
    Boot boot;
    boot.label = label.empty() ? testbed.target_system().at("kernel") : label;
    boot.started = timestamp();
    boot.hosts = testbed.facts();
    boot.complete = false;
    return boot;
}

void fill_boot(const Plan &plan, Testbed &testbed, std::size_t boot_number, Boot &boot,
               const std::function<void(const std::string &news)> &noted) {
    boot.failures.clear();
    Filler filler(plan, testbed, boot, noted);
    if (plan.link && boot.ceilings.empty())
        filler.measure_links();
    for (const Step &step : schedule(plan, boot_number))
        filler.take(step);
    boot.complete = true;
}

} // namespace strait::bench
