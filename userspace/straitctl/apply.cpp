// SPDX-License-Identifier: GPL-2.0
#include "straitctl/apply.hpp"

#include <unistd.h>

#include <algorithm>

#include "straitctl/comparison.hpp"
#include "straitctl/drivers.hpp"
#include "straitctl/heads.hpp"
#include "straitctl/reservations.hpp"
#include "straitctl/saved_copy.hpp"

namespace strait {
namespace {

void append(Words &words, const Words &more) {
    words.insert(words.end(), more.begin(), more.end());
}

class Applier {
  public:
    Applier(const Machine &machine, Config config, const Request &request)
        : machine_(&machine), request_(&request), present_(look()),
          acceptance_(is_service() || (request.force && !request.previous)
                          ? "accepted#" + uuid_for(format_config(config, Secrets::Hidden))
                          : ""),
          restored_(restored_without_inquiry(config)),
          comparison_(present_, std::move(config), request.file, claim()) {
        append(applied_.notes, comparison_.config().remarks);
        applied_.waiting = comparison_.binding().reasons;
    }

    Applied apply() {
        Drivers drivers = load(true);
        decide(drivers);
        if (!request_->dry_run && !applied_.refused) {
            const bool predicted_none = drivers.loaded.empty();
            drivers = load(false);
            // modprobe.d may have given them other values than their defaults.
            if (!predicted_none)
                decide(drivers);
        }
        for (const std::string &module : drivers.loaded)
            applied_.changes.push_back("load " + module);
        append(applied_.notes, drivers.notes);
        append(applied_.failures, drivers.failures);
        for (const Fault &fault : plan_.faults)
            applied_.failures.push_back(fault.text);

        const bool pretend = request_->dry_run || applied_.refused;
        report(pretend ? foresee() : carry_out(), pretend);
        return std::move(applied_);
    }

  private:
    [[nodiscard]] bool is_service() const { return request_->scope == Request::Scope::Service; }

    Present look() {
        Present present{machine_, read_running(*machine_), {}, {}};
        present.logins = read_logins(*machine_, present.running.config);
        try {
            present.history = load_history(*machine_);
        } catch (const Error &error) {
            if (!is_service() && !request_->stops)
                throw;
            applied_.notes.emplace_back(error.what());
            history_is_damaged_ = true;
        }
        present.history.observe(*machine_, present.running.config, present.logins);
        return present;
    }

    // That a state has been set, only the note can say.
    static Managed without_states(Managed keys) {
        std::erase_if(keys, [](const std::string &key) {
            return key.find("#state=") != std::string::npos ||
                   key.find("#alua.state=") != std::string::npos;
        });
        return keys;
    }

    // targetcli does not save INQUIRY's texts. What lacks only those is this file's to make anew.
    [[nodiscard]] Managed restored_without_inquiry(const Config &config) const {
        const auto &running = present_.running.config.disks;
        if (std::ranges::none_of(config.disks, [&](const auto &disk) {
                return running.contains(disk.first) &&
                       has_other_inquiry(disk.second, running.at(disk.first));
            }))
            return {};
        Config plain = config;
        for (auto &[name, disk] : plain.disks)
            for (const char *key : kInquiryTexts)
                disk.settings.erase(key);
        const Plan plan = Comparison(present_, std::move(plain), request_->file, {}).plan();
        return plan.faults.empty() ? without_states(plan.managed) : Managed();
    }

    // What the file named before it was changed is its own, whoever has brought that up.
    Managed claim() {
        Managed claimed = request_->claimed;
        claimed.merge(restored_);
        if (!request_->previous)
            return claimed;
        const Plan plan = Comparison(present_, *request_->previous, request_->file, {}).plan();
        claimed.merge(without_states(plan.managed));
        for (const Step &step : plan.steps)
            for (const Harm &harm : step.harms)
                if (harm.disk != request_->disk && !request_->stops)
                    earlier_harms_.insert(harm.text);
        return claimed;
    }

    [[nodiscard]] Drivers load(bool dry_run) const {
        // The kernel's driver may be serving this very file, from when Strait's could not be had.
        std::set<Protocol> tolerate_conflict;
        for (const auto &[key, target] : comparison_.config().targets)
            if (is_service() || comparison_.ownership().own().contains(target_key(target)))
                tolerate_conflict.insert(target.protocol);
        return load_drivers(*machine_, comparison_.config(), tolerate_conflict, dry_run);
    }

    // No file has been applied since boot; or this one has not, and nobody is logged in.
    [[nodiscard]] bool is_boot() const {
        const Ownership &ownership = comparison_.ownership();
        return ownership.own().empty() && (!ownership.has_other_files() || present_.logins.empty());
    }

    [[nodiscard]] bool is_accepted() const {
        return request_->force || is_boot() || comparison_.ownership().own().contains(acceptance_);
    }

    [[nodiscard]] bool allows(const Step &step, const Harm &harm) const {
        if (request_->force)
            return !earlier_harms_.contains(harm.text);
        if (request_->lun_chosen)
            return harm.kind == Harm::Kind::LunNumber && !harm.in_use &&
                   harm.disk == request_->disk;
        // What comes late is still part of the boot, unless the file has changed since.
        return is_service() && !harm.mistake &&
               (is_boot() || (step.action == Step::Action::Make && is_accepted()));
    }

    void decide(const Drivers &drivers) {
        comparison_.leave_out_tuning(drivers.missing);
        if (drivers.without_limits)
            comparison_.leave_out_limits();
        plan_ = comparison_.plan();
        if (!is_service())
            refuse_faults(drivers);

        held_.clear();
        applied_.warnings.clear();
        for (const Step &step : plan_.steps) {
            for (const Harm &harm : step.harms) {
                const bool allowed = allows(step, harm);
                applied_.warnings.push_back({harm, step.describe(), allowed});
                if (!allowed)
                    held_.insert(step.key);
                // Its ACL would let the initiator in, if only to nothing.
                if (!allowed && harm.mistake && step.object.kind == Object::Kind::Mapping)
                    held_.insert(step.object.parent);
            }
        }
        (is_service() ? applied_.held_back : applied_.refused) = !held_.empty();
    }

    void refuse_faults(const Drivers &drivers) const {
        if (!comparison_.binding().faults.empty())
            throw Error("{}", comparison_.binding().faults.front().text);
        if (request_->scope == Request::Scope::Whole && !applied_.waiting.empty())
            throw Error("{}. With --wait, the rest is applied now, and this when it appears",
                        applied_.waiting.front());
        if (!plan_.faults.empty())
            throw Error("{}", plan_.faults.front().text);
        if (!drivers.failures.empty())
            throw Error("{}", drivers.failures.front());
    }

    // If nothing is removed, a disk that was to get another's storage must wait too.
    [[nodiscard]] std::set<std::string> held_without_removals() const {
        std::set<std::string> held = held_;
        for (const auto &[holder, name] : comparison_.binding().taken_from)
            held.insert(disk_key(name));
        return held;
    }

    [[nodiscard]] Progress foresee() const {
        Progress progress;
        if (applied_.held_back)
            progress.done = possible_additions(plan_.steps, held_without_removals());
        else
            for (const Step &step : plan_.steps)
                progress.done.push_back(&step);
        return progress;
    }

    // Removals stay all or none even for the service, since half of them could strand a disk.
    Progress run_for_service() {
        const auto removes = [](const Step &step) { return step.action == Step::Action::Remove; };
        if (held_.empty() && std::ranges::any_of(plan_.steps, removes)) {
            try {
                return run_all_or_none(plan_.steps, Spec::Need::Optional);
            } catch (const Undone &error) {
                applied_.failures.emplace_back(error.what());
            }
        }
        return run_additions(plan_.steps, held_without_removals(), Spec::Need::Optional);
    }

    Progress run() {
        const std::vector<fs::path> fabrics =
            make_fabric_folders(*machine_, comparison_.config(), applied_.failures);
        if (present_.running.config.disks.empty() && !comparison_.config().disks.empty())
            choose_database(machine_->lio());
        if (is_service())
            return run_for_service();
        try {
            if (!applied_.failures.empty())
                throw Undone("{}", applied_.failures.front());
            return run_all_or_none(plan_.steps, Spec::Need::Hint);
        } catch (const Undone &) {
            for (const fs::path &fabric : fabrics)
                rmdir(fabric.c_str());
            comparison_.ownership().save(comparison_.ownership().own());
            throw;
        }
    }

    // The keys of the paths' states that a step sets.
    static Words states_set_by(const Step &step) {
        Words keys;
        for (const auto &[name, value] : step.object.settings)
            if (const Spec &spec = *find_spec(*step.object.schema, name);
                spec.is_path_state() && (step.action == Step::Action::Make || step.sets(name)))
                keys.push_back(state_key(step.key, spec, value));
        return keys;
    }

    Progress carry_out() {
        if (!acceptance_.empty() && is_accepted())
            plan_.managed.insert(acceptance_);
        // Noted first, so that the next run knows what to clear away if this one is killed.
        Managed both = comparison_.ownership().own();
        both.insert(plan_.managed.begin(), plan_.managed.end());
        // A state counts as set once it is.
        for (const Step &step : plan_.steps)
            for (const std::string &key : states_set_by(step))
                both.erase(key);
        comparison_.ownership().save(both);
        remember();

        Progress progress = run();
        for (const Step *step : progress.done)
            for (const std::string &key : states_set_by(*step))
                both.insert(key);
        comparison_.ownership().save(
            applied_.held_back || !applied_.failures.empty() ? both : plan_.managed);
        if (!progress.done.empty())
            remember_changes(progress);
        return progress;
    }

    void remember_changes(const Progress &progress) {
        std::set<std::string> made;
        for (const Step *step : progress.done)
            if (step->action == Step::Action::Make)
                made.insert(step->key);
        const Config running = read_running(*machine_).config;
        present_.history.observe(*machine_, running, read_logins(*machine_, running), made);
        remember();
    }

    void remember() try {
        if (!history_is_damaged_)
            save_history(*machine_, present_.history);
    } catch (const Error &error) {
        history_is_damaged_ = true;
        applied_.notes.push_back(fmt::format(
            "{}, so a LUN number that is freed now may be given to another disk", error.what()));
    }

    void report(const Progress &progress, bool pretend) {
        Changes changes;
        for (const Step *step : progress.done) {
            applied_.changes.push_back(step->describe());
            if (step->action == Step::Action::Remove)
                changes.removed.insert(step->key);
            else if (step->action == Step::Action::Set)
                changes.set[step->key].emplace_back(step->spec->file, step->value);
        }
        append(applied_.changes, update_saved_copies(*machine_, present_.running.config, changes,
                                                     pretend, applied_.notes));

        const auto running = read_service_guid(*machine_);
        if (const auto wanted = comparison_.config().service_guid;
            running && wanted && running != wanted)
            applied_.notes.push_back(fmt::format(
                "the service GUID stays 0x{:016x} until strait_srp is loaded anew", *running));
        append(applied_.notes, plan_.notes);
        append(applied_.notes, progress.notes);
        append(applied_.failures, progress.failures);
    }

    const Machine *machine_;
    const Request *request_;
    Applied applied_;
    bool history_is_damaged_ = false;
    std::set<std::string> earlier_harms_; // their texts
    Present present_;
    std::string acceptance_; // in the note of what is managed, says that this text may do harm
    Managed restored_;
    Comparison comparison_;
    Plan plan_;
    std::set<std::string> held_; // the keys of the steps that must not run
};

} // namespace

Descriptor lock_target(const Machine &machine) {
    return lock_file(machine.notes() / "lock");
}

Config load_config(const fs::path &file) {
    Config config = parse_config(read_file(file), file);
    if (config.has_secrets() && fs::is_regular_file(file) &&
        (fs::status(file).permissions() & fs::perms::others_read) != fs::perms::none)
        throw Error("{} holds CHAP secrets, and everybody can read it; run: chmod 600 {}",
                    file.string(), shell_word(file.string()));
    return config;
}

Applied apply_config(const Machine &machine, Config config, const Request &request) {
    narrow_to_own_head(machine, config);
    // Only to learn which addresses are those of RDMA ports, which can be done without.
    if (!request.dry_run && config.uses(Protocol::Iser) && machine.is_installed("rdma_ucm"))
        machine.load_module("rdma_ucm");
    return Applier(machine, std::move(config), request).apply();
}

Applied stop_config(const Machine &machine, Request request) {
    Words notes;
    request.stops = true;
    request.previous.emplace();
    try {
        Config config = parse_config(read_file(request.file), request.file);
        narrow_to_own_head(machine, config);
        request.previous = std::move(config);
    } catch (const Error &error) {
        notes.push_back(fmt::format("{}; only what it has brought up is stopped", error.what()));
    }
    Applied applied = apply_config(machine, {}, request);
    append(applied.notes, notes);
    return applied;
}

} // namespace strait
