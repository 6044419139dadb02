// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/counters.hpp"

#include <iterator>
#include <sstream>

#include "bench/agent/queues.hpp"
#include "common/rdma.hpp"

namespace strait::bench {
namespace {

std::vector<double> numbers_in(const std::string &line) {
    std::istringstream stream(line);
    return {std::istream_iterator<double>(stream), {}};
}

Figures count_in_lio(const std::string &serial) {
    const fs::path core = kMachine.lio() / "core";
    for (const std::string &hba : list_names(core)) {
        for (const std::string &name : list_names(core / hba)) {
            const fs::path store = core / hba / name;
            if (between(read_value(store / "wwn/vpd_unit_serial").value_or(""), ": ", "\n") !=
                serial)
                continue;
            const auto counter = [&](const char *file) {
                return static_cast<double>(read_number(store / "statistics/scsi_lu" / file));
            };
            return {{"commands", counter("num_cmds")},
                    {"bytes", (counter("read_mbytes") + counter("write_mbytes")) * kMiB}};
        }
    }
    return {};
}

// A line for each LUN and session, whose bytes and commands are read, read and done, and written.
Figures count_in_tgt(const Export &shared, const Watch &watch) {
    Figures totals{{"commands", 0}, {"bytes", 0}};
    for (const std::string &line :
         split(output_of({"tgtadm", "-C", shared.tgt_control(), "--lld", "iser", "--tid", "1",
                          "--mode", "target", "--op", "stat"},
                         watch),
               '\n')) {
        if (const std::vector<double> fields = numbers_in(line); fields.size() > 8) {
            totals["bytes"] += fields[3] + fields[7];
            totals["commands"] += fields[4] + fields[8];
        }
    }
    return totals;
}

// Requests, merges and sectors, of reads and then of writes.
Figures count_in_disk(const fs::path &device) {
    const std::string disk = disk_name(device);
    const fs::path folder = fs::path("/sys/block") / disk;
    if (disk.empty() || read_number(folder / "queue/iostats") == 0)
        return {};
    const fs::path partition = folder / fs::canonical(device).filename();
    const std::vector<double> fields =
        numbers_in(read_value((present(partition) ? partition : folder) / "stat").value_or(""));
    if (fields.size() < 7)
        return {};
    return {{"commands", fields[0] + fields[1] + fields[4] + fields[5]},
            {"bytes", (fields[2] + fields[6]) * 512}};
}

// A port that cannot count shows 0, and InfiniBand's short counters stop at their highest value.
Figures count_packets() {
    Figures totals;
    for (const Port &port : list_ports(kMachine.adapters()))
        for (const char *file : {"counters/port_rcv_packets", "hw_counters/rcvd_pkts"})
            if (const std::uint64_t count = read_number(port.folder / file);
                count != 0 && count != UINT32_MAX)
                totals["packets"] += static_cast<double>(count);
    return totals;
}

} // namespace

Figures count_served(const Export &shared, const Storage &storage, const Watch &watch) {
    const TargetKind &kind = shared.setup.kind();
    Figures totals = kind.is_daemon() ? count_in_tgt(shared, watch) : count_in_lio(shared.serial());
    if (totals.empty())
        totals = count_in_disk(storage.path);
    return totals.empty() && kind.fabric != Fabric::Local ? count_packets() : totals;
}

} // namespace strait::bench
