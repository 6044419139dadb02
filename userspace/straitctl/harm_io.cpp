// SPDX-License-Identifier: GPL-2.0
// Steps that end I/O, or drop reservations.
#include <algorithm>

#include "straitctl/harm_rules.hpp"
#include "straitctl/reservations.hpp"

namespace strait {
namespace {

bool has_a_lun(const Target &target, const std::string &initiator) {
    const auto acl = target.acls.find(initiator);
    return acl == target.acls.end() ? !target.luns.empty() : !acl->second.mappings.empty();
}

// What a step that leaves the LUNs alone does to a login, or nothing.
const char *effect_on_login(const Outlook &outlook, const Step &step,
                            const Logins::value_type &entry) {
    const auto &[who, login] = entry;
    const Object &object = step.object;
    const bool srp = outlook.now.running->targets.at(who.first).protocol == Protocol::Srp;
    if (step.sets("rdma_cm_port") && step.old_value != "0" && srp && !login.by_ib_cm)
        return "cannot reconnect once rdma_cm_port changes";
    if (object.target != who.first)
        return nullptr;
    if (object.kind == Object::Kind::Enabling && step.action == Step::Action::Remove)
        return "loses its session when the target is disabled";
    if (object.kind == Object::Kind::Portal &&
        (step.action == Step::Action::Remove || (step.sets("iser") && step.value == "0")) &&
        login.may_use(object.address))
        return "loses the portal that it may have come through";
    if ((step.sets("cmdsn_depth") && object.initiator == who.second) ||
        (step.sets("relative_port_id") && !step.old_value.empty()) ||
        (step.sets("use_srq") && outlook.now.machine->has_module("ib_srpt")))
        return "loses its session to that setting";
    if (step.sets("t10_pi") && step.value == "0")
        return "if it uses T10-PI, its protected I/O fails once it reconnects";
    return nullptr;
}

void check_io(const Outlook &outlook, Step &step) {
    const Object &object = step.object;
    const auto lose = [&](const std::string &initiator, const char *what) {
        step.add_harm(Harm::Kind::EndsIo,
                      fmt::format("{} is connected, and {} LUN {} ({}) of {}", initiator, what,
                                  object.number, object.disk,
                                  outlook.now.running->targets.at(object.target).title()));
    };
    if (object.kind == Object::Kind::Mapping && outlook.is_logged_in(object)) {
        if (step.action == Step::Action::Remove)
            lose(object.initiator, "loses");
        else if (step.action == Step::Action::Set && step.value == "1")
            lose(object.initiator, "can no longer write to");
    } else if (object.kind == Object::Kind::Lun && step.action == Step::Action::Remove) {
        for (const std::string &initiator : logins_without_acl(
                 *outlook.now.logins, outlook.now.running->targets.at(object.target)))
            lose(initiator, "loses");
    } else if (object.kind != Object::Kind::Mapping && step.action != Step::Action::Make) {
        for (const auto &entry : *outlook.now.logins)
            if (const char *effect = effect_on_login(outlook, step, entry);
                effect != nullptr &&
                has_a_lun(outlook.now.running->targets.at(entry.first.first), entry.first.second))
                step.add_harm(Harm::Kind::EndsIo,
                              fmt::format("{} is connected, and {}", entry.first.second, effect));
    }
}

// LIO drops an initiator's registration together with its mapping.
void check_reservations(const Outlook &outlook, Step &step) {
    const Object &object = step.object;
    const auto disk = outlook.now.running->disks.find(object.disk);
    const bool unmaps = step.action == Step::Action::Remove &&
                        (object.kind == Object::Kind::Mapping || object.kind == Object::Kind::Lun);
    if (disk == outlook.now.running->disks.end() ||
        !(unmaps || (step.sets("emulate_pr") && step.value == "0")))
        return;
    for (const std::string &initiator : read_registrants(disk->second.folder)) {
        const auto has_acl = [&](const auto &target) {
            return target.second.acls.contains(initiator);
        };
        if (object.kind == Object::Kind::Disk || initiator == object.initiator ||
            (object.kind == Object::Kind::Lun &&
             std::ranges::none_of(outlook.now.running->targets, has_acl)))
            step.add_harm(Harm::Kind::Reservations,
                          fmt::format("{} loses its registration or reservation on the disk {}",
                                      initiator, object.disk));
    }
}

} // namespace

void assess_io(const Outlook &outlook, Plan &plan) {
    for (Step &step : plan.steps) {
        check_io(outlook, step);
        check_reservations(outlook, step);
    }
}

} // namespace strait
