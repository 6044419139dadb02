// SPDX-License-Identifier: GPL-2.0
#include "bench/boot.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <span>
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
    Words parts{run.instructions
                    ? fmt::format("{:.0f} instructions for each I/O", run.instructions->total)
                    : fmt::format("{:.0f} IOPS, {:.2f} us of the target's CPU for each", run.iops,
                                  run.hosts.at("target").cpu_us_per_io)};
    parts.insert(parts.end(), run.notes.begin(), run.notes.end());
    return fmt::format("{}: {}", run.name, join(parts, "; "));
}

Facts case_environment(const Setup &setup, const Load &load) {
    Facts environment{{"STRAIT_BENCH_CASE", case_name(setup, load)}};
    for (const auto &[key, value] : case_factors(setup, load)) {
        std::string name = "STRAIT_BENCH_" + key;
        std::ranges::transform(name, name.begin(), [](char letter) {
            return letter == '.' ? '_' : static_cast<char>(std::toupper(letter));
        });
        environment[name] = value;
    }
    return environment;
}

class Filler {
  public:
    Filler(const Plan &plan, Testbed &testbed, Commands &commands, Boot &boot,
           const Filling &filling)
        : plan_(&plan), testbed_(&testbed), commands_(&commands), boot_(&boot), filling_(&filling),
          old_failures_(boot.failures.size()) {}

    void measure_links() {
        if (!is_wanted(kLinkCase))
            return;
        std::set<std::string> ports;
        for (const Group &group : plan_->groups)
            if (group.setup.kind().logs_in())
                ports.insert(group.setup.port);
        for (const std::string &port : ports) {
            attempt({kLinkCase, ""}, [&] { boot_->ceilings.insert(testbed_->measure_link(port)); });
            testbed_->tear_down();
        }
    }

    void take(const Step &step) {
        const Setup &setup = step.group->setup;
        std::vector<Load> loads = step.group->loads;
        std::erase_if(loads, [&](const Load &load) {
            const std::string name = case_name(setup, load);
            return !is_wanted(name) ||
                   std::ranges::count(boot_->runs, name, &Run::name) > step.repeat;
        });
        if (loads.empty())
            return;

        std::optional<std::string> refusal;
        for (const Load &load : loads) {
            const bool measured =
                attempt({case_name(setup, load), "", case_factors(setup, load)}, [&] {
                    if (&load == loads.data())
                        refusal = failure_of([&] { testbed_->set_up(*step.group); });
                    if (refusal)
                        throw Error("{}", *refusal);
                    commands_->run("before", {}, case_environment(setup, load));
                    boot_->runs.push_back(testbed_->measure(load));
                    boot_->hosts = testbed_->facts();
                });
            if (measured)
                finish(load, plan_->profile && step.repeat == 0);
        }
        testbed_->tear_down();
    }

  private:
    [[nodiscard]] bool is_wanted(const std::string &name) const {
        return !filling_->only || filling_->only->contains(name);
    }

    // Returns whether it has succeeded. `failure` lacks only its error.
    bool attempt(const Failure &failure, const std::function<void()> &action) {
        std::optional<std::string> error;
        try {
            error = failure_of(action);
        } catch (const HostLost &lost) {
            conclude(failure, lost.what());
            throw;
        }
        conclude(failure, error);
        return !error;
    }

    void conclude(Failure failure, const std::optional<std::string> &error) {
        for (Failure &earlier : std::span(boot_->failures).first(old_failures_))
            earlier.retried = earlier.retried || earlier.name == failure.name;
        if (!error)
            return;
        failure.error = *error;
        boot_->failures.push_back(failure);
        filling_->noted(fmt::format("{} has failed: {}", failure.name, *error));
    }

    // The run is saved first, whatever becomes of its profile.
    void finish(const Load &load, bool with_profile) {
        Run &run = boot_->runs.back();
        filling_->noted(summary_of(run));
        if (!with_profile)
            return;
        const std::size_t told = run.notes.size();
        testbed_->add_profiles(load, run);
        for (const std::string &note : std::span(run.notes).subspan(told))
            remark(fmt::format("{}: {}", run.name, note));
    }

    const Plan *plan_;
    Testbed *testbed_;
    Commands *commands_;
    Boot *boot_;
    const Filling *filling_;
    std::size_t old_failures_;
};

} // namespace

CommandFailed::CommandFailed(const std::string &name, Child &child)
    : Error("the {} command has failed with status {}: {}", name, *child.status(),
            child.last_words()) {}

void Commands::run(const std::string &name, const fs::path &folder, Facts more_environment) {
    const auto command = plan_->commands.find(name);
    if (command == plan_->commands.end())
        return;
    more_environment.insert(environment.begin(), environment.end());
    Child shell({"sh", "-c", command->second}, {false, SIGTERM, folder, more_environment});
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

void fill_boot(const Plan &plan, Testbed &testbed, Commands &commands, Boot &boot,
               const Filling &filling) {
    Filler filler(plan, testbed, commands, boot, filling);
    if (plan.link && boot.ceilings.empty())
        filler.measure_links();
    for (const Step &step : schedule(plan, filling.boot_number))
        filler.take(step);
    boot.complete = true;
}

} // namespace strait::bench
