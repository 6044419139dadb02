// SPDX-License-Identifier: GPL-2.0
#include "bench/testbed.hpp"

#include <random>
#include <ranges>

#include "bench/protocol.hpp"

namespace strait::bench {
namespace {

// What an initiator needs to give up on a target that has died.
constexpr Seconds kPatienceAfterLoss{20};
// How long a job may take beyond its time before the target is asked whether it has had an oops.
constexpr Seconds kOopsInterval{30};

std::string random_token() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

} // namespace

Testbed::Testbed(const Plan &plan, Seconds patience) : plan_(&plan) {
    hosts_.emplace_back(plan.target, patience);
    for (const HostPlan &host : plan.initiators)
        hosts_.emplace_back(host, patience);
}

Testbed::~Testbed() {
    try {
        if (is_set_up_)
            tear_down();
    } catch (const HostLost &) { // NOLINT(bugprone-empty-catch): its agent, or a reboot, clears up
    } catch (const std::exception &error) {
        remark(error.what());
    }
}

std::map<std::string, HostFacts> Testbed::facts() const {
    std::map<std::string, HostFacts> all;
    for (const Host &host : hosts_)
        all[host.plan().role] = host.facts();
    return all;
}

// A dead target would otherwise show only as an initiator that hangs.
void Testbed::watch() {
    check_signals();
    for (Host &host : hosts_)
        if (!host.lost())
            host.check_alive();
}

void Testbed::watch_for_oops() {
    const std::string log = call(target(), "oops", {});
    if (!log.empty())
        target().give_up("has had a kernel oops", log);
    next_oops_check_ = Clock::now() + kOopsInterval;
}

Json Testbed::call(Host &host, const char *operation, Json arguments, unsigned more_seconds) {
    return host.call(operation, std::move(arguments), Seconds(plan_->timeout + more_seconds), [&] {
        watch();
        if (&host != &target() && Clock::now() > next_oops_check_)
            watch_for_oops();
    });
}

std::map<std::string, Json> Testbed::call_all(const char *operation, const Json &arguments) {
    for (Host &host : hosts_)
        host.send(operation, arguments);
    std::map<std::string, Json> results;
    for (Host &host : hosts_)
        results[host.plan().role] = host.receive(Seconds(plan_->timeout), [this] { watch(); });
    return results;
}

void Testbed::attach(std::size_t number, const std::string &address) {
    disks_.push_back(
        call(initiator(number), "attach", {{"export", encode(export_)}, {"initiator", number}}));
    if (plan_->initiators.size() > 1)
        fio_servers_.push_back(
            call(initiator(number), "fio server",
                 {{"address", address}, {"port", plan_->first_port + kFioPorts + number}}));
}

void Testbed::set_up(const Setup &setup) {
    is_set_up_ = true;
    watch_for_oops();
    export_ = {setup,
               plan_->backstores.at(setup.backstore),
               random_token(),
               call(target(), "port", {{"port", setup.port}}).at("address"),
               plan_->first_port,
               {},
               {}};
    Words addresses;
    for (std::size_t i = 0; i < plan_->initiators.size(); i++) {
        const Json route = call(initiator(i), "route", {{"address", export_.address}});
        export_.initiator_guids.push_back(route.at("guid"));
        addresses.push_back(route.at("address"));
    }

    export_.service_guid = call(target(), "serve", {{"export", encode(export_)}});
    for (std::size_t i = 0; i < addresses.size(); i++)
        attach(i, addresses[i]);
    if (!plan_->counter.empty())
        counter_.emplace(plan_->counter, call(target(), "functions",
                                              {{"daemon", find_target(setup.target).is_daemon()}}));
}

FioReport Testbed::run_fio(const Load &load, Phase phase) {
    Json jobs = Json::array();
    for (std::size_t i = 0; i < disks_.size(); i++) {
        jobs.push_back({{"text", fio_job(*plan_, load, phase, disks_[i])}});
        if (!fio_servers_.empty())
            jobs.back()["server"] = fio_servers_[i];
    }
    const Length &length = phase == Phase::WarmUp ? plan_->warm_up : plan_->length;
    const unsigned seconds = length.ios != 0 ? 0 : length.seconds;
    next_oops_check_ = Clock::now() + Seconds(seconds) + kOopsInterval;
    return read_fio_report(
        call(initiator(0), "fio", {{"jobs", jobs}, {"read_only", !load.writes()}}, seconds));
}

// The warm-up is a run of its own, so that the window holds exactly the I/Os that are counted.
// So is the profile, which would disturb the figures.
Run Testbed::measure(const Load &load, bool with_profile) {
    call_all("check disks", {});
    std::optional<bool> steady;
    if (plan_->warm_up.seconds != 0 || plan_->warm_up.ios != 0)
        steady = run_fio(load, Phase::WarmUp).run.steady;

    call_all("check disks", {});
    call_all("open window", {});
    if (counter_)
        counter_->start();
    auto [run, ios] = run_fio(load, Phase::Measurement);
    if (counter_)
        run.instructions = counter_->stop(ios);
    for (const auto &[role, usage] : call_all("close window", {{"ios", ios}}))
        usage.get_to(run.hosts[role]);

    if (with_profile) {
        call_all("start profile", {});
        call_all("check disks", {});
        run_fio(load, Phase::Measurement);
        for (const auto &[role, stacks] : call_all("end profile", {}))
            stacks.get_to(run.hosts[role].profile);
    }
    run.name = case_name(export_.setup, load);
    run.factors = case_factors(export_.setup, load);
    run.disk = disks_.front().front();
    run.steady = steady;
    return run;
}

std::pair<std::string, Figures> Testbed::measure_link(const std::string &port) {
    is_set_up_ = true;
    watch_for_oops();
    const Json found = call(target(), "port", {{"port", port}});
    Json request{{"address", found.at("address")}, {"port", plan_->first_port + kLinkPort}};
    call(target(), "link server", request);

    Figures ceiling;
    request["options"] =
        Words{"--operation", "read,write", "--size", "65536", "--depth", "16", "--duration", "2"};
    for (const Json &result : call(initiator(0), "link", request))
        ceiling[result.at("operation").get<std::string>() + "_mib_per_second"] =
            result.at("mib_per_second");
    request["options"] =
        Words{"--operation", "read", "--size", "8", "--depth", "1", "--duration", "1"};
    ceiling["read_latency_us"] =
        call(initiator(0), "link", request).at(0).at("latency_us").at("median");
    return {found.at("name"), ceiling};
}

void Testbed::tear_down() {
    is_set_up_ = false;
    counter_.reset();
    disks_.clear();
    fio_servers_.clear();

    std::exception_ptr first_failure;
    for (Host &host : hosts_ | std::views::reverse) {
        const bool after_loss = std::ranges::any_of(hosts_, &Host::lost);
        try {
            if (!host.lost())
                host.call("clear up", {}, after_loss ? kPatienceAfterLoss : Seconds(plan_->timeout),
                          check_signals);
        } catch (const Error &) {
            if (!first_failure)
                first_failure = std::current_exception();
        }
    }
    if (!target().lost())
        watch_for_oops();
    if (first_failure)
        std::rethrow_exception(first_failure);
}

} // namespace strait::bench
