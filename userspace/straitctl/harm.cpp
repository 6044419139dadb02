// SPDX-License-Identifier: GPL-2.0
#include "straitctl/harm_rules.hpp"

namespace strait {

Outlook::Outlook(const Situation &situation, const Plan &plan) : now(situation) {
    for (const Step &step : plan.steps) {
        if (step.action == Step::Action::Set)
            changed_[step.key + "#" + step.spec->name] = step.value;
        else
            (step.action == Step::Action::Make ? made_ : removed_).insert(step.key);
    }
}

bool Outlook::runs(const std::string &key) const {
    return now.sides->running.contains(key);
}

bool Outlook::stays(const std::string &key) const {
    return runs(key) && !removed_.contains(key);
}

bool Outlook::is_made(const std::string &key) const {
    return made_.contains(key);
}

bool Outlook::changes(const std::string &key, const std::string &setting) const {
    return changed_.contains(key + "#" + setting);
}

Lookup Outlook::before(const std::string &key) const {
    const Object &object = now.sides->running.at(key);
    return settings_in(object.folder, *object.schema);
}

Lookup Outlook::after(const std::string &key) const {
    return [this, key](const std::string &name) {
        if (!is_made(key))
            return changes(key, name) ? changed_.at(key + "#" + name) : before(key)(name);
        const Object &object = now.sides->wanted.at(key);
        if (object.settings.contains(name))
            return object.settings.at(name);
        const Spec *spec = find_spec(*object.schema, name);
        return spec == nullptr ? "" : spec->fallback.value_or("");
    };
}

bool Outlook::is_logged_in(const Object &object) const {
    return now.logins->contains({object.target, object.initiator});
}

void assess(const Situation &situation, Plan &plan) {
    const Outlook outlook(situation, plan);
    assess_io(outlook, plan);
    assess_identity(outlook, plan);
    assess_paths(outlook, plan);
    assess_access(outlook, plan);
}

} // namespace strait
