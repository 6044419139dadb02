// SPDX-License-Identifier: GPL-2.0
// unexport.
#include <algorithm>

#include "straitctl/edit.hpp"
#include "straitctl/output.hpp"
#include "straitctl/sessions.hpp"

namespace strait {
namespace {

bool gives(const Target &target, const Acl &acl, const std::string &disk) {
    return std::ranges::any_of(
        acl.mappings, [&](const auto &entry) { return target.luns.at(*entry.second.lun) == disk; });
}

void refuse_if_connected(const Machine &machine, const Config &config, const std::string &disk) {
    for (const Session &session : read_sessions(machine))
        if (const Acl *acl = acl_of(config, session);
            acl != nullptr && gives(*target_of(config, session), *acl, disk))
            throw Error("{} is connected and has {}; disconnect it first, or say --force",
                        session.acl, disk);
}

// The disk's own, and those of targets and initiators that were there for it alone.
std::vector<KeyPath> tables_for(const Config &config, const std::string &disk) {
    std::vector<KeyPath> paths{{"disks", disk}};
    bool srp_stays = !config.uses(Protocol::Srp) || !config.srp.empty();
    for (const auto &[key, target] : config.targets) {
        const auto is_it = [&](const auto &lun) { return lun.second == disk; };
        const bool goes = !target.luns.empty() && std::ranges::all_of(target.luns, is_it);
        if (goes)
            paths.push_back({"targets", target.title()});
        srp_stays = srp_stays || (target.protocol == Protocol::Srp && !goes);
        for (const auto &[initiator, acl] : target.acls)
            if (!acl.mappings.empty() && std::ranges::all_of(acl.mappings, [&](const auto &entry) {
                    return target.luns.at(*entry.second.lun) == disk;
                }))
                paths.push_back({"targets", target.title(), "initiators", initiator});
    }
    if (!srp_stays)
        paths.push_back({"srp"});
    return paths;
}

// Whole lines are removed, and an inline table can have others' settings on the same one.
bool is_only_loss(const Config &before, const Config &after, const std::string &disk) {
    if (after.disks.contains(disk) || after.disks.size() + 1 != before.disks.size())
        return false;
    for (const auto &[key, old] : before.targets) {
        const auto now = after.targets.find(key);
        if (now == after.targets.end()) {
            if (old.luns.empty())
                return false;
            continue;
        }
        if (format_target(now->second, Secrets::Shown) != format_target(old, Secrets::Shown))
            return false;
        for (const auto &[initiator, acl] : old.acls)
            if (const auto kept = now->second.acls.find(initiator);
                kept == now->second.acls.end() ? acl.mappings.empty()
                                               : kept->second.settings != acl.settings)
                return false;
    }
    return true;
}

} // namespace

int run_unexport(const Context &context, const ExportOptions &options) {
    Edit edit(context, options.dry_run);
    const Config &before = edit.before;
    const auto disk = before.disks.contains(options.device) ? std::optional(options.device)
                                                            : disk_at(before, options.device);
    if (!disk)
        throw Error("{} has no disk '{}'", context.file, options.device);
    if (!options.force)
        refuse_if_connected(context.machine, before, *disk);

    edit.text = without_tables(edit.text, tables_for(before, *disk));
    if (!is_only_loss(before, edit.after(), *disk))
        throw Error("{} shares a line of {} with something else, so remove it by hand", *disk,
                    context.file);

    const Applied applied = edit.carry_out();
    if (context.json)
        print_json(to_json(applied, options.dry_run));
    else
        print_applied(applied, options.dry_run);
    return 0;
}

} // namespace strait
