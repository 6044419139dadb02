// SPDX-License-Identifier: GPL-2.0
// metrics. Documentation/monitoring.md lists them.
#include <unistd.h>

#include "common/rdma.hpp"
#include "straitctl/edit.hpp"
#include "straitctl/exposition.hpp"
#include "straitctl/lun_counts.hpp"
#include "straitctl/output.hpp"
#include "straitctl/paths.hpp"
#include "straitctl/stuck.hpp"

namespace strait {
namespace {

class Collector {
  public:
    explicit Collector(const Context &context)
        : machine_(&context.machine), running_(read_running(context.machine).config),
          hosts_(known_hosts(context)) {}

    Exposition collect() {
        add_target();
        add_disks();
        add_sessions();
        add_luns();
        add_adapters();
        add_pollers();
        return std::move(all_);
    }

  private:
    using Family = Exposition::Family;

    void add_target() {
        const bool loaded = machine_->has_module("strait");
        all_.gauge("loaded", "Whether the strait module is loaded.").add({}, loaded ? 1 : 0);
        Family &active = all_.gauge("port_active", "Whether an RDMA port is active.");
        for (const Port &port : list_ports(machine_->adapters()))
            active.add(Labels().with("port", port.name()), port.state == "active" ? 1 : 0);
        if (!loaded)
            return;
        all_.gauge("express_lane_open", "Whether commands may take the express lane.")
            .add({},
                 read_value(machine_->strait() / "express_lane").value_or("").starts_with("open")
                     ? 1
                     : 0);
        all_.counter("refused_logins", "SRP and iSER logins that were refused.")
            .add({}, read_number(machine_->strait() / "refused_logins"));
    }

    void add_disks() {
        Family &info = all_.gauge("disk_info", "What a disk is.");
        Family &size = all_.gauge("disk_size_bytes", "The size of a disk.");
        for (const auto &[name, disk] : running_.disks) {
            const Labels labels = Labels().with("disk", name);
            info.add(labels.with("type", name_of(disk.type))
                         .with("path", disk.path)
                         .with("wwid", disk.wwid()),
                     1);
            size.add(labels, size_of(*machine_, disk));
        }
        Family &serving = all_.gauge(
            "alua_serving", "Whether an ALUA group that has LUNs is in a state that serves I/O.");
        for (const PathGroup &group : read_path_groups(*machine_, running_))
            if (!group.luns.empty())
                serving.add(Labels()
                                .with("disk", group.disk)
                                .with("group", group.name)
                                .with("wwid", running_.disks.at(group.disk).wwid()),
                            serves_io(group.state) ? 1 : 0);
    }

    // A session has counters of its own, which a reconnect starts anew.
    const Labels &labels_of(const Session &session) {
        const auto [known, fresh] = sessions_.try_emplace(session.id);
        if (const Target *target = fresh ? target_of(running_, session) : nullptr; fresh)
            known->second =
                Labels()
                    .with("session", std::to_string(session.id))
                    .with("initiator", session.acl)
                    .with("host", target != nullptr ? hosts_.host_of(session.acl, *target) : "");
        return known->second;
    }

    void add_sessions() {
        Family &count = all_.gauge("sessions", "Sessions that are logged in.");
        Family &channels = all_.gauge("session_channels", "The queue pairs of a session.");
        Family &buffer_waits =
            all_.counter("session_buffer_waits", "Times that a session has waited for the pool.");
        Family &limit_waits =
            all_.counter("session_limit_waits", "Commands that a limit has put off.");
        Family &stuck = all_.gauge("lun_stuck_seconds",
                                   "The age of a LUN's oldest command, from stuck_seconds on.");
        std::map<Protocol, std::uint64_t> counts{{Protocol::Srp, 0}, {Protocol::Iser, 0}};
        for (const Session &session : read_sessions(*machine_)) {
            const Labels &labels = labels_of(session);
            counts[session.protocol]++;
            channels.add(
                labels.with("protocol", name_of(session.protocol)).with("target", session.target),
                session.channels.size());
            buffer_waits.add(labels, read_number(session.folder / "stats/buffer_waits"));
            limit_waits.add(labels, read_number(session.folder / "stats/limit_waits"));
            for (const StuckLun &lun : read_stuck_luns(*machine_, running_, session))
                stuck.add(labels.with("lun", std::to_string(lun.lun)).with("disk", lun.disk),
                          lun.seconds);
        }
        for (const auto &[protocol, number] : counts)
            count.add(Labels().with("protocol", name_of(protocol)), number);
    }

    static void add_latencies(Family &family, const Labels &labels, const OperationCounts &counts) {
        std::uint64_t below = 0;
        for (std::size_t at = 0; at < kLatencyBuckets; at++) {
            below += counts.latencies.at(at);
            family.add(labels.with("le", at + 1 < kLatencyBuckets
                                             ? fmt::format("{}", latency_bound(at))
                                             : "+Inf"),
                       below, "_bucket");
        }
        family.add_seconds(labels, static_cast<double>(counts.ns) / 1e9, "_sum");
        family.add(labels, below, "_count");
    }

    void add_luns() {
        Family &commands = all_.counter("lun_commands", "Commands that have ended.");
        Family &bytes = all_.counter("lun_bytes", "The data of commands that went well.");
        Family &errors = all_.counter(
            "lun_errors", "Commands that failed or were aborted, but for unit attentions.");
        Family &depth = all_.gauge("lun_queue_depth", "Commands that wait or run just now.");
        Family &express =
            all_.counter("lun_express_commands", "Commands that took the express lane.");
        Family &refused = all_.counter("lun_lane_refusals",
                                       "Commands that went through LIO, by the first reason.");
        Family &latency = all_.histogram("lun_latency_seconds",
                                         "From a command's arrival until its reply is queued.");
        for (const LunUse &use : read_lun_uses(*machine_, running_)) {
            const LunCounts &counts = use.counts;
            const Labels labels = labels_of(use.session)
                                      .with("lun", std::to_string(use.seen_as))
                                      .with("disk", use.disk);
            for (const auto &[name, of] : {std::pair{"read", &counts.read},
                                           {"write", &counts.write},
                                           {"other", &counts.other}}) {
                const Labels operation = labels.with("operation", name);
                commands.add(operation, of->commands());
                bytes.add(operation, of->bytes);
                errors.add(operation, of->errors);
                if (of != &counts.other)
                    add_latencies(latency, operation, *of);
            }
            depth.add(labels, counts.waiting + counts.running);
            express.add(labels, counts.express);
            for (const auto &[reason, count] : counts.refused)
                refused.add(labels.with("reason", reason), count);
        }
    }

    void add_adapters() {
        const std::array pool{
            std::pair{"pool_bytes",
                      &all_.gauge("pool_bytes", "The size of an adapter's buffer pool.")},
            std::pair{"pool_limit_bytes",
                      &all_.gauge("pool_limit_bytes", "What the pool may grow to.")}};
        const std::array queues{
            std::pair{"channels",
                      &all_.gauge("poller_channels", "The channels of a completion queue.")},
            std::pair{"notifications",
                      &all_.counter("poller_notifications", "Interrupts of a completion queue.")},
            std::pair{"polls",
                      &all_.counter("poller_polls", "Times that a completion queue was polled.")},
            std::pair{"completions", &all_.counter("poller_completions",
                                                   "What was found in a completion queue.")}};
        for (const std::string &adapter : list_names(machine_->strait() / "adapters")) {
            const fs::path folder = machine_->strait() / "adapters" / adapter;
            const Labels labels = Labels().with("adapter", adapter);
            for (const auto &[file, family] : pool)
                family->add(labels, read_number(folder / file));
            for (const std::string &cq : list_names(folder, "cq")) {
                const Labels queue = labels.with("queue", cq)
                                         .with("cpu", read_value(folder / cq / "cpu").value_or(""));
                for (const auto &[file, family] : queues)
                    family->add(queue, read_number(folder / cq / file));
            }
        }
    }

    // "90 (strait/1) I 2 ...". A process can take such a name, but not kthreadd for its parent.
    void add_pollers() {
        constexpr std::size_t kParent = 3;
        constexpr std::size_t kSystemTime = 14;
        Family &busy = all_.counter("poller_cpu_seconds", "The CPU time of a poller's thread.");
        for (const std::string &pid : list_names(machine_->root / "proc")) {
            const Words fields =
                split(read_value(machine_->root / "proc" / pid / "stat").value_or(""), ' ');
            if (parse_unsigned(pid) && fields.size() > kSystemTime &&
                fields[1].starts_with("(strait/") && fields[1].ends_with(')') &&
                fields[kParent] == "2")
                busy.add_seconds(
                    Labels().with("cpu", *between(fields[1], "/", ")")),
                    static_cast<double>(parse_unsigned(fields[kSystemTime]).value_or(0)) /
                        static_cast<double>(sysconf(_SC_CLK_TCK)));
        }
    }

    const Machine *machine_;
    Config running_;
    Hosts hosts_;
    std::map<std::uint64_t, Labels> sessions_;
    Exposition all_;
};

} // namespace

int run_metrics(const Context &context, const std::string &output) {
    const Exposition metrics = Collector(context).collect();
    if (!output.empty())
        StagedFile(output, metrics.text(), kReadable).commit();
    else if (context.json)
        print_json({{"samples", metrics.json()}});
    else
        print_text(metrics.text());
    return 0;
}

} // namespace strait
