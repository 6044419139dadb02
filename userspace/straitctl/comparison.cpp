// SPDX-License-Identifier: GPL-2.0
#include "straitctl/comparison.hpp"

#include <algorithm>

#include "straitctl/drivers.hpp"

namespace strait {
namespace {

std::set<std::string> disks_in_place(const Config &bound, const Config &running) {
    std::set<std::string> keys;
    for (const auto &[name, disk] : bound.disks)
        if (running.disks.contains(name) && running.disks.at(name).folder == disk.folder)
            keys.insert(disk_key(name));
    return keys;
}

// What is in or links to something that has to wait, waits too.
void add_dependents(std::set<std::string> &keys, const Objects &objects) {
    for (std::size_t known = 0; known != keys.size();) {
        known = keys.size();
        for (const auto &[key, object] : objects)
            if (keys.contains(object.parent) || keys.contains(object.linked))
                keys.insert(key);
    }
}

} // namespace

Comparison::Comparison(const Present &present, Config config, const fs::path &file,
                       const Managed &claimed)
    : present_(&present), config_(std::move(config)),
      binding_(bind_to_machine(*present.machine, config_, present.running)),
      ownership_(*present.machine, file, disks_in_place(config_, present.running.config)),
      sides_{objects_of(*present.machine, config_),
             objects_of(*present.machine, present.running.config),
             ownership_.own(),
             ownership_.shared(),
             binding_.absent,
             {}},
      faults_(binding_.faults) {
    keep_state_of_head();
    sides_.managed.insert(claimed.begin(), claimed.end());
    remake_luns_with_their_groups();
    for (const auto &[disk, user] : present.running.foreign_users)
        sides_.foreign_users[disk_key(disk)] = user;
    check_names();
    for (const Fault &fault : faults_)
        sides_.deferred.insert(fault.key);
    add_dependents(sides_.deferred, sides_.wanted);
    // What the file merely implies must not reach what others have made.
    keep_others_port();
    keep_others_chap();
}

bool Comparison::is_foreign(const std::string &key) const {
    return !sides_.wanted.contains(key) &&
           (!sides_.managed.contains(key) || sides_.shared.contains(key));
}

void Comparison::keep_others_port() {
    const Running &running = present_->running;
    bool others_use_srp = std::ranges::any_of(
        running.foreign_targets, [](const std::string &name) { return name.starts_with("srpt/"); });
    for (const auto &[key, target] : running.config.targets)
        others_use_srp =
            others_use_srp || (target.protocol == Protocol::Srp && is_foreign(target_key(target)));
    Object &srp = sides_.wanted.at("srp");
    if (!config_.srp.contains("rdma_cm_port") && read_number(srp.folder / "rdma_cm_port") != 0 &&
        (others_use_srp || !sides_.managed.contains("srp#rdma_cm_port"))) {
        srp.settings.clear();
        sides_.managed.erase("srp#rdma_cm_port");
    }
}

void Comparison::keep_others_chap() {
    for (const auto &[key, object] : sides_.running) {
        if (object.kind != Object::Kind::Acl || !is_foreign(key) ||
            !sides_.wanted.contains(object.parent))
            continue;
        const Target &target = config_.targets.at(object.target);
        std::map<std::string, std::string> &settings = sides_.wanted.at(object.parent).settings;
        if (target.protocol == Protocol::Srp || target.settings.contains("authentication") ||
            settings.at("authentication") != "0" ||
            read_number(sides_.running.at(object.parent).folder / "attrib/authentication") == 0)
            continue;
        settings["authentication"] = "1";
        faults_.push_back(
            {object.parent,
             fmt::format("{}: {}, which this file did not make, would need no CHAP any "
                         "more; say authentication = true or false for the target",
                         target.origin, object.label)});
    }
}

// A group that straitctl has brought up and given LUNs has had its first state, even if the note
// has missed that. Any other may be one that targetcli has restored, and goes on standby.
void Comparison::keep_state_of_head() {
    for (const auto &[key, group] : sides_.wanted)
        if (group.is_head && sides_.running.contains(key) &&
            (sides_.managed.contains(key) || sides_.shared.contains(key)) &&
            !read_value(sides_.running.at(key).folder / "members").value_or("").empty())
            sides_.managed.insert(state_key(key, state_spec(), kStandby));
}

// A LUN whose group goes would fall into the default one, and serve meanwhile if that is active.
void Comparison::remake_luns_with_their_groups() {
    std::set<std::string> luns;
    for (auto &[key, object] : sides_.running) {
        const auto goal = sides_.wanted.find(key);
        if (object.kind != Object::Kind::Lun || goal == sides_.wanted.end() ||
            (goal->second.group.empty() && !sides_.managed.contains(key + "#alua_group")))
            continue;
        const std::string group =
            group_key(object.disk, read_setting(object.folder, lun_schema().front()).value_or(""));
        if (sides_.running.contains(group) && !is_foreign(group) &&
            (!sides_.wanted.contains(group) ||
             sides_.wanted.at(group).identity != sides_.running.at(group).identity))
            luns.insert(key);
    }
    for (auto &[key, object] : sides_.running)
        if (luns.contains(key) || luns.contains(object.linked))
            object.identity += "\nin a group that goes";
}

void Comparison::check_names() {
    for (const auto &[key, disk] : present_->running.config.disks)
        if (const std::string name = disk.folder.filename();
            name != key && !is_foreign(disk_key(name)))
            faults_.push_back(
                {disk_key(name),
                 fmt::format("two backstores are called {}; remove the one that straitctl did not "
                             "make",
                             name)});
}

void Comparison::check_storage_comes_free(Plan &plan) const {
    std::set<std::string> removed;
    std::set<std::string> made;
    for (const Step &step : plan.steps)
        if (step.action != Step::Action::Set)
            (step.action == Step::Action::Remove ? removed : made).insert(step.key);
    for (const auto &[holder, name] : binding_.taken_from)
        if (made.contains(disk_key(name)) && !removed.contains(disk_key(holder)))
            plan.faults.push_back(
                {disk_key(name),
                 fmt::format("{}: {} is in use as the backstore {}", config_.disks.at(name).origin,
                             config_.disks.at(name).path, holder)});
}

void Comparison::leave_out_tuning(const std::set<std::string> &modules) {
    std::erase_if(sides_.wanted.at("tuning").settings,
                  [&](const auto &setting) { return modules.contains(module_of(setting.first)); });
}

void Comparison::leave_out_limits() {
    std::erase_if(sides_.wanted,
                  [](const auto &entry) { return entry.second.kind == Object::Kind::Limit; });
}

Plan Comparison::plan() const {
    Sides sides = sides_;
    std::vector<Fault> faults = faults_;
    // Each round puts off at least one more object.
    for (;;) {
        Plan plan = make_plan(sides);
        check_storage_comes_free(plan);
        if (plan.faults.empty()) {
            plan.faults = std::move(faults);
            assess({present_->machine, &config_, &present_->running.config, &sides,
                    &present_->logins, &present_->history},
                   plan);
            return plan;
        }

        std::set<std::string> keys;
        for (Fault &fault : plan.faults) {
            keys.insert(fault.key);
            faults.push_back(std::move(fault));
        }
        add_dependents(keys, sides.running);
        sides.deferred.merge(keys);
        add_dependents(sides.deferred, sides.wanted);
    }
}

} // namespace strait
