// SPDX-License-Identifier: GPL-2.0
#include "straitctl/plan.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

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
        Plan plan{std::move(removals_), std::move(managed_), std::move(notes_)};
        plan.steps.insert(must_make_room_ ? plan.steps.end() : plan.steps.begin(),
                          additions_.begin(), additions_.end());
        return plan;
    }

  private:
    [[nodiscard]] const Object *wanted(const std::string &key) const {
        const auto found = sides_->wanted.find(key);
        return found == sides_->wanted.end() ? nullptr : &found->second;
    }

    [[nodiscard]] bool is_unwanted(const std::string &key, const Object &object) const {
        if (const Object *goal = wanted(key)) {
            if (goal->identity != object.identity && !sides_->managed.contains(key))
                throw Error("{} is in the way of {}, and straitctl did not make it. Remove it, or "
                            "describe it as 'straitctl dump' does",
                            object.label, goal->label);
            return goal->identity != object.identity;
        }
        if (object.kind == Kind::Enabling && wanted(object.parent) != nullptr)
            return true;
        return sides_->managed.contains(key);
    }

    // Whatever depends on an object has been judged before it.
    void judge(const std::string &key, const Object &object) {
        auto user = users_.find(key);
        if (const auto foreign = sides_->foreign_users.find(key);
            foreign != sides_->foreign_users.end())
            user = users_.insert(*foreign).first;

        if (!sides_->deferred.contains(key) && is_unwanted(key, object)) {
            if (user == users_.end()) {
                doomed_.insert(key);
                return;
            }
            if (object.kind == Kind::Disk || object.kind == Kind::Lun)
                throw Error("{} would have to go, but {} uses it, and straitctl did not make that",
                            object.label, user->second);
            notes_.push_back(fmt::format("{} stays for {}, which straitctl did not make",
                                         object.label, user->second));
            spared_.insert(key);
        }
        for (const std::string &needed : {object.parent, object.linked})
            if (!needed.empty())
                users_.emplace(needed, object.label);
    }

    void remove_if_doomed(const std::string &key, const Object &object) {
        // A target that stays for others must stay within their reach.
        if (!doomed_.contains(key) ||
            (object.kind >= Kind::Portal && spared_.contains(object.parent)))
            return;
        // Its successor, or a new disk or portal, may need its folder, device or address.
        must_make_room_ = must_make_room_ || wanted(key) != nullptr || object.kind == Kind::Disk ||
                          object.kind == Kind::Portal;
        Step &step = removals_.emplace_back(Step{Action::Remove, object, nullptr, "", ""});
        step.object.settings = read_settings(object.folder, *object.schema);
    }

    void adjust(const std::string &key, const Object &object, const Spec &spec) {
        const auto given = object.settings.find(spec.name);
        const bool dropped = given == object.settings.end();
        if (dropped && (!spec.fallback || !sides_->managed.contains(key + "#" + spec.name)))
            return;

        const std::string value = dropped ? *spec.fallback : given->second;
        const std::string now =
            read_setting(object.folder, spec).value_or(spec.fallback.value_or(""));
        if (value != now && (value != kHidden || !spec.is_secret()))
            additions_.push_back({Action::Set, object, &spec, value, now});
    }

    // A secret that dump has hidden can be kept, but not guessed.
    static void check_hidden_secrets(const Object &object, bool exists) {
        for (const auto &[name, value] : object.settings) {
            const Spec &spec = *find_spec(*object.schema, name);
            if (spec.is_secret() && value == kHidden &&
                (!exists || read_setting(object.folder, spec).value_or("").empty()))
                throw Error(
                    "{} of {} is \"{}\", and there is none to keep. Fill it in, or make the file "
                    "with 'straitctl dump --output'",
                    name, object.label, kHidden);
        }
    }

    void provide(const std::string &key, const Object &object) {
        const bool exists = sides_->running.contains(key) && !doomed_.contains(key);
        if (sides_->deferred.contains(key) && !exists)
            return;
        managed_.insert(key);
        for (const auto &[name, value] : object.settings)
            managed_.insert(fmt::format("{}#{}", key, name));
        if (sides_->deferred.contains(key))
            return;

        check_hidden_secrets(object, exists);
        if (!exists)
            additions_.push_back({Action::Make, object, nullptr, "", ""});
        else
            for (const Spec &spec : *object.schema)
                adjust(key, object, spec);
    }

    const Sides *sides_;
    std::map<std::string, std::string> users_; // a label of something that stays and needs it
    std::set<std::string> doomed_;
    std::set<std::string> spared_;
    std::vector<Step> removals_;
    std::vector<Step> additions_;
    bool must_make_room_ = false;
    Managed managed_;
    Words notes_;
};

} // namespace

std::string Step::describe() const {
    const bool enabling = object.kind == Kind::Enabling;
    if (action == Action::Make)
        return (enabling ? "enable " : "add ") + object.label;
    if (action == Action::Remove)
        return (enabling ? "disable " : "remove ") + object.label;
    if (spec->is_secret())
        return fmt::format("change {} of {}", spec->name, object.label);
    return fmt::format("set {} of {} to '{}', from '{}'", spec->name, object.label, value,
                       old_value);
}

void Step::run() const {
    if (action == Action::Make)
        make_object(object);
    else if (action == Action::Remove)
        remove_object(object);
    else
        write_setting(object.folder, *spec, value);
}

void Step::undo() const {
    if (action == Action::Make)
        remove_object(object);
    else if (action == Action::Remove)
        make_object(object);
    else
        write_setting(object.folder, *spec, old_value);
}

Plan make_plan(const Sides &sides) {
    return Planner(sides).plan();
}

void run_steps(const std::vector<Step> &steps) {
    for (auto step = steps.begin(); step != steps.end(); ++step) {
        try {
            step->run();
        } catch (const Error &error) {
            Words trouble;
            for (auto done = std::make_reverse_iterator(step + 1); done != steps.rend(); ++done) {
                try {
                    done->undo();
                } catch (const Error &second) {
                    trouble.emplace_back(second.what());
                }
            }
            const std::string failure = fmt::format(
                "could not {}: {}; the kernel's log may say why", step->describe(), error.what());
            if (trouble.empty())
                throw Undone("{}. All is as it was", failure);
            throw Error(
                "{}. Putting things back failed too ({}), and the next apply will go on from here",
                failure, join(trouble, "; "));
        }
    }
}

} // namespace strait
