// SPDX-License-Identifier: GPL-2.0
// alua.
#include <algorithm>

#include "straitctl/config_edit.hpp"
#include "straitctl/edit.hpp"
#include "straitctl/heads.hpp"
#include "straitctl/output.hpp"
#include "straitctl/paths.hpp"
#include "straitctl/sessions.hpp"
#include "straitctl/tables.hpp"

namespace strait {
namespace {

class PathSwitch {
  public:
    PathSwitch(const Context &context, const AluaOptions &options)
        : machine_(&context.machine), options_(&options), edit_(context, options.guards),
          config_(edit_.before), running_(read_running(context.machine).config),
          all_(read_path_groups(context.machine, running_)) {
        const auto state = state_spec().accept(options.state);
        if (!state)
            throw Error("a state must be {}, not '{}'", state_spec().describe_accepted(),
                        options.state);
        state_ = *state;
        narrow_to_own_head(*machine_, config_);
        choose_groups();
    }

    Applied carry_out() {
        Applied applied;
        for (const PathGroup &group : chosen_) {
            if (group.state == state_)
                continue;
            applied.changes.push_back(fmt::format("make the ALUA group {} of {} {}, from {}",
                                                  group.name, group.disk, state_spec().show(state_),
                                                  state_spec().show(group.state)));
            if (const auto initiator = stranded_by(group))
                applied.warnings.push_back(
                    {{Harm::Kind::EndsIo,
                      fmt::format("{} is connected, and no path to the disk {} would be left",
                                  *initiator, group.disk),
                      group.disk},
                     applied.changes.back(),
                     options_->guards.force});
        }
        applied.refused = !applied.warnings.empty() && !options_->guards.force;
        if (applied.refused || options_->guards.dry_run)
            return applied;

        // A restart in between then finds the path less active than was meant, and never more.
        if (!serves_io(state_))
            save_states();
        switch_paths(*machine_, running_, chosen_, state_, Seconds(options_->timeout));
        if (serves_io(state_))
            save_states();
        return applied;
    }

    [[nodiscard]] const Request &request() const { return edit_.request; }

  private:
    void choose_groups() {
        for (const std::string &disk : options_->disks)
            if (!running_.disks.contains(disk))
                throw Error("no disk '{}' is running", disk);
        if (!config_.head.empty() && !options_->group.empty() && options_->group != config_.head)
            throw Error("this head's only ALUA group is {}", config_.head);
        const std::set<std::string> disks =
            options_->disks.empty()
                ? disks_of_file(*machine_, edit_.request.file, config_, running_)
                : std::set(options_->disks.begin(), options_->disks.end());
        const std::string name = config_.head.empty() ? options_->group : config_.head;
        std::ranges::copy_if(all_, std::back_inserter(chosen_), [&](const PathGroup &group) {
            return disks.contains(group.disk) &&
                   (name.empty() ? !group.luns.empty() : group.name == name);
        });
        if (chosen_.empty())
            throw Error("no such ALUA group is running; 'straitctl alua' lists them");
        const auto of_one_disk = [](const PathGroup &a, const PathGroup &b) {
            return a.disk == b.disk;
        };
        if (const auto first = std::ranges::adjacent_find(chosen_, of_one_disk);
            first != chosen_.end())
            throw Error("the disk {} has LUNs in several ALUA groups; choose a --group",
                        first->disk);
    }

    // A group without LUNs here stands for another machine's, as a head does.
    [[nodiscard]] std::optional<std::string> stranded_by(const PathGroup &group) {
        const auto is_other_path = [&](const PathGroup &other) {
            return other.name != group.name &&
                   (other.luns.empty() ? other.name != kDefaultGroup : serves_io(other.state));
        };
        if (!config_.head.empty() || serves_io(state_) || !serves_io(group.state) ||
            std::ranges::any_of(std::ranges::equal_range(all_, group.disk, {}, &PathGroup::disk),
                                is_other_path))
            return std::nullopt;
        if (!logins_)
            logins_ = read_logins(*machine_, running_);
        for (const auto &[who, login] : *logins_)
            for (const auto &[target, lun] : group.luns)
                if (who.first == target)
                    return who.second;
        return std::nullopt;
    }

    // The file says how a group comes up, which must not be more active than it is now. A head's
    // always comes up on standby.
    void save_states() {
        std::vector<KeyPath> paths;
        for (const PathGroup &group : chosen_) {
            const auto disk = edit_.before.disks.find(group.disk);
            if (!config_.head.empty() || disk == edit_.before.disks.end())
                continue;
            const auto given = disk->second.groups.find(group.name);
            if ((given != disk->second.groups.end() && given->second.settings.contains("state")) ||
                (group.name == kDefaultGroup && !serves_io(state_)))
                paths.push_back({"disks", group.disk, "alua", group.name, "state"});
        }
        edit_.text = with_values(edit_.text, paths, in_quotes(state_spec().show(state_)));
        edit_.save();
    }

    const Machine *machine_;
    const AluaOptions *options_;
    Edit edit_;
    Config config_;
    Config running_;
    std::vector<PathGroup> all_;
    std::vector<PathGroup> chosen_;
    std::optional<Logins> logins_;
    std::string state_;
};

Json describe_path_groups(const Machine &machine) {
    Json groups = Json::array();
    for (const PathGroup &group : read_path_groups(machine, read_running(machine).config))
        if (!group.luns.empty() || group.name != kDefaultGroup)
            groups.push_back({{"disk", group.disk},
                              {"group", group.name},
                              {"id", group.id},
                              {"state", state_spec().show(group.state)},
                              {"preferred", group.preferred},
                              {"luns", group.luns.size()}});
    return groups;
}

} // namespace

int run_alua(const Context &context, const AluaOptions &options) {
    if (!options.state.empty()) {
        PathSwitch change(context, options);
        const Applied applied = change.carry_out();
        return report(applied, change.request(), context.json,
                      {{"groups", describe_path_groups(context.machine)}});
    }

    const Json groups = describe_path_groups(context.machine);
    std::vector<Words> rows{{"DISK", "GROUP", "ID", "STATE", "PREFERRED", "LUNS"}};
    for (const Json &group : groups)
        rows.push_back(cells(group, {"disk", "group", "id", "state", "preferred", "luns"}));
    if (context.json)
        print_json({{"groups", groups}});
    else
        print_text(format_table(rows));
    return 0;
}

} // namespace strait
