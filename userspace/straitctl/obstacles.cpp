// SPDX-License-Identifier: GPL-2.0
#include "straitctl/obstacles.hpp"

#include <algorithm>

namespace strait {
namespace {

std::string then_rebuild(const std::string &first) {
    return first + "build Strait again: dpkg-reconfigure strait-dkms, or dnf reinstall strait-dkms";
}

// OFED's modules, and all that are built with its headers, need this one.
bool is_for_ofed(const ModuleInfo &info, const std::string &module) {
    return std::ranges::count(split(info(module, "depends"), ','), "mlx_compat") != 0;
}

// Secure Boot does it through the lockdown.
bool demands_signatures(const Machine &machine) {
    const auto lockdown = read_value(machine.root / "sys/kernel/security/lockdown");
    return read_value(machine.modules() / "module/parameters/sig_enforce") == "Y" ||
           (lockdown && lockdown->find("[none]") == std::string::npos);
}

} // namespace

std::optional<Finding> find_obstacle(const Machine &machine, const std::string &module,
                                     const ModuleInfo &info) {
    if (machine.has_module(module) || info(module, "name").empty())
        return std::nullopt;

    if (!info(module, "placeholder").empty())
        return Finding{"not_built", fmt::format("{} could not be built for this kernel", module),
                       then_rebuild("mend what its make.log in /var/lib/dkms/strait names, and ")};

    if (const bool ours = is_for_ofed(info, module); ours != is_for_ofed(info, "ib_core"))
        return Finding{"other_rdma_stack",
                       fmt::format("{} was built for {} RDMA modules, and this kernel has {}",
                                   module, ours ? "OFED's" : "the kernel's own",
                                   ours ? "its own" : "OFED's"),
                       then_rebuild(ours ? "" : "install OFED's headers for this kernel, and ")};

    // Only loading tells whether a key is trusted, and the kernel's driver is a sign that it was
    // tried.
    const std::string driver = conflicting_driver(module);
    const std::string signer = info(module, "signer");
    if (demands_signatures(machine) && !machine.has_module("strait") &&
        (signer.empty() || (!driver.empty() && machine.has_module(driver))))
        return Finding{
            "module_signature",
            fmt::format("this kernel loads only modules with a key that it trusts, and {} {}",
                        module, signer.empty() ? "is not signed" : "is signed by " + signer),
            signer.empty() ? then_rebuild("give DKMS a key in /etc/dkms/framework.conf, and ")
                           : "enrol that key with mokutil --import, and reboot; DKMS keeps its own "
                             "in /var/lib/dkms/mok.pub, or on Ubuntu in /var/lib/shim-signed/mok"};

    if (const std::string unknown = info(module, "unknown_members"); !unknown.empty())
        return Finding{
            "untested_kernel",
            fmt::format("this kernel's LIO has members that {} does not know: {}", module, unknown),
            fmt::format("install a Strait that knows this kernel; or run its tests on it, and put "
                        "'options {} untested_kernel=1' in /etc/modprobe.d",
                        module)};
    return std::nullopt;
}

} // namespace strait
