// SPDX-License-Identifier: GPL-2.0
// unexport.
#include <algorithm>

#include "straitctl/config_edit.hpp"
#include "straitctl/edit.hpp"
#include "straitctl/medium.hpp"
#include "straitctl/output.hpp"

namespace strait {
namespace {

// The disk's own, those of targets and initiators that were there for it alone, and their limits.
std::vector<KeyPath> tables_for(const Config &config, const std::string &disk) {
    std::vector<KeyPath> paths{{"disks", disk}};
    Config rest = config;
    rest.disks.erase(disk);
    bool srp_stays = !config.uses(Protocol::Srp) || !config.srp.empty();
    for (const auto &[key, target] : config.targets) {
        const auto is_it = [&](const auto &lun) { return lun.second == disk; };
        // A head's list names it still.
        const bool goes =
            config.heads.empty() && !target.luns.empty() && std::ranges::all_of(target.luns, is_it);
        if (goes)
            paths.push_back({"targets", target.title()});
        srp_stays = srp_stays || (target.protocol == Protocol::Srp && !goes);
        for (const auto &[initiator, acl] : target.acls)
            if (!acl.mappings.empty() && std::ranges::all_of(acl.mappings, [&](const auto &entry) {
                    return target.luns.at(*entry.second.lun) == disk;
                })) {
                paths.push_back({"targets", target.title(), "initiators", initiator});
                rest.targets.at(key).acls.erase(initiator);
            }
        if (goes)
            rest.targets.erase(key);
    }
    if (!srp_stays)
        paths.push_back({"srp"});
    for (const auto &[limited, settings] : config.limits)
        if (!rest.serves(limited))
            paths.push_back({"limits", group_of(limited.kind), limited.name});
    return paths;
}

bool keeps_limits(const Config &before, const Config &after) {
    Limits wanted = before.limits;
    std::erase_if(wanted, [&](const auto &limit) { return !after.serves(limit.first); });
    return after.limits == wanted;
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
        // Its table is written for a target without LUNs even if it is empty.
        Target same = now->second;
        same.luns = old.luns;
        if (format_target(same, Secrets::Shown) != format_target(old, Secrets::Shown))
            return false;
        for (const auto &[initiator, acl] : old.acls)
            if (const auto kept = now->second.acls.find(initiator);
                kept == now->second.acls.end() ? acl.mappings.empty()
                                               : kept->second.settings != acl.settings)
                return false;
    }
    return keeps_limits(before, after);
}

void remove_from_file(Edit &edit, const std::string &disk) {
    edit.text = without_tables(edit.text, tables_for(edit.before, disk));
    if (!is_only_loss(edit.before, edit.after(), disk))
        throw Error("{} shares a line of {} with something else, so remove it by hand", disk,
                    edit.context->file);
}

std::optional<std::string> other_owner(const Context &context, const std::string &disk) {
    const auto files = Ownership(context.machine, context.file, {}).shared();
    const auto owner = files.find(disk_key(disk));
    return owner == files.end() ? std::nullopt : std::optional(owner->second);
}

// The plan leaves alone what another file names too, and what is not as this one described it.
void check_is_gone(const Context &context, const std::string &name, const Disk &disk) {
    const Config running = read_running(context.machine).config;
    const auto rest =
        running.disks.contains(name) ? std::optional(name) : disk_at(running, disk.path);
    if (!rest)
        return;
    const auto owner = other_owner(context, *rest);
    throw Error("{} has left {}, but stays exported; to end that, run: straitctl {}unexport {}{}",
                name, context.file, owner ? fmt::format("--config {} ", shell_word(*owner)) : "",
                shell_word(*rest), owner ? "" : " --force");
}

// Such as one that targetcli has brought back. Its targets and ACLs stay.
void claim_from_others(Edit &edit, const Config &running, const std::string &disk) {
    const Machine &machine = edit.context->machine;
    if (const auto owner = other_owner(*edit.context, disk))
        throw Error("{} is a disk of {}; say --config {}", disk, *owner, shell_word(*owner));
    if (!edit.request.force)
        throw Error("{} is running, but is not in {}; targetcli may have made it, or brought it "
                    "back at boot. --force removes it all the same",
                    disk, edit.context->file);
    for (const auto &[key, object] : objects_of(machine, running))
        if (object.disk == disk)
            edit.request.claimed.insert(key);
}

} // namespace

int run_unexport(const Context &context, const ExportOptions &options) {
    Edit edit(context, options.guards);
    const Config running = read_running(context.machine).config;
    auto name = disk_called(edit.before, options.device);
    if (name)
        remove_from_file(edit, *name);
    else if (name = disk_called(running, options.device); name)
        claim_from_others(edit, running, *name);
    else
        throw Error("{} has no disk '{}', and none is running", context.file, options.device);
    edit.request.disk = *name;

    const Disk &disk = (running.disks.contains(*name) ? running : edit.before).disks.at(*name);
    const Applied applied = edit.carry_out();
    const int status = report(applied, edit.request, context.json,
                              {{"disk", *name}, {"serial", disk.serial}, {"wwn", disk.wwn()}});
    if (status != 0)
        return status;
    if (!options.guards.dry_run)
        check_is_gone(context, *name, disk);
    if (!context.json && !options.guards.dry_run && !disk.serial.empty())
        remark(fmt::format("{} had the serial number {}, and so the WWN {}", *name,
                           shell_word(disk.serial), disk.wwn()));
    return 0;
}

} // namespace strait
