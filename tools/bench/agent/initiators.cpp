// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/initiators.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "bench/agent/ports.hpp"
#include "common/initiator.hpp"

namespace strait::bench {
namespace {

// As long as two of iscsid's tries.
constexpr Seconds kLoginPatience{30};

Words without(Words names, const Words &others) {
    std::erase_if(names,
                  [&](const std::string &name) { return std::ranges::count(others, name) > 0; });
    return names;
}

void attach_srp(const Export &shared, std::size_t initiator, Undo &undo) {
    const Destination to{shared.endpoint()};
    const SrpLogin login{find_port_towards(shared.address).port, to, shared.service_guid,
                         shared.setup.channels};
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
    undo.run_later(node.command({"--logout"}));
    node.log_in(shared.setup.sessions, kLoginPatience);
}

void attach_nvme(const Export &shared, std::size_t initiator, Undo &undo) {
    kMachine.load_module("nvme_rdma");
    const unsigned channels = shared.setup.channels;
    for (unsigned session = 0; session < shared.setup.sessions; session++) {
        const std::string options = fmt::format(
            "transport=rdma,traddr={},trsvcid={},nqn={},hostnqn={},hostid={},keep_alive_tmo=0{}",
            shared.address, shared.endpoint().port, shared.subsystem(initiator, session),
            shared.host_nqn(initiator), shared.host_id(initiator),
            channels != 0 ? fmt::format(",nr_io_queues={}", channels) : "");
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

bool has_serial(const std::string &disk, const std::string &serial) {
    const fs::path device = fs::path("/sys/block") / disk / "device";
    try {
        return read_file(device / (disk.starts_with("sd") ? "vpd_pg80" : "serial")).find(serial) !=
               std::string::npos;
    } catch (const SystemError &) {
        return false;
    }
}

} // namespace

// A disk can be seen a moment before it can be opened, and NVMe's single paths never can.
Words disks_of(const Export &shared) {
    Words disks = list_names("/sys/block");
    std::erase_if(disks, [&](const std::string &disk) {
        return !has_serial(disk, shared.token) ||
               !Descriptor(open(("/dev/" + disk).c_str(), O_RDONLY | O_CLOEXEC));
    });
    return disks;
}

Words attach(const Export &shared, std::size_t initiator, Undo &undo, const Watch &watch) {
    const Words others = disks_of(shared);
    const Fabric fabric = find_target(shared.setup.target).fabric;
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
