// SPDX-License-Identifier: GPL-2.0
#include "straitctl/limits.hpp"

#include <cerrno>

namespace strait {
namespace {

constexpr unsigned kMostOfAKind = 4096;

fs::path limits_folder(const Machine &machine) {
    return machine.strait() / "limits";
}

// sysfs has no mkdir, so limits/disks/NAME comes of writing NAME to limits/add_disk.
void order_limit(const std::string &verb, const fs::path &folder) {
    const fs::path group = folder.parent_path();
    std::string kind = group.filename();
    kind.pop_back();
    write_value(group.parent_path() / (verb + "_" + kind), folder.filename().string());
}

} // namespace

bool takes_limits(const Machine &machine) {
    return present(limits_folder(machine));
}

fs::path folder_of(const Machine &machine, const Limited &limited) {
    return limits_folder(machine) / group_of(limited.kind) / limited.name;
}

Limits list_limits(const Machine &machine) {
    Limits limits;
    for (const Limited::Kind kind : {Limited::Kind::Disk, Limited::Kind::Initiator})
        for (const std::string &name : list_names(limits_folder(machine) / group_of(kind)))
            limits[{kind, name}];
    return limits;
}

void add_limit(const fs::path &folder) try {
    if (!present(folder))
        order_limit("add", folder);
} catch (const SystemError &error) {
    if (error.code() != ENOSPC)
        throw;
    throw Error("there are limits on {} {} already, and the kernel takes no more", kMostOfAKind,
                folder.parent_path().filename().string());
}

void remove_limit(const fs::path &folder) {
    if (present(folder))
        order_limit("remove", folder);
}

} // namespace strait
