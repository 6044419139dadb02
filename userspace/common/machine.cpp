// SPDX-License-Identifier: GPL-2.0
#include "common/machine.hpp"

#include <libkmod.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <memory>

namespace strait {
namespace {

using Context = std::unique_ptr<kmod_ctx, kmod_ctx *(*)(kmod_ctx *)>;
using Module = std::unique_ptr<kmod_module, kmod_module *(*)(kmod_module *)>;

std::string kernel_release() {
    utsname names{};
    uname(&names);
    return names.release;
}

Module find_module(const std::string &name) {
    static const Context context(kmod_new(std::getenv("STRAIT_MODULE_DIR"), nullptr), kmod_unref);
    kmod_module *module = nullptr;
    if (!context || kmod_module_new_from_name(context.get(), name.c_str(), &module) < 0)
        throw Error("cannot look the module {} up", name);
    kmod_set_log_priority(context.get(), 0);
    return {module, kmod_module_unref};
}

} // namespace

std::string conflicting_driver(const std::string &module) {
    if (module == "strait_srp")
        return "ib_srpt";
    return module == "strait_iser" ? "ib_isert" : "";
}

bool Machine::has_module(const std::string &name) const {
    return present(modules() / name);
}

bool Machine::is_installed(const std::string &name) const {
    return has_module(name) || kmod_module_get_path(find_module(name).get()) != nullptr ||
           kmod_module_get_initstate(find_module(name).get()) == KMOD_MODULE_BUILTIN;
}

void Machine::require_installed(const std::string &name) const {
    if (!is_installed(name))
        throw Error("the module {} is not installed for Linux {}{}", name, kernel_release(),
                    name.starts_with("strait") ? "; install strait-dkms and this kernel's headers"
                                               : "");
}

std::string module_info(const std::string &name, std::string_view field) {
    kmod_list *first = nullptr;
    kmod_module_get_info(find_module(name).get(), &first);
    const std::unique_ptr<kmod_list, void (*)(kmod_list *)> fields(first,
                                                                   kmod_module_info_free_list);
    for (const kmod_list *entry = first; entry != nullptr; entry = kmod_list_next(first, entry))
        if (field == kmod_module_info_get_key(entry))
            return kmod_module_info_get_value(entry);
    return "";
}

// The last value of a parameter wins.
std::string module_options(const std::string &name) {
    std::string options;
    for (const std::string &source : {conflicting_driver(name), name}) {
        if (source.empty())
            continue;
        const Module module = find_module(source);
        if (const char *given = kmod_module_get_options(module.get()))
            options.append(given).append(" ");
    }
    return options;
}

void Machine::load_module(const std::string &name, const std::string &options) const {
    if (has_module(name))
        return;
    require_installed(name);
    const Module module = find_module(name);
    // It is built into the kernel.
    if (kmod_module_get_path(module.get()) == nullptr)
        return;

    if (const std::string driver = conflicting_driver(name);
        !driver.empty() && !unload_module(driver))
        throw Error(
            "the kernel's {} is loaded and in use. Remove its targets, run 'modprobe -r {}', "
            "and try again; 'straitctl import' converts their configuration",
            driver, driver);
    const unsigned flags = name == "ib_srpt" || name == "ib_isert" ? KMOD_PROBE_IGNORE_COMMAND : 0;
    const std::string all =
        conflicting_driver(name).empty() ? options : module_options(name) + options;
    if (const int error = kmod_module_probe_insert_module(module.get(), flags, all.c_str(), nullptr,
                                                          nullptr, nullptr);
        error < 0)
        throw SystemError("load the module " + name, -error);
}

bool Machine::unload_module(const std::string &name) const {
    return !has_module(name) || kmod_module_remove_module(find_module(name).get(), 0) >= 0;
}

void Machine::mount_configfs() const {
    constexpr long kConfigfsMagic = 0x62656570;
    if (struct statfs mounted{};
        statfs(configfs().c_str(), &mounted) == 0 && mounted.f_type == kConfigfsMagic)
        return;
    load_module("configfs");
    if (mount("configfs", configfs().c_str(), "configfs", 0, nullptr) != 0)
        throw SystemError("mount configfs", errno);
}

} // namespace strait
