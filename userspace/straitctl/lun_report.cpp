// SPDX-License-Identifier: GPL-2.0
#include "straitctl/lun_report.hpp"

#include "straitctl/running.hpp"
#include "straitctl/tables.hpp"

namespace strait {
namespace {

Json quotient(std::uint64_t dividend, std::uint64_t divisor, double scale) {
    return divisor == 0
               ? Json()
               : Json(static_cast<double>(dividend) / static_cast<double>(divisor) * scale);
}

void add_rates(Json &entry, const LunCounts &counts, double seconds) {
    const auto rate = [&](std::uint64_t count) { return static_cast<double>(count) / seconds; };
    entry["read_iops"] = rate(counts.read.commands());
    entry["write_iops"] = rate(counts.write.commands());
    entry["read_mib_s"] = rate(counts.read.bytes) / (1U << 20U);
    entry["write_mib_s"] = rate(counts.write.bytes) / (1U << 20U);
}

Words traffic_cells(const Json &use) {
    if (use.contains("read_iops"))
        return {figure(use.at("read_iops"), 0), figure(use.at("write_iops"), 0),
                figure(use.at("read_mib_s"), 1), figure(use.at("write_mib_s"), 1)};
    return {cell(use.at("reads")), cell(use.at("writes")), rounded_size(use.at("read_bytes")),
            rounded_size(use.at("write_bytes"))};
}

} // namespace

Json describe_off_lane(const std::optional<OffLane> &off_lane) {
    if (!off_lane)
        return {};
    return {{"reason", off_lane->reason}, {"why", off_lane->why}, {"remedy", off_lane->remedy}};
}

Json describe_lun_use(const Machine &machine, const Config &running, const Hosts &hosts,
                      const LunUse &use, std::optional<double> seconds) {
    const LunCounts &counts = use.counts;
    const Disk &disk = running.disks.at(use.disk);
    const std::uint64_t transfers = counts.read.commands() + counts.write.commands();
    const auto slowest = counts.latency_percentile(0.99);
    auto off_lane =
        kept_off_lane(machine, disk, state_of(disk, group_of_lun(machine, *use.target, use.lun)));
    if (!off_lane)
        off_lane = mostly_off_lane(machine, counts);

    Json entry{{"session", use.session.id},
               {"acl", use.session.acl},
               {"host", text_or_null(hosts.host_of(use.session.acl, *use.target))},
               {"lun", use.seen_as},
               {"disk", use.disk},
               {"bytes", size_of(machine, disk)},
               {"wwid", text_or_null(disk.wwid())},
               {"reads", counts.read.commands()},
               {"writes", counts.write.commands()},
               {"other_commands", counts.other.commands()},
               {"read_bytes", counts.read.bytes},
               {"write_bytes", counts.write.bytes},
               {"errors", counts.read.errors + counts.write.errors},
               {"other_errors", counts.other.errors},
               {"queue_depth", counts.waiting + counts.running},
               {"latency_us", quotient(counts.read.ns + counts.write.ns, transfers, 1e-3)},
               {"latency_99_us", slowest ? Json(*slowest * 1e6) : Json()},
               // One is counted when it starts, and the other when it ends.
               {"express_percent", quotient(std::min(counts.express, transfers), transfers, 100)},
               {"not_express", counts.refused},
               {"off_lane", describe_off_lane(off_lane)}};
    if (seconds)
        add_rates(entry, counts, *seconds);
    return entry;
}

std::string format_off_lane(const Json &entries) {
    // By what is to be said, since a shut lane or a standby head has every disk off the lane.
    std::map<std::pair<std::string, std::string>, std::set<std::string>> disks;
    for (const Json &entry : entries)
        if (const Json &off_lane = entry.at("off_lane"); !off_lane.is_null())
            disks[{off_lane.at("why"), off_lane.at("remedy")}].insert(
                entry.at("disk").get<std::string>());
    std::string text;
    for (const auto &[words, names] : disks)
        text += fmt::format("Off the lane, since {}: {}\n  to put it on: {}\n", words.first,
                            printable(some_of({names.begin(), names.end()})), words.second);
    return text;
}

std::string format_lun_uses(const Json &uses, std::string_view indent) {
    if (uses.empty())
        return "";
    std::vector<Words> rows{{"DISK", "SIZE", "SESSION", "LUN", "READS", "WRITES", "READ", "WRITTEN",
                             "ERRORS", "QUEUE", "MEAN-us", "99%-UNDER", "EXPRESS%", "WWID",
                             "INITIATOR"}};
    if (uses.front().contains("read_iops"))
        std::ranges::copy(Words{"READS/s", "WRITES/s", "READ-MiB/s", "WRITE-MiB/s"},
                          rows[0].begin() + 4);
    for (const Json &use : uses) {
        Words &row = rows.emplace_back(Words{cell(use.at("disk")), rounded_size(use.at("bytes")),
                                             cell(use.at("session")), cell(use.at("lun"))});
        std::ranges::copy(traffic_cells(use), std::back_inserter(row));
        row.insert(row.end(), {cell(use.at("errors")), cell(use.at("queue_depth")),
                               figure(use.at("latency_us"), 0), figure(use.at("latency_99_us"), 0),
                               figure(use.at("express_percent"), 0), cell(use.at("wwid")),
                               cell(use.at(use.at("host").is_null() ? "acl" : "host"))});
    }
    return format_table(rows, indent);
}

} // namespace strait
