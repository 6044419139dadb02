// SPDX-License-Identifier: GPL-2.0
#include "straitctl/initiator_disks.hpp"

#include <fcntl.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>

#include <array>

#include "common/output.hpp"
#include "common/waiting.hpp"
#include "straitctl/holders.hpp"
#include "straitctl/medium.hpp"

namespace strait {
namespace {

// Those of its LUNs that are disks.
std::vector<fs::path> luns_of(const Machine &machine, const Connection &connection) {
    std::vector<fs::path> luns;
    for (const std::string &name :
         list_names(machine.classes() / "scsi_device", connection.host.substr(4) + ":"))
        if (const fs::path device = machine.classes() / "scsi_device" / name / "device";
            read_value(device / "type") == "0")
            luns.push_back(device);
    return luns;
}

std::optional<fs::path> node_of(const fs::path &lun) {
    for (const std::string &name : list_names(lun / "block"))
        if (device_number("/dev/" + name))
            return "/dev/" + name;
    return std::nullopt;
}

Descriptor open_disk(const fs::path &node) {
    return Descriptor(open(node.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

bool is_offline(const fs::path &lun) {
    return read_value(lun / "state") == "offline";
}

// The node comes a moment before it can be opened.
bool is_ready(const fs::path &lun) {
    const auto node = node_of(lun);
    return node && (is_offline(lun) || open_disk(*node) || errno != ENXIO);
}

fs::path await_node(const fs::path &lun, unsigned seconds) {
    await([&] { return is_ready(lun); }, seconds,
          fmt::format("the disk of {} has not appeared", lun.parent_path().filename().string()));
    return *node_of(lun);
}

std::uint64_t number_of(const fs::path &lun) {
    const std::string address = lun.parent_path().filename();
    return parse_unsigned(address.substr(address.rfind(':') + 1)).value_or(0);
}

InitiatorDisk disk_of(const fs::path &lun, const fs::path &node) {
    return {node, number_of(lun), read_number(lun / "block" / node.filename() / "size") * 512,
            read_value(lun / "wwid").value_or(""), lun};
}

struct Answer {
    bool good = false;
    unsigned sense_key = 0;
    unsigned asc = 0;
    std::string data;
};

template <std::size_t N>
Answer ask_disk(const fs::path &node, std::array<unsigned char, N> cdb, unsigned length,
                unsigned seconds) {
    constexpr unsigned char kCheckCondition = 2;
    std::array<unsigned char, 32> sense{};
    std::string data(length, '\0');
    sg_io_hdr_t request{};
    request.interface_id = 'S';
    request.dxfer_direction = SG_DXFER_FROM_DEV;
    request.cmd_len = N;
    request.cmdp = cdb.data();
    request.dxfer_len = length;
    request.dxferp = data.data();
    request.mx_sb_len = sense.size();
    request.sbp = sense.data();
    // A timeout makes the kernel reset the session, so it is never shorter than the disk's own.
    request.timeout = std::max(seconds, 30U) * 1000;

    const Descriptor device = open_disk(node);
    if (!device || ioctl(device.get(), SG_IO, &request) != 0)
        throw SystemError("send a command to " + node.string(), errno);
    if (request.host_status != 0 || (request.status != 0 && request.status != kCheckCondition))
        throw Error("{} does not answer; the kernel's log may say why", node.string());
    const bool descriptors = (sense[0] & 0x7eU) == 0x72;
    return {request.status == 0, sense.at(descriptors ? 1 : 2) & 0xfU,
            sense.at(descriptors ? 2 : 12), data};
}

// The Device Identification page as the target gives it now; nothing if it has no such LUN.
std::optional<std::string> ask_identity(const fs::path &node, unsigned seconds) {
    constexpr unsigned kLength = 0x400;
    constexpr unsigned kNotSupported = 0x25;
    const Answer answer = ask_disk<6>(node, {0x12, 1, 0x83, kLength >> 8U, 0, 0}, kLength, seconds);
    if (!answer.good && answer.asc != kNotSupported)
        throw Error(
            "{} does not say what it is (sense key {:#x}, code {:#x}); its path may be offline",
            node.string(), answer.sense_key, answer.asc);
    // In place of a missing LUN 0, a target answers that there is no device.
    return answer.good && answer.data[0] == 0 ? std::optional(answer.data) : std::nullopt;
}

// The kernel reads a disk's identity once, and goes on using its device whatever the LUN becomes.
// Returns false if the LUN is gone.
bool check_identity(const Machine &machine, const fs::path &lun, unsigned seconds) {
    const fs::path node = await_node(lun, seconds);
    const bool offline = is_offline(lun);
    if (!offline) {
        if (!present(lun / "vpd_pg83"))
            return true;
        const auto page = ask_identity(node, seconds);
        if (!page)
            remark(fmt::format("the target no longer has LUN {}, which was {}", number_of(lun),
                               node.string()));
        if (!page || unit_designator(*page) == unit_designator(read_file(lun / "vpd_pg83")))
            return page.has_value();
    }

    if (!is_busy(node)) {
        write_value(lun / "delete", "1");
        return true;
    }
    write_value(lun / "state", "offline\n");
    throw Error("{} is offline{}. It is in use: {}. Release it, and connect or rescan again",
                node.string(),
                offline ? ""
                        : fmt::format(" now, since LUN {} has become another disk, which it would "
                                      "write into",
                                      number_of(lun)),
                describe_holder(machine, node));
}

} // namespace

void await(const std::function<bool()> &condition, unsigned seconds, const std::string &failure) {
    if (!wait_until(condition, Seconds(seconds)))
        throw Error("{} after {} s", failure, seconds);
}

// NAA if there is one, since LIO's other designator changes with the model's name.
std::string unit_designator(std::string_view page) {
    constexpr std::size_t kHeader = 4;
    constexpr unsigned kNaa = 3;
    const auto byte = [&](std::size_t at) -> unsigned {
        return static_cast<std::uint8_t>(page[at]);
    };
    if (page.size() < kHeader)
        return "";
    page = page.substr(kHeader, byte(2) << 8U | byte(3));
    std::string first;
    for (; page.size() >= kHeader && page.size() >= kHeader + byte(3);
         page.remove_prefix(kHeader + byte(3))) {
        const bool of_unit = (byte(1) & 0x30U) == 0;
        if (of_unit && (byte(1) & 0xfU) == kNaa)
            return std::string(page.substr(kHeader, byte(3)));
        if (of_unit && first.empty())
            first = page.substr(kHeader, byte(3));
    }
    return first;
}

std::vector<InitiatorDisk> list_disks(const Machine &machine, const Connection &connection) {
    std::vector<InitiatorDisk> disks;
    for (const fs::path &lun : luns_of(machine, connection))
        if (const auto node = node_of(lun))
            disks.push_back(disk_of(lun, *node));
    return disks;
}

bool tells_its_size(const InitiatorDisk &disk, unsigned seconds) {
    constexpr unsigned kUnitAttention = 6;
    Answer answer;
    for (int attempts = 0; attempts < 8 && (attempts == 0 || answer.sense_key == kUnitAttention);
         attempts++)
        answer = ask_disk<10>(disk.node, {0x25}, 8, seconds);
    return answer.good;
}

std::vector<InitiatorDisk> await_disks(const Machine &machine, const Connection &connection,
                                       unsigned seconds,
                                       std::map<std::uint64_t, std::string> &failures) {
    // Each one is looked at, since any may have become another disk.
    std::set<fs::path> gone;
    for (const fs::path &lun : luns_of(machine, connection)) {
        try {
            if (!check_identity(machine, lun, seconds))
                gone.insert(lun);
        } catch (const Error &error) {
            failures[number_of(lun)] = error.what();
            gone.insert(lun);
        }
    }

    // This returns when the scan has ended, so all LUNs are known then.
    write_value(machine.classes() / "scsi_host" / connection.host / "scan", "- - -");
    std::vector<InitiatorDisk> disks;
    for (const fs::path &lun : luns_of(machine, connection))
        if (!gone.contains(lun))
            disks.push_back(disk_of(lun, await_node(lun, seconds)));
    return disks;
}

std::optional<fs::path> disk_in_use(const Machine &machine, const Connection &connection) {
    for (const fs::path &lun : luns_of(machine, connection))
        if (auto node = node_of(lun); node && is_busy(*node))
            return node;
    return std::nullopt;
}

} // namespace strait
