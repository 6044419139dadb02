// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/queues.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>

namespace strait::bench {

std::string disk_name(const fs::path &device) {
    struct stat status{};
    if (stat(device.c_str(), &status) != 0 || !S_ISBLK(status.st_mode))
        return "";
    const fs::path folder = fs::canonical(
        fmt::format("/sys/dev/block/{}:{}", major(status.st_rdev), minor(status.st_rdev)));
    return (present(folder / "partition") ? folder.parent_path() : folder).filename();
}

void stop_merging(const Words &disks, Undo &undo) {
    for (const std::string &disk : disks) {
        const fs::path queue = fs::path("/sys/block") / disk / "queue";
        if (!present(queue / "../mq"))
            continue;
        const auto scheduler = between(read_value(queue / "scheduler").value_or(""), "[", "]");
        if (scheduler && *scheduler != "none") {
            // A change of scheduler resets it.
            undo.write_later(queue / "nr_requests", read_value(queue / "nr_requests").value_or(""));
            undo.write_later(queue / "scheduler", *scheduler);
            write_value(queue / "scheduler", "none");
        }
        undo.set(queue / "nomerges", "2");
    }
}

// A job has the hardware queue of its CPU, and SCSI has one more limit for the whole disk.
unsigned queue_depth(const Words &disks, unsigned jobs) {
    std::vector<std::uint64_t> limits;
    for (const std::string &disk : disks) {
        const fs::path folder = fs::path("/sys/block") / disk;
        limits.push_back(read_number(folder / "queue/nr_requests") *
                         std::min<std::size_t>(jobs, list_names(folder / "mq").size()));
        limits.push_back(read_number(folder / "device/queue_depth"));
    }
    std::erase(limits, 0);
    return limits.empty() ? 0 : static_cast<unsigned>(std::ranges::min(limits));
}

} // namespace strait::bench
