// SPDX-License-Identifier: GPL-2.0
// Steps after which a LUN's path is in another ALUA state.
#include "straitctl/harm_rules.hpp"

namespace strait {
namespace {

class PathRules {
  public:
    PathRules(const Outlook &outlook, Plan &plan) : outlook_(&outlook) {
        for (Step &step : plan.steps)
            if (step.action == Step::Action::Make || step.sets("alua_group") ||
                (step.action == Step::Action::Set && step.spec->is_path_state()))
                steps_[step.key] = &step;
    }

    // For a LUN that runs, and that stays or is made anew.
    void check(const std::string &key, const Object &lun) const {
        const Disk &disk = outlook_->now.running->disks.at(lun.disk);
        Step *move = step_for(key);
        if (move != nullptr && move->object.disk != lun.disk)
            return;
        const std::string old_group = outlook_->before(key)("alua_group");
        const std::string group =
            move != nullptr ? value_after(*move, "alua_group", kDefaultGroup) : old_group;
        const bool usual = group == kDefaultGroup;
        Step *change = step_for(usual ? disk_key(lun.disk) : group_key(lun.disk, group));
        if (move == nullptr && change == nullptr)
            return;

        const std::string before = state_of(disk, old_group);
        const std::string after =
            change != nullptr ? value_after(*change, usual ? "alua.state" : "state", kActive)
                              : state_of(disk, group);
        if (!before.empty() && serves_io(after) != serves_io(before))
            add_harms(move != nullptr ? *move : *change, lun, after);
    }

  private:
    [[nodiscard]] Step *step_for(const std::string &key) const {
        const auto found = steps_.find(key);
        return found == steps_.end() ? nullptr : found->second;
    }

    static std::string value_after(const Step &step, const std::string &setting,
                                   const std::string &otherwise) {
        if (step.action == Step::Action::Set)
            return step.value;
        for (const auto &[file, value] : step.inherited)
            if (file == find_spec(*step.object.schema, setting)->file)
                return value;
        const auto given = step.object.settings.find(setting);
        return given == step.object.settings.end() ? otherwise : given->second;
    }

    void add_harms(Step &step, const Object &lun, const std::string &state) const {
        if (serves_io(state)) {
            step.add_harm(Harm::Kind::PathState,
                          fmt::format("{} becomes {}, perhaps while another head serves the disk",
                                      lun.label, state_spec().show(state)));
            step.harms.back().mistake = true;
            return;
        }
        for (const auto &[who, login] : *outlook_->now.logins)
            if (who.first == lun.target)
                step.add_harm(Harm::Kind::EndsIo,
                              fmt::format("{} is connected, and {} becomes {}", who.second,
                                          lun.label, state_spec().show(state)));
    }

    const Outlook *outlook_;
    std::map<std::string, Step *> steps_;
};

} // namespace

void assess_paths(const Outlook &outlook, Plan &plan) {
    const PathRules rules(outlook, plan);
    for (const auto &[key, object] : outlook.now.sides->running)
        if (object.kind == Object::Kind::Lun && (outlook.stays(key) || outlook.is_made(key)) &&
            outlook.now.running->disks.contains(object.disk))
            rules.check(key, object);
}

} // namespace strait
