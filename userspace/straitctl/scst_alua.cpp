// SPDX-License-Identifier: GPL-2.0
// Converts SCST's device groups, which say in what state the paths to their devices are.
#include <algorithm>

#include "straitctl/scst.hpp"

namespace strait {
namespace {

constexpr std::size_t kMostScstTargetGroups = 64;

std::string scst_path_state(Stanza &block, ImportDraft &draft) {
    static const Settings states{{"active", "active"},
                                 {"nonoptimized", "non_optimized"},
                                 {"standby", "standby"},
                                 {"unavailable", "unavailable"},
                                 {"transitioning", "transitioning"}};
    const auto state = states.find(lower(block.take_text("state", "active")));
    if (state == states.end())
        draft.leave_out(*block.take("state"),
                        "which LIO cannot give a group; it is now unavailable");
    return *state_spec().accept(state == states.end() ? "unavailable" : state->second);
}

// Returns its name, or "" if it cannot be kept.
std::string add_scst_target_group(Stanza &block, std::map<std::string, AluaGroup> &groups,
                                  ImportDraft &draft) {
    const std::uint64_t id = parse_c_number(block.take_text("group_id")).value_or(0);
    const AluaGroup group{
        static_cast<unsigned>(id),
        {{"state", scst_path_state(block, draft)},
         {"preferred", draft.flag(block.take("preferred"), false, false) ? "1" : "0"}}};
    if (!is_group_name(block.value) || block.value == kDefaultGroup || id == 0 || id > UINT16_MAX ||
        std::ranges::any_of(groups, [&](const auto &other) { return other.second.id == id; })) {
        draft.report(block,
                     "whose name is unfit, or whose group_id is not one of its own from 1 to "
                     "65535");
        return "";
    }
    groups[block.value] = group;
    return block.value;
}

void convert_scst_device_group(Stanza &block, ScstDevices &devices, ImportDraft &draft) {
    const std::vector<Stanza *> target_groups = block.take_all("target_group");
    if (target_groups.size() > kMostScstTargetGroups)
        throw Error("{}: a device group can have {} target groups", block.where,
                    kMostScstTargetGroups);
    std::map<std::string, AluaGroup> groups;
    const auto paths = std::make_shared<ScstPaths>();
    for (Stanza *target_group : target_groups) {
        const std::string name = add_scst_target_group(*target_group, groups, draft);
        for (const Stanza *port : target_group->take_all("target"))
            if (const auto target = parse_target(port->value);
                target && !paths->emplace(target->key(), name).second)
                paths->at(target->key()).clear();
    }
    for (Stanza *member : block.take_all("device")) {
        const auto device = devices.find(member->value);
        if (device == devices.end()) {
            draft.leave_out(*member, "which is not among the converted devices");
        } else if (device->second.dummy) {
            continue;
        } else if (device->second.paths) {
            device->second.ambiguous = true;
            draft.leave_out(*member, "which is in another device group too");
        } else {
            device->second.paths = paths;
            for (auto &[name, group] : draft.config.disks.at(member->value).groups = groups)
                group.settings["access_type"] = device->second.explicit_alua ? "3" : "1";
        }
    }
}

} // namespace

// To SCST, as to LIO, a path in no group is active.
std::optional<std::string> ScstDevice::group_at(const Target &target) const {
    const std::string group =
        paths && paths->contains(target.key()) ? paths->at(target.key()) : kDefaultGroup;
    return ambiguous || group.empty() ? std::nullopt : std::optional(group);
}

void convert_scst_alua(Stanza &root, ScstDevices &devices, ImportDraft &draft) {
    for (Stanza *block : root.take_all("device_group"))
        convert_scst_device_group(*block, devices, draft);
}

void set_scst_port_id(Target &target, Stanza *source, ImportDraft &draft) {
    constexpr const char *kName = "relative_port_id";
    if (source == nullptr || source->value == "0")
        return;
    const auto id = find_spec(target.schema(), kName)
                        ->accept(std::to_string(parse_c_number(source->value).value_or(0)));
    const auto is_in_the_way = [&](const auto &entry) {
        const auto own = entry.second.settings.find(kName);
        return own != entry.second.settings.end() &&
               (own->second == id) != (&entry.second == &target);
    };
    if (!id || std::ranges::any_of(draft.config.targets, is_in_the_way))
        draft.leave_out(*source, "which is not the target's own and only number from 1 to 65535");
    else
        target.settings[kName] = *id;
}

void convert_scst_ports(Stanza &root, ImportDraft &draft) {
    for (Stanza *device_group : root.take_all("device_group")) {
        for (Stanza *target_group : device_group->take_all("target_group")) {
            for (Stanza *port : target_group->take_all("target")) {
                const auto target = parse_target(port->value);
                if (target && draft.config.targets.contains(target->key()))
                    set_scst_port_id(draft.config.targets.at(target->key()),
                                     port->take("rel_tgt_id"), draft);
                else
                    draft.leave_out(*port, "which is not among the converted targets; if it is "
                                           "another machine's, describe both under [heads]");
            }
        }
    }
}

} // namespace strait
