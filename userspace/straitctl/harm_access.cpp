// SPDX-License-Identifier: GPL-2.0
// Steps that let somebody in, or let somebody write, on weaker terms than before.
#include <algorithm>

#include "straitctl/harm_rules.hpp"

namespace strait {
namespace {

class AccessRules {
  public:
    AccessRules(const Outlook &outlook, Plan &plan)
        : outlook_(&outlook), plan_(&plan), secrets_(find_unused_secrets(*outlook.now.wanted)) {}

    void check() {
        for (Step &step : plan_->steps) {
            if (step.action == Step::Action::Set)
                check_setting(step);
            else if (step.action == Step::Action::Make)
                check_addition(step);
            else if (step.object.kind == Object::Kind::Acl && is_open_afterwards(step.object))
                add(step, fmt::format("without its ACL, {} gets every LUN of {}, as everyone does",
                                      step.object.initiator, running_target(step).title()));
            check_unused_secrets(step);
        }
        for (const UnusedSecret &secret : secrets_)
            if (!named_.contains(secret.key))
                plan_->notes.push_back(secret.text + "; is a name misspelt?");
    }

  private:
    static void add(Step &step, std::string text) {
        step.add_harm(Harm::Kind::Access, std::move(text));
    }

    [[nodiscard]] const Target &running_target(const Step &step) const {
        return outlook_->now.running->targets.at(step.object.target);
    }

    // For a LUN or an ACL of a target that runs already.
    [[nodiscard]] bool is_open_afterwards(const Object &object) const {
        return outlook_->stays(object.parent) && open_access(outlook_->after(object.parent));
    }

    [[nodiscard]] bool needed_chap(const Target &target, const std::string &initiator) const {
        return needs_chap(outlook_->before(target_key(target)),
                          outlook_->before(acl_key(target, initiator)));
    }

    [[nodiscard]] bool will_need_chap(const Target &target, const std::string &initiator) const {
        return needs_chap(outlook_->after(target_key(target)),
                          outlook_->after(acl_key(target, initiator)));
    }

    // For an ACL that has needed CHAP, and will not.
    [[nodiscard]] bool has_lost_its_secret(const std::string &acl) const {
        return std::ranges::any_of(
            secrets_, [&](const UnusedSecret &secret) { return secret.unprotected.contains(acl); });
    }

    void check_chap(Step &step) {
        const Target &target = running_target(step);
        for (const auto &[initiator, acl] : target.acls) {
            if ((step.object.kind == Object::Kind::Acl && step.object.initiator != initiator) ||
                !outlook_->stays(acl_key(target, initiator)))
                continue;
            const bool before = needed_chap(target, initiator);
            const bool after = will_need_chap(target, initiator);
            if (before && !after) {
                add(step, fmt::format("{} needs no CHAP secret any more, and anyone can claim that "
                                      "name",
                                      initiator));
                step.harms.back().mistake = has_lost_its_secret(acl_key(target, initiator));
            } else if (!before && after) {
                note_new_secret(step, initiator);
            }
        }
    }

    void note_new_secret(const Step &step, const std::string &initiator) {
        if (outlook_->now.logins->contains({step.object.target, initiator}) &&
            told_.insert(initiator).second)
            plan_->notes.push_back(
                fmt::format("{} is connected, and cannot reconnect until 'straitctl connect' there "
                            "has the new CHAP secret",
                            initiator));
    }

    void check_open_access(Step &step) const {
        const auto before = open_access(outlook_->before(step.key));
        const auto after = open_access(outlook_->after(step.key));
        if (after &&
            (!before || (before->read_only && !after->read_only) || (before->chap && !after->chap)))
            add(step,
                fmt::format("everyone{} can {} the LUNs of {}",
                            after->chap ? " who has its secret" : "",
                            after->read_only ? "read" : "write to", running_target(step).title()));
    }

    void check_setting(Step &step) {
        const Object &object = step.object;
        if (step.sets("write_protect") && step.value == "0")
            add_writer(step);
        if (step.sets("enforce_discovery_auth") && step.value == "0")
            add(step, "discovery needs no CHAP secret any more");
        if (step.sets("authentication"))
            check_chap(step);
        if (object.kind == Object::Kind::Target &&
            (step.sets("authentication") || step.sets("generate_node_acls") ||
             step.sets("demo_mode_write_protect")))
            check_open_access(step);
        if (object.kind == Object::Kind::Acl && step.spec->kind >= Spec::Kind::Credential &&
            !step.sets("tag") && !step.value.empty())
            note_new_secret(step, object.initiator);
    }

    static void add_writer(Step &step) {
        add(step, fmt::format("{} can write to the disk {}, which it could only read",
                              step.object.initiator, step.object.disk));
    }

    void check_new_acl(Step &step) const {
        const Target &target = running_target(step);
        const auto has_to = [&](const auto &acl) { return needed_chap(target, acl.first); };
        if (target.protocol == Protocol::Iser && !target.acls.empty() &&
            !will_need_chap(target, step.object.initiator) &&
            std::ranges::all_of(target.acls, has_to))
            add(step, fmt::format("{} needs no CHAP secret, unlike all other initiators of {}, and "
                                  "anyone can claim that name",
                                  step.object.initiator, target.title()));
    }

    void check_new_mapping(Step &step) const {
        const Object &object = step.object;
        const Target &target = running_target(step);
        if (outlook_->is_made(object.linked) && open_access(outlook_->after(target_key(target))))
            add(step, fmt::format("{} is open to everyone, who gets the disk {} too",
                                  target.title(), object.disk));

        const auto acl = target.acls.find(object.initiator);
        if (acl == target.acls.end() || object.settings.at("write_protect") == "1")
            return;
        std::set<bool> protections;
        for (const auto &[number, mapping] : acl->second.mappings)
            if (mapping.lun && target.luns.contains(*mapping.lun) &&
                target.luns.at(*mapping.lun) == object.disk)
                protections.insert(mapping.read_only);
        if (protections == std::set{true})
            add_writer(step);
    }

    [[nodiscard]] bool had_only_with_chap(const std::string &initiator, const Disk &disk) const {
        const std::string wwn = disk.wwn();
        std::set<bool> terms;
        for (const auto &[target, initiators] : outlook_->now.history->luns)
            if (const auto numbers = initiators.find(initiator); numbers != initiators.end())
                for (const auto &[number, lun] : numbers->second)
                    if (lun.wwn == wwn)
                        terms.insert(lun.chap);
        return terms == std::set{true};
    }

    // Through whichever target, so that misspelling that does not get around it.
    void check_disk_keeps_chap(Step &step) const {
        const Object &object = step.object;
        const Target &target = outlook_->now.wanted->targets.at(object.target);
        if (target.protocol != Protocol::Iser || will_need_chap(target, object.initiator) ||
            !had_only_with_chap(object.initiator, outlook_->now.wanted->disks.at(object.disk)))
            return;
        add(step, fmt::format("{} has needed a CHAP secret for the disk {}, and needs none at {}",
                              object.initiator, object.disk, target.title()));
        step.harms.back().mistake = has_lost_its_secret(object.parent);
    }

    void check_addition(Step &step) const {
        const bool target_runs = outlook_->now.running->targets.contains(step.object.target);
        if (step.object.kind == Object::Kind::Acl && target_runs)
            check_new_acl(step);
        if (step.object.kind == Object::Kind::Mapping && target_runs)
            check_new_mapping(step);
        if (step.object.kind == Object::Kind::Mapping)
            check_disk_keeps_chap(step);
    }

    // A secret for nobody, beside an initiator without one, is most likely that initiator's. The
    // harm goes with the steps that bring either about.
    void check_unused_secrets(Step &step) {
        for (const UnusedSecret &secret : secrets_) {
            if (secret.unprotected.empty() || step.action == Step::Action::Remove ||
                (!outlook_->is_made(secret.key) && !outlook_->changes(secret.key, "chap_secret")) ||
                (step.key != secret.key && !secret.unprotected.contains(step.key)))
                continue;
            Words names;
            for (const auto &[key, initiator] : secret.unprotected)
                names.push_back(initiator);
            add(step,
                fmt::format("{}, while no secret protects {}; is a name misspelt? If not, say "
                            "authentication = false for those that need none",
                            secret.text, join(names)));
            named_.insert(secret.key);
        }
    }

    const Outlook *outlook_;
    Plan *plan_;
    std::vector<UnusedSecret> secrets_;
    std::set<std::string> named_; // unused secrets that a harm tells of
    std::set<std::string> told_;  // initiators that a note tells of
};

} // namespace

void assess_access(const Outlook &outlook, Plan &plan) {
    AccessRules(outlook, plan).check();
}

} // namespace strait
