// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/targets.hpp"

#include <unistd.h>

#include <algorithm>

#include "bench/agent/parameters.hpp"
#include "bench/agent/ports.hpp"
#include "common/process.hpp"

namespace strait::bench {
namespace {

// A preset stands for several parameters, which may have been set one by one.
void tune_strait(const Setup &setup, Undo &undo) {
    if (!list_names(kMachine.strait() / "sessions").empty())
        throw Error("Strait has sessions, which a benchmark would disturb");
    const fs::path parameters = kMachine.modules() / "strait/parameters";
    if (read_value(parameters / "preset") != setup.preset) {
        for (const auto &[name, value] : parameters_of("strait"))
            if (name != "preset" && is_writable_parameter(parameters / name))
                undo.write_later(parameters / name, value);
        write_value(parameters / "preset", setup.preset);
    }
    undo.set(parameters / "express", setup.express ? "Y" : "N");
}

// LIO asks for all of its backends once, with its first disk. They can go only if it does too.
void load_lio(Undo &undo) {
    if (kMachine.has_module("target_core_mod"))
        return;
    undo.load_module("target_core_mod");
    for (const char *backend :
         {"target_core_iblock", "target_core_file", "target_core_pscsi", "target_core_user"})
        if (kMachine.is_installed(backend))
            undo.load_module(backend);
}

struct Backend {
    std::string hba, control;
};

Backend load_backend(const Backstore &store, const Storage &storage) {
    if (storage.path.empty())
        return {"rd_mcp_0",
                fmt::format("rd_pages={}", store.size / static_cast<unsigned>(getpagesize()))};
    if (storage.file) {
        kMachine.load_module("target_core_file");
        return {"fileio_0", fmt::format("fd_dev_name={},fd_dev_size={},fd_buffered_io=1",
                                        storage.path, store.size)};
    }
    kMachine.load_module("target_core_iblock");
    return {"iblock_0", fmt::format("udev_path={},readonly={:d}", storage.path, !store.writable)};
}

fs::path make_backstore(const Export &shared, const Storage &storage, Undo &undo) {
    const Backend backend = load_backend(shared.backstore, storage);
    const fs::path folder = kMachine.lio() / "core" / backend.hba / shared.folder_name();
    undo.make_folders(folder);
    write_value(folder / "control", backend.control);
    write_value(folder / "enable", "1");
    write_value(folder / "wwn/vpd_unit_serial", shared.token);
    return folder;
}

void map_backstore(const Export &shared, const fs::path &store, const fs::path &tpg,
                   const Words &initiators, Undo &undo) {
    undo.make_folders(tpg / "lun/lun_0");
    undo.make_link(store, tpg / "lun/lun_0/disk");
    for (const std::string &name : initiators) {
        const fs::path mapping = tpg / "acls" / name / "lun_0";
        undo.make_folders(mapping);
        undo.make_link(tpg / "lun/lun_0", mapping / "lun");
        if (!shared.backstore.writable)
            write_value(mapping / "write_protect", "1");
    }
}

std::string serve_srp(const Export &shared, const std::string &module, const fs::path &store,
                      Undo &undo) {
    const fs::path fabric = kMachine.lio() / "srpt";
    undo.make_folders(fabric);
    for (const std::string &name : list_names(fabric))
        if (parse_wide_id(name))
            throw Error("there is an SRP target already, {}, and a port can have only one", name);

    Words initiators;
    for (std::size_t i = 0; i < shared.initiator_guids.size(); i++)
        for (unsigned session = 0; session < shared.setup.sessions; session++)
            initiators.push_back("0x" + shared.initiator_ext(i, session) +
                                 shared.initiator_guids[i]);
    const fs::path tpg = fabric / find_port(shared.address).port.gid.name() / "tpgt_1";
    map_backstore(shared, store, tpg, initiators, undo);
    undo.set(fabric / "discovery_auth/rdma_cm_port", std::to_string(shared.endpoint().port));
    undo.set(tpg / "enable", "1");

    const auto guid = parse_wide_id(
        read_value(kMachine.modules() / module / "parameters/srpt_service_guid").value_or(""));
    if (!guid)
        throw Error("{} has no service GUID", module);
    return fmt::format("{:016x}", guid->low);
}

void serve_iser(const Export &shared, const fs::path &store, Undo &undo) {
    Words initiators;
    for (std::size_t i = 0; i < shared.initiator_guids.size(); i++)
        initiators.push_back(shared.initiator_iqn(i));
    const fs::path tpg = kMachine.lio() / "iscsi" / shared.target_iqn() / "tpgt_1";
    map_backstore(shared, store, tpg, initiators, undo);

    for (const std::string &name : initiators)
        write_value(tpg / "acls" / name / "cmdsn_depth", std::to_string(shared.window()));

    const fs::path portal = tpg / "np" / shared.endpoint().name();
    undo.make_folders(portal);
    write_value(portal / "iser", "1");
    write_value(tpg / "attrib/authentication", "0");
    undo.set(tpg / "enable", "1");
}

fs::path make_subsystem(const Export &shared, const Storage &storage, std::size_t initiator,
                        unsigned session, Undo &undo) {
    const fs::path nvmet = kMachine.configfs() / "nvmet";
    const fs::path host = nvmet / "hosts" / shared.host_nqn(initiator);
    const fs::path subsystem = nvmet / "subsystems" / shared.subsystem(initiator, session);
    const fs::path disk = subsystem / "namespaces/1";
    undo.make_folders(host);
    undo.make_folders(disk);
    undo.make_link(host, subsystem / "allowed_hosts" / host.filename());
    write_value(subsystem / "attr_serial", shared.token);
    write_value(disk / "device_path", storage.path);
    write_value(disk / "buffered_io", storage.file ? "1" : "0");
    write_value(disk / "enable", "1");
    return subsystem;
}

void serve_nvme(const Export &shared, const Storage &storage, Undo &undo) {
    std::vector<fs::path> subsystems;
    for (std::size_t i = 0; i < shared.initiator_guids.size(); i++)
        for (unsigned session = 0; session < shared.setup.sessions; session++)
            subsystems.push_back(make_subsystem(shared, storage, i, session, undo));

    const Endpoint endpoint = shared.endpoint();
    const fs::path port = kMachine.configfs() / "nvmet/ports" / std::to_string(endpoint.port);
    if (present(port))
        throw Error("{} is there already; choose another first_port", port.string());
    undo.make_folders(port);
    write_value(port / "addr_trtype", "rdma");
    write_value(port / "addr_adrfam", endpoint.is_ipv6() ? "ipv6" : "ipv4");
    write_value(port / "addr_traddr", endpoint.address);
    write_value(port / "addr_trsvcid", std::to_string(endpoint.port));
    for (const fs::path &subsystem : subsystems)
        undo.make_link(subsystem, port / "subsystems" / subsystem.filename());
}

// A daemon of our own, whose plain iSCSI side stays on the loopback address.
void serve_tgt(const Export &shared, const Storage &storage, Undo &undo, const Watch &watch) {
    const std::string control = shared.tgt_control();
    undo.start({"tgtd", "--foreground", "--control-port", control, "--iser", "pool_sz_mb=256",
                "--iscsi", fmt::format("portal=127.0.0.1:{}", shared.first_port + kSparePort)})
        .await_ready([&] {
            return run_program({"tgtadm", "-C", control, "--mode", "system", "--op", "show"})
                       .status == 0;
        });

    const auto tgtadm = [&](const char *mode, const char *operation, Words words) {
        words.insert(words.begin(), {"tgtadm", "-C", control, "--lld", "iser", "--tid", "1",
                                     "--mode", mode, "--op", operation});
        output_of(words, watch);
    };
    tgtadm("target", "new", {"--targetname", shared.target_iqn()});
    tgtadm(
        "logicalunit", "new",
        {"--lun", "1", "--backing-store", storage.path, "--bstype", storage.file ? "rdwr" : "aio"});
    tgtadm("logicalunit", "update",
           {"--lun", "1", "--params",
            fmt::format("scsi_sn={},readonly={:d}", shared.token, !shared.backstore.writable)});
    // Over iSER, an initiator has to pass both lists.
    tgtadm("target", "bind", {"--initiator-address", "ALL"});
    for (std::size_t i = 0; i < shared.initiator_guids.size(); i++)
        tgtadm("target", "bind", {"--initiator-name", shared.initiator_iqn(i)});
}

} // namespace

void load_driver(const Setup &setup, Undo &undo) {
    const TargetKind &kind = setup.kind();
    if (kind.uses_lio()) {
        load_lio(undo);
        const Words drivers = kind.fabric == Fabric::Srp ? Words{"ib_srpt", "strait_srp"}
                                                         : Words{"ib_isert", "strait_iser"};
        undo.unload_module(drivers[drivers[0] == kind.module ? 1 : 0]);
    }
    set_parameters(setup.parameters, undo);
    if (kind.is_strait()) {
        undo.load_module("strait");
        tune_strait(setup, undo);
        // The preset must not override them.
        set_parameters(setup.parameters, undo);
    }
    if (!kind.module.empty())
        undo.load_module(kind.module);
}

std::string serve(const Export &shared, const Storage &storage, Undo &undo, const Watch &watch) {
    const TargetKind &kind = shared.setup.kind();
    if (kind.uses_lio()) {
        const fs::path store = make_backstore(shared, storage, undo);
        if (kind.fabric == Fabric::Srp)
            return serve_srp(shared, kind.module, store, undo);
        serve_iser(shared, store, undo);
    } else if (kind.fabric == Fabric::Nvme) {
        serve_nvme(shared, storage, undo);
    } else if (kind.is_daemon()) {
        serve_tgt(shared, storage, undo, watch);
    }
    return "";
}

} // namespace strait::bench
