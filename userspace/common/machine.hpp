// SPDX-License-Identifier: GPL-2.0
// Where the kernel's files are, and its modules.
#pragma once

#include "common/files.hpp"

namespace strait {

struct Machine {
    fs::path root = "/"; // another folder, for tests

    [[nodiscard]] fs::path configfs() const { return root / "sys/kernel/config"; }
    [[nodiscard]] fs::path lio() const { return configfs() / "target"; }
    [[nodiscard]] fs::path strait() const { return root / "sys/kernel/strait"; }
    [[nodiscard]] fs::path modules() const { return root / "sys/module"; }
    [[nodiscard]] fs::path classes() const { return root / "sys/class"; }
    [[nodiscard]] fs::path adapters() const { return classes() / "infiniband"; }
    // What is noted here lasts as long as the running target: until the next boot.
    [[nodiscard]] fs::path notes() const { return root / "run/strait"; }

    [[nodiscard]] bool has_module(const std::string &name) const;
    [[nodiscard]] bool is_installed(const std::string &name) const;
    void require_installed(const std::string &name) const;
    // As modprobe does. The kernel's driver for the same protocol is unloaded if it is idle,
    // and whoever asks for that one gets it, whatever modprobe.d says.
    void load_module(const std::string &name, const std::string &options = "") const;
    // Returns false if it is in use.
    [[nodiscard]] bool unload_module(const std::string &name) const;
    // Unless it is mounted.
    void mount_configfs() const;
};

// The kernel's driver that one of our modules replaces, or "".
std::string conflicting_driver(const std::string &module);
// A field of an installed module, as modinfo prints it, or "".
std::string module_info(const std::string &name, std::string_view field);
// What modprobe.d gives a module. One of ours also gets what is there for the driver that it
// replaces.
std::string module_options(const std::string &name);

} // namespace strait
