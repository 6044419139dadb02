// SPDX-License-Identifier: GPL-2.0
#include "common/machine.hpp"

#include <libkmod.h>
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

std::string rival_of(const std::string &module) {
    if (module == "strait_srp")
        return "ib_srpt";
    return module == "strait_iser" ? "ib_isert" : "";
}

bool Machine::has_module(const std::string &name) const {
    return present(modules() / name);
}

void Machine::load_module(const std::string &name, const std::string &options) const {
    if (has_module(name))
        return;
    const Module module = find_module(name);
    if (kmod_module_get_path(module.get()) == nullptr) {
        if (kmod_module_get_initstate(module.get()) == KMOD_MODULE_BUILTIN)
            return;
        throw Error("the module {} is not installed for Linux {}{}", name, kernel_release(),
                    name.starts_with("strait") ? "; install strait-dkms and this kernel's headers"
                                               : "");
    }

    if (const std::string rival = rival_of(name);
        !rival.empty() && has_module(rival) &&
        kmod_module_remove_module(find_module(rival).get(), 0) < 0)
        throw Error(
            "the kernel's {} is loaded and in use. Remove its targets, run 'modprobe -r {}', "
            "and try again; 'straitctl import' converts their configuration",
            rival, rival);
    if (const int error = kmod_module_probe_insert_module(module.get(), 0, options.c_str(), nullptr,
                                                          nullptr, nullptr);
        error < 0)
        throw SystemError("load the module " + name, -error);
}

} // namespace strait
