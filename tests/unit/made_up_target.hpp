// SPDX-License-Identifier: GPL-2.0
// A made-up configfs and sysfs, with Strait loaded, for the commands to run on.
#pragma once

#include "straitctl/commands.hpp"
#include "unit/scratch.hpp"

namespace strait {

class MadeUpTarget : public WithFolder {
  protected:
    void SetUp() override {
        WithFolder::SetUp();
        context.machine.root = folder;
        context.file = folder / "strait.toml";
        for (const char *module : {"strait", "strait_srp", "strait_iser", "rdma_ucm",
                                   "target_core_mod", "target_core_iblock"})
            put(fmt::format("sys/module/{}/refcnt", module), "0");
    }

    // Its path is /dev/NAME, and its serial number NAME.
    void add_disk(const std::string &name) const {
        const std::string disk = lio + "core/iblock_0/" + name;
        put(disk + "/enable", "1");
        put(disk + "/info", fmt::format("UDEV PATH: /dev/{}  readonly: 0", name));
        put(disk + "/wwn/vpd_unit_serial", "T10 VPD Unit Serial Number: " + name);
        for (const char *size : {"block_size", "hw_block_size", "optimal_sectors", "hw_max_sectors",
                                 "queue_depth", "hw_queue_depth"})
            put(disk + "/attrib/" + size, "512");
    }

    void link(const std::string &from, const std::string &to) const {
        fs::create_directories(folder / from);
        fs::create_directory_symlink(folder / to, folder / from / "link");
    }

    // At the target in `group`.
    void add_session(int id, const std::string &acl) const {
        const std::string session = fmt::format("sys/kernel/strait/sessions/{}/", id);
        put(session + "protocol", "iser");
        put(session + "target", "iqn.2026-01.a.b:t,t,0x0001");
        put(session + "acl", acl);
    }

    static std::string printed_by(const std::function<void()> &command) {
        testing::internal::CaptureStdout();
        try {
            command();
        } catch (...) {
            testing::internal::GetCapturedStdout();
            throw;
        }
        return testing::internal::GetCapturedStdout();
    }

    [[nodiscard]] std::string status() const {
        return printed_by([this] { run_status(context); });
    }

    Context context;
    std::string lio = "sys/kernel/config/target/";
    std::string group = lio + "iscsi/iqn.2026-01.a.b:t/tpgt_1/";
};

} // namespace strait
