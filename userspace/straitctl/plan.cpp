// SPDX-License-Identifier: GPL-2.0
#include "straitctl/plan.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "straitctl/snapshot.hpp"

namespace strait {
namespace {

using Kind = Object::Kind;
using Action = Step::Action;
using Entry = const Objects::value_type *;

std::vector<Entry> in_order_of_making(const Objects &objects) {
    std::vector<Entry> entries;
    for (const auto &entry : objects)
        entries.push_back(&entry);
    std::ranges::sort(entries, [](Entry a, Entry b) {
        return a->second.kind != b->second.kind
                   ? a->second.kind < b->second.kind
                   : strverscmp(a->first.c_str(), b->first.c_str()) < 0;
    });
    return entries;
}

Step step_for(Action action, const std::string &key, const Object &object) {
    Step step;
    step.action = action;
    step.key = key;
    step.object = object;
    return step;
}

class Planner {
  public:
    explicit Planner(const Sides &sides) : sides_(&sides) {}

    Plan plan() {
        const std::vector<Entry> running = in_order_of_making(sides_->running);
        for (const Entry entry : std::views::reverse(running))
            judge(entry->first, entry->second);
        for (const Entry entry : std::views::reverse(running))
            remove_if_doomed(entry->first, entry->second);
        for (const Entry entry : in_order_of_making(sides_->wanted))
            provide(entry->first, entry->second);

        // A removal ends sessions, which no undoing brings back. So it comes last if it can.
        plan_.steps.insert(must_make_room_ ? plan_.steps.end() : plan_.steps.begin(),
                           additions_.begin(), additions_.end());
        return std::move(plan_);
    }

  private:
    [[nodiscard]] const Object *wanted(const std::string &key) const {
        const auto found = sides_->wanted.find(key);
        return found == sides_->wanted.end() ? nullptr : &found->second;
    }

    bool must_be_replaced(const std::string &key, const Object &object, const Object &goal) {
        if (goal.identity == object.identity)
            return false;
        if (const auto other = sides_->shared.find(key); other != sides_->shared.end())
            plan_.faults.push_back(
                {key, fmt::format("{} is in the way of {}, and {} names it. Change it there",
                                  object.label, goal.label, other->second)});
        else if (!sides_->managed.contains(key))
            plan_.faults.push_back(
                {key, fmt::format("{} is in the way of {}, and straitctl did not make it. Remove "
                                  "it, or describe it as 'straitctl dump' does",
                                  object.label, goal.label)});
        return true;
    }

    bool is_unwanted(const std::string &key, const Object &object) {
        if (const Object *goal = wanted(key))
            return must_be_replaced(key, object, *goal);
        const bool disabled = object.kind == Kind::Enabling && wanted(object.parent) != nullptr;
        if (!disabled && !sides_->managed.contains(key))
            return false;

        const auto other = sides_->shared.find(key);
        if (other == sides_->shared.end())
            return true;
        if (disabled || object.kind == Kind::Mapping)
            plan_.notes.push_back(fmt::format("{} stays{}, since {} names it too", object.label,
                                              disabled ? " enabled" : "", other->second));
        return false;
    }

    [[nodiscard]] std::optional<std::string> user_of(const std::string &key) const {
        for (const auto *users : {&users_, &sides_->foreign_users})
            if (const auto user = users->find(key); user != users->end())
                return user->second;
        return std::nullopt;
    }

    // Without its group, a LUN would be in the default one, whatever that one's state is.
    void keep_group_of(const std::string &key, const Object &lun) {
        const Object *goal = wanted(key);
        if (goal == nullptr || sides_->deferred.contains(key) ||
            (goal->group.empty() && !sides_->managed.contains(key + "#alua_group")))
            users_.emplace(
                group_key(lun.disk, read_setting(lun.folder, lun_schema().front()).value_or("")),
                lun.label);
    }

    // Whatever depends on an object has been judged before it.
    void judge(const std::string &key, const Object &object) {
        if (!sides_->deferred.contains(key) && is_unwanted(key, object)) {
            const auto user = user_of(key);
            if (!user) {
                doomed_.insert(key);
                return;
            }
            if (object.kind == Kind::Disk || object.kind == Kind::Lun ||
                (object.kind == Kind::Group && wanted(key) != nullptr))
                plan_.faults.push_back(
                    {key,
                     fmt::format(
                         "{} would have to go, but {} uses it, and straitctl did not make that",
                         object.label, *user)});
            else
                plan_.notes.push_back(fmt::format("{} stays for {}, which straitctl did not make",
                                                  object.label, *user));
            spared_.insert(key);
        }
        for (const std::string &needed : {object.parent, object.linked})
            if (!needed.empty())
                users_.emplace(needed, object.kind == Kind::Group ? "its ALUA group " + object.group
                                                                  : object.label);
        if (object.kind == Kind::Lun)
            keep_group_of(key, object);
    }

    void remove_if_doomed(const std::string &key, const Object &object) {
        // A target that stays for others must stay within their reach.
        if (!doomed_.contains(key) ||
            (object.kind >= Kind::Portal && spared_.contains(object.parent)))
            return;
        // Its successor, or a new disk, group or portal, may need its folder, device, ID or
        // address.
        must_make_room_ = must_make_room_ || wanted(key) != nullptr || object.kind == Kind::Disk ||
                          object.kind == Kind::Group || object.kind == Kind::Portal;
        plan_.steps.push_back(step_for(Action::Remove, key, object));
        if (object.kind == Kind::Lun)
            old_luns_.emplace(object.disk, &object);
    }

    void adjust(const std::string &key, const Object &object, const Spec &spec) {
        const auto given = object.settings.find(spec.name);
        const bool dropped = given == object.settings.end();
        if (const std::string setting = key + "#" + spec.name;
            dropped && (!spec.fallback || !sides_->managed.contains(setting) ||
                        sides_->shared.contains(setting)))
            return;

        const std::string value = dropped ? *spec.fallback : given->second;
        if (spec.is_path_state() && sides_->managed.contains(state_key(key, spec, value)))
            return;
        const std::string now =
            read_setting(object.folder, spec).value_or(spec.fallback.value_or(""));
        if (value == now || (value == kHidden && spec.is_secret()))
            return;
        // No apply could carry this step out, so it would be pending for ever.
        if (spec.need() == Spec::Need::Hint && !present(object.folder / spec.file)) {
            plan_.notes.push_back(fmt::format("{} goes without {} = {}, which this kernel lacks",
                                              object.label, spec.name, value));
            return;
        }
        Step &step = additions_.emplace_back(step_for(Action::Set, key, object));
        step.spec = &spec;
        step.value = value;
        step.old_value = now;
    }

    // A secret that dump has hidden can be kept, but not guessed.
    void check_hidden_secrets(const std::string &key, const Object &object, bool exists) {
        for (const auto &[name, value] : object.settings) {
            const Spec &spec = *find_spec(*object.schema, name);
            if (spec.is_secret() && value == kHidden &&
                (!exists || read_setting(object.folder, spec).value_or("").empty()))
                plan_.faults.push_back(
                    {key, fmt::format("{} of {} is \"{}\", and there is none to keep. Fill it in, "
                                      "or make the file with 'straitctl dump --output'",
                                      name, object.label, kHidden)});
        }
    }

    // A LUN may have another number or target than the one that it replaces.
    [[nodiscard]] const Object *predecessor(const std::string &key, const Object &object) const {
        if (object.kind == Kind::Disk || object.kind == Kind::Group)
            return doomed_.contains(key) ? &sides_->running.at(key) : nullptr;
        const auto [first, last] = old_luns_.equal_range(object.disk);
        if (object.kind != Kind::Lun || first == last)
            return nullptr;
        const auto same = std::find_if(
            first, last, [&](const auto &lun) { return lun.second->target == object.target; });
        return (same == last ? first : same)->second;
    }

    // The state of this head's groups, if they agree and this file has brought them up.
    [[nodiscard]] FileValues state_of_head(const std::string &head) {
        if (!head_states_) {
            head_states_.emplace();
            for (const auto &[key, group] : sides_->running)
                if (group.kind == Kind::Group && group.group == head &&
                    sides_->managed.contains(state_key(key, state_spec(), kStandby)))
                    head_states_->insert(
                        read_setting(group.folder, state_spec()).value_or(kStandby));
        }
        return head_states_->size() == 1 ? FileValues{{state_spec().file, *head_states_->begin()}}
                                         : FileValues();
    }

    // Whether it is for the file to say what a file in the object's folder holds.
    [[nodiscard]] bool is_the_files(const std::string &key, const Object &object,
                                    const Spec &spec) const {
        const auto given = object.settings.find(spec.name);
        if (spec.is_path_state())
            return given != object.settings.end() &&
                   !sides_->managed.contains(state_key(key, spec, given->second));
        return given != object.settings.end() || sides_->managed.contains(key + "#" + spec.name);
    }

    // An object that is made anew keeps what others have set on it, such as a path's state.
    [[nodiscard]] FileValues inheritance(const std::string &key, const Object &object) {
        const Object *old = predecessor(key, object);
        if (old == nullptr)
            return object.is_head ? state_of_head(object.group) : FileValues();
        // A disk's label has its path.
        const bool same_storage = old->label == object.label;
        FileValues values = take_snapshot(*old);
        std::erase_if(values, [&](const auto &entry) {
            const std::string &file = entry.first;
            const auto spec = std::ranges::find(*object.schema, file, &Spec::file);
            const bool known = spec != object.schema->end();
            if (known && is_the_files(key, object, *spec))
                return true;
            if (file.starts_with("attrib/"))
                return !same_storage || !known || spec->need() == Spec::Need::Hint;
            return file == "info" || file == "enable" || file == "udev_path" ||
                   file == "tg_pt_gp_id" || file == "wwn/vpd_unit_serial" ||
                   file == "wwn/company_id" ||
                   (file == "wwn/product_id" &&
                    (!same_storage || sides_->managed.contains(key + "#emulate_model_alias") ||
                     object.settings.contains("emulate_model_alias")));
        });
        return values;
    }

    void provide(const std::string &key, const Object &object) {
        const auto running = sides_->running.find(key);
        const bool exists = running != sides_->running.end() && !doomed_.contains(key);
        const bool deferred = sides_->deferred.contains(key);
        if (deferred && (!exists || running->second.identity != object.identity))
            return;
        plan_.managed.insert(key);
        for (const auto &[name, value] : object.settings) {
            plan_.managed.insert(fmt::format("{}#{}", key, name));
            if (const Spec &spec = *find_spec(*object.schema, name);
                spec.is_path_state() &&
                (!deferred || sides_->managed.contains(state_key(key, spec, value))))
                plan_.managed.insert(state_key(key, spec, value));
        }
        if (deferred)
            return;

        check_hidden_secrets(key, object, exists);
        if (!exists)
            additions_.emplace_back(step_for(Action::Make, key, object)).inherited =
                inheritance(key, object);
        else
            for (const Spec &spec : *object.schema)
                adjust(key, object, spec);
    }

    const Sides *sides_;
    Plan plan_;
    std::map<std::string, std::string> users_; // a label of something that stays and needs it
    std::set<std::string> doomed_;
    std::set<std::string> spared_;
    std::multimap<std::string, const Object *> old_luns_; // those that go, by their disk
    std::vector<Step> additions_;
    std::optional<std::set<std::string>> head_states_;
    bool must_make_room_ = false;
};

} // namespace

std::string state_key(const std::string &key, const Spec &spec, const std::string &value) {
    return fmt::format("{}#{}={}", key, spec.name, value);
}

Plan make_plan(const Sides &sides) {
    Plan plan = Planner(sides).plan();
    // What is put off is still this file's to remove later.
    for (const std::string &key : sides.deferred) {
        if (!sides.managed.contains(key) || !sides.running.contains(key))
            continue;
        plan.managed.insert(key);
        // Its settings, since '$' follows '#'.
        plan.managed.insert(sides.managed.lower_bound(key + "#"),
                            sides.managed.lower_bound(key + "$"));
    }
    return plan;
}

} // namespace strait
