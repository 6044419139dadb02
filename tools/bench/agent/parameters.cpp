// SPDX-License-Identifier: GPL-2.0
#include "bench/agent/parameters.hpp"

#include <algorithm>

namespace strait::bench {
namespace {

// The kernel shows a flag as Y or N, and a number in decimal or in hex.
std::string plain_value(const std::string &text) {
    const std::string value = lower(text);
    if (value == "y" || value == "n")
        return value == "y" ? "1" : "0";
    const auto number =
        value.starts_with("0x") ? parse_unsigned(value.substr(2), 16) : std::nullopt;
    return number ? std::to_string(*number) : value;
}

bool reads_as(const fs::path &file, const std::string &value) {
    const auto shown = read_value(file);
    return shown && plain_value(*shown) == plain_value(value);
}

bool any_says(const char *kind, const char *file, const char *value) {
    const fs::path folder = kMachine.classes() / kind;
    return std::ranges::any_of(list_names(folder), [&](const std::string &name) {
        return read_value(folder / name / file) == value;
    });
}

// Unloading an adapter's driver could cut the host off, and unloading these two ends sessions.
void check_reloadable(const std::string &module, const std::string &name) {
    if (std::ranges::count(target_kinds(), module, &TargetKind::module) == 0 &&
        std::ranges::count(Words{"strait", "ib_srp", "ib_iser", "nvme_rdma"}, module) == 0)
        throw Error("{} takes {} only as it loads, and only a storage driver is loaded again for "
                    "that; set it in modprobe.d, and give each run a --label",
                    module, name);
    if ((module == "ib_srp" && any_says("scsi_host", "proc_name", "ib_srp")) ||
        (module == "nvme_rdma" && any_says("nvme", "transport", "rdma")))
        throw Error("{} takes {} only as it loads, and has sessions; log them out first", module,
                    name);
}

// Its other parameters stay as the user had them.
void reload_with(const std::string &module, Facts values, Undo &undo) {
    values.merge(parameters_of(module));
    undo.unload_module(module);
    undo.load_module(module);
    restore_parameters(module, values);
}

void set_module(const std::string &module, const Facts &values, Undo &undo) {
    const fs::path folder = kMachine.modules() / module / "parameters";
    undo.load_module(module, module_arguments(values));
    const auto fixed = std::ranges::find_if(values, [&](const auto &wanted) {
        const fs::path file = folder / wanted.first;
        return present(file) && !is_writable_parameter(file) && !reads_as(file, wanted.second);
    });
    if (fixed != values.end()) {
        check_reloadable(module, fixed->first);
        reload_with(module, values, undo);
    }

    for (const auto &[name, value] : values) {
        const fs::path file = folder / name;
        if (!present(file))
            throw Error("{} shows no parameter {}; it has {}", module, name,
                        join(list_names(folder)));
        if (!reads_as(file, value))
            undo.set(file, value);
        if (!reads_as(file, value))
            throw Error("{}'s {} is {}, and not {}", module, name,
                        read_value(file).value_or("unreadable"), value);
    }
}

} // namespace

void set_parameters(const Parameters &parameters, Undo &undo) {
    for (const auto &[module, values] : parameters)
        set_module(module, values, undo);
}

} // namespace strait::bench
