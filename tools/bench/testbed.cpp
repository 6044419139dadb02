// SPDX-License-Identifier: GPL-2.0
#include "bench/testbed.hpp"

#include <random>
#include <ranges>

#include "bench/protocol.hpp"
#include "bench/served.hpp"

namespace strait::bench {
namespace {

// What an initiator needs to give up on a target that has died.
constexpr Seconds kPatienceAfterLoss{20};
// How long a job may take beyond its time before the target is asked whether it has had an oops.
constexpr Seconds kOopsInterval{30};
// A protocol may keep a command or two for itself.
constexpr double kNearlyAsDeep = 0.95;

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
    for (const auto &[role, builds] : builds_)
        all[role].builds = builds;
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
    for (Host *host : at_work_)
        host->send(operation, arguments);
    std::map<std::string, Json> results;
    for (Host *host : at_work_)
        results[host->plan().role] = host->receive(Seconds(plan_->timeout), [this] { watch(); });
    return results;
}

Host &Testbed::host_of(const Worker &worker) {
    return *std::ranges::find(hosts_, worker.role,
                              [](const Host &host) { return host.plan().role; });
}

// fio needs a server, at `address`, if there are several initiators.
void Testbed::attach(Host &host, std::size_t number, const std::string &address) {
    const Json found = call(host, "attach", {{"export", encode(export_)}, {"initiator", number}});
    workers_.push_back({host.plan().role, found.at("disks"), found.at("bytes"),
                        &host == &target() && export_.backstore.kind == "file"});
    if (at_work_.size() > 2)
        workers_.back().server =
            call(host, "fio server",
                 {{"address", address}, {"port", plan_->first_port + kFioPorts + number}});
}

// While the set-up's modules are loaded.
void Testbed::note_builds() {
    for (const auto &[role, builds] : call_all("builds", {}))
        builds_[role].merge(builds.get<Facts>());
}

void Testbed::set_up(const Group &group) {
    const Setup &setup = group.setup;
    const bool local = setup.kind().fabric == Fabric::Local;
    is_set_up_ = true;
    watch_for_oops();
    export_ = {setup,
               plan_->disk_of(setup),
               random_token(),
               "",
               plan_->first_port,
               {},
               {},
               std::ranges::max(group.loads, {}, &Load::commands).commands()};
    at_work_ = {&target()};
    for (std::size_t i = 0;
         !local && i < (setup.initiators != 0 ? setup.initiators : plan_->initiators.size()); i++)
        at_work_.push_back(&initiator(i));

    Words addresses(at_work_.size() - 1);
    if (setup.kind().logs_in() || addresses.size() > 1) {
        const Json port = call(target(), "port", {{"port", setup.port}});
        port_ = setup.kind().logs_in() ? port.at("name").get<std::string>() : "";
        export_.address = port.at("address");
        for (std::size_t i = 0; i < addresses.size(); i++) {
            const Json route = call(initiator(i), "route", {{"address", export_.address}});
            export_.initiator_guids.push_back(route.at("guid"));
            addresses[i] = route.at("address");
        }
    }

    export_.service_guid = call(target(), "serve", {{"export", encode(export_)}});
    if (local)
        attach(target(), 0, "");
    for (std::size_t i = 0; i < addresses.size(); i++)
        attach(initiator(i), i, addresses[i]);
    note_builds();
    // It tells the target's work from all else by where that starts, and fio's starts elsewhere.
    if (!plan_->counter.empty() && !local)
        counter_.emplace(plan_->counter,
                         call(target(), "functions", {{"daemon", setup.kind().is_daemon()}}));
}

unsigned Testbed::prepare_disks(const Load &load) {
    unsigned depth = load.commands();
    if (export_.setup.kind().fabric == Fabric::Iser)
        depth = std::min(depth, export_.window());
    for (const Worker &worker : workers_)
        if (const unsigned limit = call(host_of(worker), "prepare disks",
                                        {{"writes", load.writes()}, {"jobs", load.jobs}});
            limit != 0)
            depth = std::min(depth, limit);
    return depth;
}

Figures Testbed::served() {
    return call(target(), "served", {});
}

FioReport Testbed::run_fio(const Load &load, Phase phase) {
    Json jobs = Json::array();
    for (std::size_t i = 0; i < workers_.size(); i++) {
        jobs.push_back({{"text", fio_job(*plan_, load, phase, workers_, i)}});
        if (!workers_[i].server.empty())
            jobs.back()["server"] = workers_[i].server;
    }
    const Length &length = phase == Phase::WarmUp ? plan_->warm_up : plan_->length;
    const unsigned seconds = length.ios != 0 ? 0 : length.seconds;
    next_oops_check_ = Clock::now() + Seconds(seconds) + kOopsInterval;
    return read_fio_report(call(host_of(workers_.front()), "fio",
                                {{"jobs", jobs}, {"read_only", !load.writes()}}, seconds));
}

// The warm-up is a run of its own, so that the window holds exactly the I/Os that are counted.
Run Testbed::measure(const Load &load) {
    std::optional<bool> steady;
    if (plan_->warm_up.seconds != 0 || plan_->warm_up.ios != 0) {
        prepare_disks(load);
        steady = run_fio(load, Phase::WarmUp).run.steady;
    }

    const unsigned depth = prepare_disks(load);
    Figures before = served();
    call_all("open window", {});
    if (counter_)
        counter_->start();
    auto [run, threads] = run_fio(load, Phase::Measurement);
    if (counter_)
        run.instructions = counter_->stop(run.ios);
    for (const auto &[role, usage] : call_all("close window", {{"ios", run.ios}}))
        usage.get_to(run.hosts[role]).add_threads(threads[role]);
    for (const auto &[unit, total] : served())
        run.served[unit] = total - before[unit];
    check_served(run, load, workers_.size() * workers_.front().disks.size());

    run.name = case_name(export_.setup, load);
    run.factors = case_factors(export_.setup, load);
    run.disk = fs::path(workers_.front().disks.front()).filename();
    run.port = port_;
    run.steady = steady;
    run.queue_depth = depth;
    if (depth < kNearlyAsDeep * load.commands())
        run.notes.push_back(fmt::format("the queues let only {} of {} commands be under way", depth,
                                        load.commands()));
    if (run.served.empty())
        run.notes.emplace_back("the target has no counter to check the figures against");
    return run;
}

// In a run of its own, since perf would disturb the figures.
void Testbed::add_profiles(const Load &load, Run &run) {
    const auto noting = [&](const std::function<void()> &action) {
        const auto failure = failure_of(action);
        if (failure)
            run.notes.push_back("no profile: " + *failure);
        return !failure;
    };
    std::vector<Host *> recording;
    for (Host *host : at_work_)
        if (noting([&] { call(*host, "start profile", {}); }))
            recording.push_back(host);
    const bool loaded = !recording.empty() && noting([&] {
        prepare_disks(load);
        run_fio(load, Phase::Measurement);
    });
    for (Host *host : recording)
        noting([&] {
            const Figures stacks = call(*host, "end profile", {});
            run.hosts[host->plan().role].profile = loaded ? stacks : Figures();
        });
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
    port_.clear();
    workers_.clear();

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
