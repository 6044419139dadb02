// SPDX-License-Identifier: GPL-2.0
#include "straitctl/lane.hpp"

namespace strait {
namespace {

OffLane explain_refusal(const Machine &machine, const std::string &reason) {
    constexpr const char *kHostsFault = "look for errors in the host's log";
    static const std::map<std::string, std::pair<const char *, const char *>> reasons{
        {"cdb_flags",
         {"the host sets protection bits, DPO or a group number, or FUA where the disk has no "
          "cache",
          "turn that off on the host; Linux sends group numbers for write hints"}},
        {"task_attribute",
         {"the host's commands are not SIMPLE ones", "turn ordered tags off on the host"}},
        {"unmapped", {"the LUN was being removed or mapped", "nothing; it passes"}},
        {"read_only",
         {"the host writes, and may only read",
          "mount it read-only there, or run 'straitctl allow'"}},
        {"backstore",
         {"the lane has no way into this kind of disk",
          "export it as a block device that is not zoned, as a file or as a ramdisk"}},
        {"protection",
         {"the disk or the session has T10-PI",
          "set pi_prot_type = 0 for the disk, and fabric_prot_type = 0 for the target"}},
        {"length", {"the host's buffers do not fit its commands", kHostsFault}},
        {"range",
         {"the host asks for blocks beyond the end", "run 'straitctl rescan' on the host"}},
        {"limits",
         {"commands are not aligned to the device's own blocks, or are longer than fileio takes",
          "make block_size that of the device, and keep the host's max_sectors_kb to 8192"}},
        {"ordering",
         {"ORDERED commands hold the others back", "turn ordered tags off on the host"}},
        {"unit_attention", {"the host is being told of a change", "nothing; it passes"}},
        {"alua",
         {"this path's ALUA state is not active",
          "use the active head, or run 'straitctl alua active'"}},
        {"reservation",
         {"a reservation may forbid this host's commands",
          "register the host's key, or release the reservation"}}};
    if (reason == "lane_shut")
        return {reason, "the express lane is shut", how_to_open_lane(machine)};
    const auto known = reasons.find(reason);
    if (known == reasons.end())
        return {reason, "the kernel counts them as " + reason,
                "see the package's ABI/sysfs-kernel-strait"};
    return {reason, known->second.first, known->second.second};
}

} // namespace

std::string how_to_open_lane(const Machine &machine) {
    constexpr const char *kSwitch = "set express = true under [tuning]";
    const std::string lane = read_value(machine.strait() / "express_lane").value_or("");
    if (lane == "shut: unsupported kernel")
        return "update the kernel, or Strait";
    if (lane == "shut: untested kernel")
        return std::string(
                   "install a Strait that knows this kernel; or run its tests on it, and ") +
               kSwitch;
    return kSwitch;
}

std::optional<OffLane> kept_off_lane(const Machine &machine, const Disk &running,
                                     const std::string &state) {
    if (read_value(machine.strait() / "express_lane").value_or("").starts_with("shut"))
        return explain_refusal(machine, "lane_shut");
    if (running.type >= DiskType::Pscsi)
        return explain_refusal(machine, "backstore");
    if (read_number(running.folder / "attrib/pi_prot_type") != 0)
        return explain_refusal(machine, "protection");
    if (!state.empty() && state != kActive)
        return explain_refusal(machine, "alua");
    return std::nullopt;
}

std::optional<OffLane> mostly_off_lane(const Machine &machine, const LunCounts &counts) {
    std::string commonest;
    std::uint64_t most = 0;
    std::uint64_t all = 0;
    for (const auto &[reason, count] : counts.refused) {
        // The first is for other commands, and the second for a channel's first.
        if (reason == "opcode" || reason == "disk_unknown")
            continue;
        all += count;
        if (count > most)
            std::tie(commonest, most) = std::tie(reason, count);
    }
    // A shut lane refuses the other commands too.
    if (counts.read.commands() + counts.write.commands() == 0 || all * 9 <= counts.express)
        return std::nullopt;
    return explain_refusal(machine, commonest);
}

} // namespace strait
