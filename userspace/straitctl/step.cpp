// SPDX-License-Identifier: GPL-2.0
#include "straitctl/step.hpp"

#include <functional>
#include <ranges>

#include "straitctl/snapshot.hpp"

namespace strait {
namespace {

// One step, from just before it runs until there can be no more need to undo it.
class Attempt {
  public:
    explicit Attempt(const Step &step) : step_(&step) {
        if (step.action == Step::Action::Make && step.object.kind != Object::Kind::Enabling)
            return;
        link_name_ = link_name_in(step.object.folder);
        before_ = take_snapshot(step.object);
        // No setting changes a path's state, but a cluster may meanwhile.
        if (step.action == Step::Action::Set)
            std::erase_if(before_, [](const auto &file) {
                return file.first.starts_with("alua/") ||
                       file.first.starts_with("alua_access_stat");
            });
    }

    void run(Spec::Need tolerated, Progress &progress) const {
        const Object &object = step_->object;
        if (step_->action == Step::Action::Remove) {
            remove_object(object);
        } else if (step_->action == Step::Action::Make) {
            make_object(object);
            for (const Spec &spec : *object.schema)
                if (const auto value = object.settings.find(spec.name);
                    value != object.settings.end())
                    set(spec, value->second, tolerated, progress);
            restore_snapshot(object.folder, step_->inherited);
        } else if (!set(*step_->spec, step_->value, tolerated, progress)) {
            return;
        }
        progress.done.push_back(step_);
    }

    // Adds to `trouble` what cannot be put back.
    void undo(Words &trouble) const try {
        if (step_->action == Step::Action::Make)
            remove_object(step_->object);
        else if (step_->action == Step::Action::Remove)
            make_object(step_->object, link_name_);
        else
            write_setting(step_->object.folder, *step_->spec, step_->old_value);
        restore_snapshot(step_->object.folder, before_);
    } catch (const Error &error) {
        trouble.emplace_back(error.what());
    }

    // What no undoing brings back.
    void add_losses(std::set<std::string> &losses) const {
        for (const Harm &harm : step_->harms)
            if (harm.kind == Harm::Kind::EndsIo)
                losses.insert("connected initiators may have had I/O errors");
            else if (harm.kind == Harm::Kind::Reservations)
                losses.insert("reservations on the disk " + harm.disk + " may be lost");
        if (step_->action == Step::Action::Remove && step_->object.is_ramdisk)
            losses.insert("the ramdisk " + step_->object.disk + " may have lost its data");
    }

    [[nodiscard]] std::string failure(const Error &error) const {
        return fmt::format("could not {}: {}; the kernel's log may say why", step_->describe(),
                           error.what());
    }

  private:
    bool set(const Spec &spec, const std::string &value, Spec::Need tolerated,
             Progress &progress) const try {
        write_setting(step_->object.folder, spec, value);
        return true;
    } catch (const Error &error) {
        if (spec.need() > tolerated)
            throw;
        progress.notes.push_back(
            fmt::format("{} goes without {} = {}, which the kernel refuses ({})",
                        step_->object.label, spec.name, value, error.what()));
        return false;
    }

    const Step *step_;
    std::string link_name_;
    FileValues before_;
};

[[noreturn]] void roll_back(const std::vector<Attempt> &attempts, const Error &error) {
    Words trouble;
    std::set<std::string> losses;
    for (const Attempt &attempt : std::views::reverse(attempts)) {
        attempt.undo(trouble);
        attempt.add_losses(losses);
    }
    const std::string failure = attempts.back().failure(error);
    if (!trouble.empty()) {
        trouble.insert(trouble.end(), losses.begin(), losses.end());
        throw Error(
            "{}. Putting things back failed too ({}), and the next apply will go on from here",
            failure, join(trouble, "; "));
    }
    if (losses.empty())
        throw Undone("{}. All is as it was", failure);
    throw Undone("{}. The configuration is as it was, but {}", failure,
                 join({losses.begin(), losses.end()}, ", and "));
}

void for_each_addition(const std::vector<Step> &steps, const std::set<std::string> &held,
                       const std::function<bool(const Step &)> &succeeds) {
    // Objects that will not be as the configuration has them, so nothing may be built on them.
    std::set<std::string> unfit;
    for (const Step &step : steps)
        if (step.action == Step::Action::Remove ||
            (step.action == Step::Action::Make && held.contains(step.key)))
            unfit.insert(step.key);

    for (const Step &step : steps) {
        if (unfit.contains(step.object.parent) || unfit.contains(step.object.linked))
            unfit.insert(step.key);
        if (!unfit.contains(step.key) && !held.contains(step.key) && !succeeds(step))
            unfit.insert(step.key);
    }
}

} // namespace

const char *name_of(Harm::Kind kind) {
    switch (kind) {
    case Harm::Kind::EndsIo:
        return "ends_io";
    case Harm::Kind::Identity:
        return "identity";
    case Harm::Kind::LunNumber:
        return "lun_number";
    case Harm::Kind::Access:
        return "access";
    case Harm::Kind::PathState:
        return "path_state";
    default:
        return "reservations";
    }
}

std::string Step::describe() const {
    const bool enabling = object.kind == Object::Kind::Enabling;
    if (action == Action::Make)
        return (enabling ? "enable " : "add ") + object.label;
    if (action == Action::Remove)
        return (enabling ? "disable " : "remove ") + object.label;
    if (spec->is_secret())
        return fmt::format("change {} of {}", spec->name, object.label);
    return fmt::format("set {} of {} to '{}', from '{}'", spec->name, object.label,
                       spec->show(value), spec->show(old_value));
}

bool Step::sets(std::string_view setting) const {
    return action == Action::Set && spec->name == setting;
}

void Step::add_harm(Harm::Kind kind, std::string text) {
    harms.push_back({kind, std::move(text), object.disk, false, false});
}

Progress run_all_or_none(const std::vector<Step> &steps, Spec::Need tolerated) {
    Progress progress;
    std::vector<Attempt> attempts;
    for (const Step &step : steps) {
        try {
            attempts.emplace_back(step).run(tolerated, progress);
        } catch (const Error &error) {
            roll_back(attempts, error);
        }
    }
    return progress;
}

Progress run_additions(const std::vector<Step> &steps, const std::set<std::string> &held,
                       Spec::Need tolerated) {
    Progress progress;
    for_each_addition(steps, held, [&](const Step &step) {
        const Attempt attempt(step);
        try {
            attempt.run(tolerated, progress);
            return true;
        } catch (const Error &error) {
            progress.failures.push_back(attempt.failure(error));
            attempt.undo(progress.failures);
            return false;
        }
    });
    return progress;
}

std::vector<const Step *> possible_additions(const std::vector<Step> &steps,
                                             const std::set<std::string> &held) {
    std::vector<const Step *> possible;
    for_each_addition(steps, held, [&](const Step &step) {
        possible.push_back(&step);
        return true;
    });
    return possible;
}

} // namespace strait
