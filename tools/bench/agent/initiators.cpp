// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/initiators.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>

#include "bench/agent/parameters.hpp"
#include "bench/agent/ports.hpp"
#include "common/initiator.hpp"

namespace strait::bench {
namespace {

// As long as two of iscsid's tries.
constexpr Seconds kLoginPatience{30};

// What each initiator keeps under way on a disk by itself, and the most that it is asked for.
constexpr unsigned kSrpCommands = 62;
constexpr unsigned kIserCommands = 32;
constexpr unsigned kNvmeCommands = 127;
constexpr unsigned kMostCommands = 512;
// Of an iSER session's commands, these are not for SCSI.
constexpr unsigned kManagementCommands = 15;

Words without(Words names, const Words &others) {
    std::erase_if(names,
                  [&](const std::string &name) { return std::ranges::count(others, name) > 0; });
    return names;
}

void attach_srp(const Export &shared, std::size_t initiator, Undo &undo) {
    const Destination to{shared.endpoint()};
    SrpLogin login{find_port_towards(shared.address).port, to, shared.service_guid,
                   shared.setup.channels};
    if (shared.commands > kSrpCommands)
        login.queue_size = std::min(shared.commands, kMostCommands);
    for (unsigned session = 0; session < shared.setup.sessions; session++) {
        const std::uint64_t ext =
            parse_unsigned(shared.initiator_ext(initiator, session), 16).value();
        for (const std::string &host : login.add_session(kMachine, ext)) {
            // The target must stay until then, for the disk's last flush.
            undo.await_removal_later(kMachine.classes() / "scsi_host" / host);
            undo.write_later(srp_delete_file(kMachine, host), "1");
        }
    }
}

// With an interface of our own, whose name the target admits.
void attach_iser(const Export &shared, std::size_t initiator, Undo &undo, const Watch &watch) {
    kMachine.load_module("ib_iser");
    const IserInterface interface{fmt::format("{}-{}", shared.folder_name(), initiator),
                                  shared.initiator_iqn(initiator), watch};
    undo.run_later(interface.command({"-o", "delete"}));
    interface.create();

    const IserNode node{kMachine, shared.target_iqn(), shared.endpoint(), interface};
    undo.run_later(node.command({"-o", "delete"}));
    node.create();
    node.update({{"node.startup", "manual"}}, "turn the login at boot off");
    if (const unsigned depth = std::min(shared.commands, kMostCommands - kManagementCommands);
        depth > kIserCommands)
        node.update({{"node.session.queue_depth", std::to_string(depth)},
                     {"node.session.cmds_max",
                      std::to_string(std::max(128U, std::bit_ceil(depth + kManagementCommands)))}},
                    "set the depth");
    undo.run_later(node.command({"--logout"}));
    node.log_in(shared.setup.sessions, kLoginPatience);
}

void attach_nvme(const Export &shared, std::size_t initiator, Undo &undo) {
    kMachine.load_module("nvme_rdma");
    std::string queues;
    if (shared.setup.channels != 0)
        queues += fmt::format(",nr_io_queues={}", shared.setup.channels);
    if (shared.commands > kNvmeCommands)
        queues += fmt::format(",queue_size={}", std::min(shared.commands, kMostCommands) + 1);
    for (unsigned session = 0; session < shared.setup.sessions; session++) {
        const std::string options = fmt::format(
            "transport=rdma,traddr={},trsvcid={},nqn={},hostnqn={},hostid={},keep_alive_tmo=0{}",
            shared.address, shared.endpoint().port, shared.subsystem(initiator, session),
            shared.host_nqn(initiator), shared.host_id(initiator), queues);
        const Descriptor fabrics(open("/dev/nvme-fabrics", O_RDWR | O_CLOEXEC));
        std::array<char, 128> answer{};
        if (!fabrics || write(fabrics.get(), options.data(), options.size()) < 0 ||
            read(fabrics.get(), answer.data(), answer.size() - 1) < 0)
            throw SystemError("connect to " + shared.endpoint().name(), errno);
        undo.write_later(kMachine.classes() / "nvme" /
                             ("nvme" + between(answer.data(), "instance=", ",").value_or("")) /
                             "delete_controller",
                         "1");
    }
}

// Without the page's header, and the spaces that it is padded with.
std::string serial_of(const std::string &disk) try {
    const fs::path device = fs::path("/sys/block") / disk / "device";
    const bool scsi = disk.starts_with("sd");
    std::string serial = read_file(device / (scsi ? "vpd_pg80" : "serial"));
    serial.erase(0, serial.find_first_not_of(' ', scsi ? 4 : 0));
    return serial.substr(0, serial.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
} catch (const SystemError &) {
    return "";
}

// An NVMe controller has one serial number for all of its namespaces, and some targets do too.
Words find_existing(const Export &shared) {
    const Backstore &wanted = shared.backstore;
    Words disks = disks_of(shared);
    if (disks.empty())
        throw Error(
            "no disk has the serial number {}; log in to {} first, and see 'lsblk -o NAME,SERIAL'",
            wanted.serial, wanted.name);
    if (!wanted.device.empty()) {
        const std::string disk = fs::weakly_canonical(wanted.device).filename();
        if (std::ranges::count(disks, disk) == 0)
            throw Error("{} is no whole disk with the serial number {}; {} has that", wanted.device,
                        wanted.serial, join(disks));
        return {disk};
    }
    const auto identity = [](const std::string &disk) {
        return read_value(fs::path("/sys/block") / disk /
                          (disk.starts_with("sd") ? "device/wwid" : "wwid"));
    };
    for (const std::string &disk : disks)
        if (identity(disk) != identity(disks.front()))
            throw Error(
                "{} and {} are different disks with one serial number; choose one with 'device'",
                disks.front(), disk);
    return disks;
}

} // namespace

Words queues_of(const Export &shared) {
    Words disks = list_names("/sys/block");
    std::erase_if(disks,
                  [&](const std::string &disk) { return serial_of(disk) != shared.serial(); });
    return disks;
}

// A disk can be seen a moment before it can be opened, and NVMe's single paths never can.
Words disks_of(const Export &shared) {
    Words disks = queues_of(shared);
    std::erase_if(disks, [](const std::string &disk) {
        return !Descriptor(open(("/dev/" + disk).c_str(), O_RDONLY | O_CLOEXEC));
    });
    return disks;
}

void check_unused(const Words &disks) {
    for (const std::string &disk : disks)
        if (is_busy("/dev/" + disk))
            throw Error("/dev/{} is mounted or in use, and so is not written to", disk);
}

Words attach(const Export &shared, std::size_t initiator, Undo &undo, const Watch &watch) {
    set_parameters(shared.setup.initiator_parameters, undo);
    const Fabric fabric = shared.setup.kind().fabric;
    if (fabric == Fabric::Existing)
        return find_existing(shared);

    const Words others = disks_of(shared);
    if (fabric == Fabric::Nvme) {
        attach_nvme(shared, initiator, undo);
    } else {
        kMachine.load_module("sd_mod");
        if (fabric == Fabric::Srp)
            attach_srp(shared, initiator, undo);
        else
            attach_iser(shared, initiator, undo, watch);
    }

    Words disks;
    const auto all_there = [&] {
        watch();
        disks = without(disks_of(shared), others);
        return disks.size() == shared.setup.sessions;
    };
    if (!wait_until(all_there, Seconds(60)))
        throw Error("{} of {} disks have appeared", disks.size(), shared.setup.sessions);
    return disks;
}

} // namespace strait::bench
