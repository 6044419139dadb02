// SPDX-License-Identifier: GPL-2.0
#include "bench/served.hpp"

#include <algorithm>
#include <cmath>

namespace strait::bench {
namespace {

constexpr double kTolerance = 0.02;
constexpr double kProbeCommands = 64;
constexpr double kProbeBytes = 2 << 20;
// LIO counts whole MiB, of reads and of writes.
constexpr double kRounding = 2 << 20;
// No initiator splits an I/O of this size.
constexpr std::uint64_t kNeverSplit = 32768;

// LIO's counters have 32 bits in some kernels, and so have tgt's and some ports'.
double unwrapped(double count, double wanted) {
    constexpr double kWrap = 0x1p32;
    return count + kWrap * std::max(0.0, std::round((wanted - count) / kWrap));
}

} // namespace

void check_served(const Run &run, const Load &load, std::size_t disks) {
    const auto check = [&](const char *unit, double wanted, double below, double above,
                           const char *if_fewer) {
        if (!run.served.contains(unit))
            return;
        const double count = unwrapped(run.served.at(unit), wanted);
        const bool fewer = count < wanted * (1 - kTolerance) - below;
        if (fewer || count > wanted * (1 + kTolerance) + above)
            throw Error("fio tells of {:.0f} I/Os of {}, and the target has counted {:.0f} {}: {}",
                        run.ios, format_size(load.block_size), run.served.at(unit), unit,
                        fewer ? if_fewer
                              : "something else uses the disk, or fio has left jobs out");
    };
    const auto probed = static_cast<double>(disks);
    const double unlimited = std::numeric_limits<double>::infinity();
    check("commands", run.ios, 0,
          load.block_size <= kNeverSplit ? probed * kProbeCommands : unlimited,
          "they were merged or cached on the way");
    check("bytes", run.ios * static_cast<double>(load.block_size), kRounding,
          kRounding + probed * kProbeBytes, "they were cached on the way");
    check("packets", run.ios, 0, unlimited, "they have not come over RDMA");
}

} // namespace strait::bench
