// SPDX-License-Identifier: GPL-2.0
// host, revoke and kick.
#include <algorithm>

#include "straitctl/config_edit.hpp"
#include "straitctl/config_hosts.hpp"
#include "straitctl/edit.hpp"
#include "straitctl/medium.hpp"
#include "straitctl/output.hpp"
#include "straitctl/sessions.hpp"
#include "straitctl/tables.hpp"
#include "straitctl/who.hpp"

namespace strait {
namespace {

// Whole lines are removed, and an inline table can have others' settings on the same one.
void remove_tables(Edit &edit, const std::vector<KeyPath> &paths, const Config &rest,
                   const std::string &who) {
    edit.text = without_tables(edit.text, paths);
    if (format_config(edit.after(), Secrets::Shown) != format_config(rest, Secrets::Shown))
        throw Error("{} shares a line of {} with something else, so remove it by hand", who,
                    edit.context->file);
}

// Takes access away from one initiator, host or group, in the file's text.
class Revocation {
  public:
    Revocation(Edit &edit, const std::string &who) : edit_(&edit), who_(who) {
        for (const auto &[key, target] : edit.before.targets)
            acls_[key] = acls_meant(edit.before.hosts, who, target);
    }

    // No disks are all.
    void take_permissions(const std::set<std::string> &disks) const {
        const bool is_group = edit_->before.hosts.groups.contains(who_);
        edit_->text =
            without_permissions(edit_->text, [&](const std::string &disk, const Target &target,
                                                 const std::string &item) {
                return (disks.empty() || disks.contains(disk)) &&
                       (lower(item) == who_ ||
                        (!is_group &&
                         acls_.at(target.key()).contains(parse_initiator(item).value_or(""))));
            });
    }

    void leave(const std::string &group) const {
        edit_->text =
            without_items(edit_->text, {"groups", group}, [this](const std::string &item) {
                return lower(item) == who_ || parse_initiator(item) == who_;
            });
    }

    // The secrets and limits of those that have no LUN any more.
    void drop_tables() const {
        Config rest = without_limits();
        std::vector<KeyPath> paths;
        for (auto &[key, target] : rest.targets)
            for (const std::string &acl : acls_.at(key))
                if (target.acls.contains(acl) && target.acls.at(acl).mappings.empty()) {
                    paths.push_back({"targets", target.title(), "initiators", acl});
                    target.acls.erase(acl);
                }
        for (const auto &[limited, settings] : edit_->before.limits)
            if (rest.serves(limited))
                rest.limits[limited] = settings;
            else
                paths.push_back({"limits", group_of(limited.kind), limited.name});
        remove_tables(*edit_, paths, rest, who_);
    }

    // Those that its own names have had, and have no more.
    [[nodiscard]] std::set<std::string> lost_disks() const {
        const auto disks_in = [this](const Config &config) {
            std::set<std::string> disks;
            for (const auto &[key, target] : config.targets)
                for (const std::string &acl : edit_->before.hosts.acls_of(who_, target))
                    if (target.acls.contains(acl))
                        for (const auto &[seen_as, mapping] : target.acls.at(acl).mappings)
                            disks.insert(target.luns.at(*mapping.lun));
            return disks;
        };
        std::set<std::string> lost = disks_in(edit_->before);
        for (const std::string &disk : disks_in(without_limits()))
            lost.erase(disk);
        return lost;
    }

    // One of its ACLs that has one of these disks all the same, and that disk.
    [[nodiscard]] std::optional<std::pair<std::string, std::string>>
    find_remaining(const std::set<std::string> &disks) const {
        for (const auto &[key, target] : edit_->after().targets)
            for (const auto &[name, acl] : target.acls)
                for (const auto &[seen_as, mapping] : acl.mappings)
                    if (const std::string &disk = target.luns.at(*mapping.lun);
                        acls_.at(key).contains(name) && (disks.empty() || disks.contains(disk)))
                        return std::pair{name, disk};
        return std::nullopt;
    }

  private:
    // A limit on an initiator that has no LUN is an error.
    [[nodiscard]] Config without_limits() const {
        return parse_config(without_tables(edit_->text, {{"limits"}}), edit_->context->file);
    }

    Edit *edit_;
    std::string who_;
    std::map<std::string, std::set<std::string>> acls_; // by the target's key
};

void revoke_access(Edit &edit, const std::string &who, const std::set<std::string> &disks) {
    const Hosts &hosts = edit.before.hosts;
    const Revocation revocation(edit, who);
    revocation.take_permissions(disks);
    if (disks.empty())
        for (const auto &[group, members] : hosts.groups)
            revocation.leave(group);
    revocation.drop_tables();

    const auto remaining = revocation.find_remaining(disks);
    if (remaining && hosts.groups.contains(who))
        remark(fmt::format("{} keeps the disk {}, which it has by another name", remaining->first,
                           remaining->second));
    else if (remaining)
        throw Error("{} has the disk {} as part of a host or a group; revoke that, or see "
                    "'straitctl host --leave'",
                    who, remaining->second);
}

int list_hosts(const Context &context) {
    const Hosts hosts =
        present(context.file) ? parse_config(read_file(context.file), context.file).hosts : Hosts();
    Json list = Json::array();
    std::vector<Words> rows{{"HOST", "GROUPS", "INITIATORS"}};
    for (const auto &[name, initiators] : hosts.initiators) {
        Words groups;
        for (const auto &[group, members] : hosts.groups)
            if (std::ranges::count(members, name) != 0)
                groups.push_back(group);
        list.push_back({{"name", name}, {"groups", groups}, {"initiators", initiators}});
        rows.push_back({name, cell(join(groups)), join(initiators)});
    }
    if (context.json)
        print_json({{"hosts", list}});
    else
        print_text(format_table(rows));
    return 0;
}

std::string checked_name(const std::string &given) {
    if (!is_host_name(lower(given)))
        throw Error("{}, unlike '{}'", kHostNames, given);
    return lower(given);
}

void add_once(Edit &edit, const KeyPath &list, const std::string &item) {
    const Hosts hosts = edit.after().hosts;
    const std::map<std::string, Words> &lists =
        list[0] == "hosts" ? hosts.initiators : hosts.groups;
    if (!lists.contains(list[1]) && hosts.has(list[1]))
        throw Error("a host and a group cannot both be called {}", list[1]);
    if (!lists.contains(list[1]) || std::ranges::count(lists.at(list[1]), item) == 0)
        edit.text = with_item(edit.text, list, item);
}

void change_host(Edit &edit, const std::string &name, const HostOptions &options) {
    for (const std::string &given : options.initiators)
        add_once(edit, {"hosts", name}, parse_given_initiator(given));
    for (const std::string &group : options.groups)
        add_once(edit, {"groups", checked_name(group)}, name);
    if (options.leave.empty())
        return;

    const Revocation revocation(edit, name);
    for (const std::string &group : options.leave) {
        if (!edit.before.hosts.groups.contains(lower(group)))
            throw Error("there is no group '{}'", group);
        revocation.leave(lower(group));
    }
    // Its further sessions have entries of their own.
    if (const std::set<std::string> lost = revocation.lost_disks(); !lost.empty())
        revocation.take_permissions(lost);
    revocation.drop_tables();
}

} // namespace

int run_host(const Context &context, const HostOptions &options) {
    if (options.name.empty())
        return list_hosts(context);
    Edit edit(context, options.guards);
    const std::string name = checked_name(options.name);
    if (!edit.before.hosts.initiators.contains(name) && options.initiators.empty())
        throw Error("there is no host {}; to name one, give what 'straitctl id' prints there",
                    name);

    if (options.remove) {
        revoke_access(edit, name, {});
        Config rest = edit.after();
        rest.hosts.initiators.erase(name);
        remove_tables(edit, {{"hosts", name}}, rest, name);
    } else {
        change_host(edit, name, options);
    }
    return report(edit.carry_out(), edit.request, context.json, {{"host", name}});
}

int run_revoke(const Context &context, const HostOptions &options) {
    Edit edit(context, options.guards);
    const std::string who = parse_who(edit.before.hosts, options.name);
    std::set<std::string> disks;
    for (const std::string &given : options.disks) {
        const auto disk = disk_called(edit.before, given);
        if (!disk)
            throw Error("{} has no disk '{}'", context.file, given);
        disks.insert(*disk);
    }

    const std::string old = edit.text;
    revoke_access(edit, who, disks);
    if (edit.text == old)
        throw Error("{} gives {} no such access", context.file, who);
    return report(edit.carry_out(), edit.request, context.json);
}

int run_kick(const Context &context, const HostOptions &options) {
    const Hosts hosts = known_hosts(context);
    const std::string who = parse_who(hosts, options.name);
    const Config running = read_running(context.machine).config;
    Json kicked = Json::array();
    std::string text;
    for (const Session &session : read_sessions(context.machine)) {
        const Target *target = target_of(running, session);
        if (target == nullptr ||
            (!acls_meant(hosts, who, *target).contains(session.acl) && session.initiator != who))
            continue;
        try {
            if (!options.guards.dry_run)
                write_value(session.folder / "end", "1");
        } catch (const SystemError &) {
            // It may have ended by itself meanwhile.
            if (present(session.folder))
                throw;
        }
        kicked.push_back({{"session", session.id},
                          {"protocol", name_of(session.protocol)},
                          {"acl", session.acl}});
        text += fmt::format("{} session {} of {}\n", options.guards.dry_run ? "would end" : "ended",
                            session.id, session.acl);
    }
    if (kicked.empty())
        throw Error("{} has no session with Strait's drivers", who);
    if (context.json)
        print_json({{"dry_run", options.guards.dry_run}, {"kicked", kicked}});
    else
        print_text(text);
    return 0;
}

} // namespace strait
