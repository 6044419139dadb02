// SPDX-License-Identifier: GPL-2.0
// Converts who sees which LUNs of an SCST target. An initiator gets those of the first group that
// matches it, or else the target's own.
#include <algorithm>
#include <climits>

#include "straitctl/config_hosts.hpp"
#include "straitctl/scst.hpp"

namespace strait {
namespace {

constexpr std::size_t kMostScstInitiators = 1024;
constexpr std::size_t kMostScstGroups = 4096;

class ScstAccess {
  public:
    ScstAccess(Target &target, const ScstDevices &devices, ImportDraft &draft)
        : target_(&target), devices_(&devices), draft_(&draft) {}

    void convert(Stanza &block) {
        per_portal_ = draft_->flag(block.take("per_portal_acl"), false, true);
        LunOffers common = read_luns(block);
        for (Stanza *group : block.take_all("group"))
            read_group(*group);
        if (groups_.size() == 1 && std::ranges::count(members_, "*", &Member::name) != 0) {
            for (const auto &[number, offer] : common)
                draft_->remark(*offer.source, "is dropped, since a group took every initiator");
            common = groups_.front().luns;
            groups_.clear();
            members_.clear();
        }
        for (Member &member : members_)
            resolve(member);
        drop_contested();
        offer_to_all(common);
        for (std::size_t at = 0; at < groups_.size(); at++)
            convert_group(at);
        for (const auto &[number, disk] : target_->luns)
            if (const auto group = devices_->at(disk).group_at(*target_); group != kDefaultGroup)
                target_->lun_groups[number] = *group;
    }

  private:
    struct Group {
        Stanza *source;
        LunOffers luns;
    };

    struct Member {
        Stanza *source;
        std::size_t group;
        std::string name;      // or a pattern; in lower case
        std::string initiator; // as a configuration has it, or "" if it is left out
    };

    LunOffers read_luns(Stanza &block) {
        LunOffers offers;
        for (Stanza *lun : block.take_all("lun")) {
            const auto [digits, disk] = split_first_word(lun->value);
            const auto number = static_cast<unsigned>(
                std::min<std::uint64_t>(parse_c_number(digits).value_or(UINT_MAX), UINT_MAX));
            const auto device = devices_->find(disk);
            const bool read_only = draft_->flag(lun->take("read_only"), false, true);
            if (device != devices_->end() && device->second.dummy)
                continue;
            if (device == devices_->end())
                draft_->leave_out(*lun, "whose device is not among the converted ones");
            else if (!device->second.group_at(*target_))
                draft_->leave_out(*lun,
                                  "whose ALUA state cannot be kept, so it might become active");
            else if (number > kHighestLun || offers.contains(number))
                draft_->leave_out(
                    *lun, fmt::format("which is there twice or not from 0 to {}", kHighestLun));
            else
                offers[number] = {lun, disk, read_only || device->second.read_only};
        }
        return offers;
    }

    // With per_portal_acl, a session's name ends in "#" and the address that it came to.
    [[nodiscard]] std::string without_portal(const Stanza &initiator, const Stanza &group) const {
        const std::string name = initiator.value.substr(0, initiator.value.find('#'));
        const auto has_line = [&](const auto &portal) {
            return portal.first != kDefaultPortal &&
                   group.children.at("initiator")
                       .contains(name + "#" + parse_endpoint(portal.first, 0)->address);
        };
        const bool everywhere =
            initiator.value == name + "#*" ||
            (!target_->portals.empty() && std::ranges::all_of(target_->portals, has_line));
        return lower(per_portal_ && everywhere ? name : initiator.value);
    }

    void read_group(Stanza &block) {
        draft_->skip(block, {"addr_method", "cpu_mask", "io_grouping_type"}, kOwnTuning);
        if (!draft_->expect(block.take("black_hole"), "0", "so the target is now disabled"))
            target_->enabled = false;
        for (Stanza *initiator : block.take_all("initiator")) {
            if (members_.size() == kMostScstInitiators)
                throw Error("{}: a target can have {} initiators", initiator->where,
                            kMostScstInitiators);
            members_.push_back({initiator, groups_.size(), without_portal(*initiator, block), ""});
        }
        groups_.push_back({&block, read_luns(block)});
    }

    void resolve(Member &member) {
        const bool srp = target_->protocol == Protocol::Srp;
        const auto name = parse_initiator(target_->protocol, member.name);
        if (member.name.find_first_of("*?!") != std::string::npos)
            refuse(member, "since LIO has no patterns; name each initiator");
        else if (member.name.find('#') != std::string::npos ||
                 (per_portal_ && member.source->value.find('#') == std::string::npos))
            refuse(member, "which does not hold for all of the target's portals, as an ACL would");
        else if (srp && (!name || is_ambiguous_port_id(member.name)))
            refuse(member, "which does not tell the GUID of a port; write what 'straitctl id' "
                           "prints on the initiator");
        else if (!name)
            refuse(member, "which is not " + describe_initiators(target_->protocol));
        else
            member.initiator = *name;
    }

    void refuse(Member &member, const std::string &reason) {
        draft_->leave_out(*member.source, reason);
        member.initiator.clear();
        all_named_ = false;
    }

    // The file does not tell which group SCST asked first.
    void drop_contested() {
        std::map<std::string, std::set<std::size_t>> claims; // groups, by ACL
        for (const Member &member : members_)
            for (const std::string &acl : Hosts().acls_of(member.initiator, *target_))
                claims[acl].insert(member.group);
        for (Member &member : members_) {
            const auto matches = [&](const Member &other) {
                return other.group != member.group &&
                       scst_may_match(std::string_view(other.name).substr(0, other.name.find('#')),
                                      member.name);
            };
            const auto is_shared = [&](const std::string &acl) {
                return claims.at(acl).size() > 1;
            };
            if (!member.initiator.empty() &&
                (std::ranges::any_of(members_, matches) ||
                 std::ranges::any_of(Hosts().acls_of(member.initiator, *target_), is_shared)))
                refuse(member, "which another group may match too");
        }
    }

    [[nodiscard]] bool groups_have_more_than(const LunOffers &common) const {
        std::set<std::string> disks;
        for (const auto &[number, offer] : common)
            disks.insert(offer.disk);
        return std::ranges::any_of(groups_, [&](const Group &group) {
            return std::ranges::any_of(
                group.luns, [&](const auto &offer) { return !disks.contains(offer.second.disk); });
        });
    }

    // Why LIO's open mode would give somebody more than SCST did, or "".
    std::string objection_to_opening(LunOffers &common) {
        if (target_->protocol == Protocol::Srp)
            return "SRP has no open mode";
        if (!all_named_)
            return "initiators that are left out of their groups would get it";
        draft_->drop_read_only_among_writable(common);
        return groups_have_more_than(common) ? "LIO would open the groups' disks to them as well"
                                             : "";
    }

    void offer_to_all(LunOffers &common) {
        if (common.empty())
            return;
        const std::string objection = objection_to_opening(common);
        draft_->add_luns(*target_, common);
        if (objection.empty())
            return ImportDraft::open_to_all(*target_, common);
        for (const auto &[number, offer] : common)
            draft_->report(*offer.source,
                           fmt::format("as far as it was open to initiators in no group, since {}; "
                                       "name them in its 'allow'",
                                       objection));
    }

    // In SCST, each target has names of its own for its groups.
    void name_group(const Stanza &source, const Words &initiators) {
        std::map<std::string, Words> &groups = draft_->config.hosts.groups;
        if (groups.size() == kMostScstGroups)
            throw Error("{}: a configuration can have {} groups", source.where, kMostScstGroups);
        const std::string stem = is_host_name(lower(source.value)) ? lower(source.value) : "group";
        std::string name = stem;
        for (std::size_t count = groups.size() + 1;
             groups.try_emplace(name, initiators).first->second != initiators; count++)
            name = fmt::format("{:.50}-{}", stem, count);
        if (name != lower(source.value))
            draft_->remark(source, "is now called " + name);
    }

    void convert_group(std::size_t at) {
        std::set<std::string> initiators;
        for (const Member &member : members_)
            if (member.group == at && !member.initiator.empty())
                initiators.insert(member.initiator);
        if (initiators.empty())
            return draft_->remark(*groups_[at].source,
                                  "lets nobody in, and is dropped with its LUNs");
        name_group(*groups_[at].source, {initiators.begin(), initiators.end()});
        for (const std::string &initiator : initiators)
            for (const std::string &acl : Hosts().acls_of(initiator, *target_))
                draft_->allow(*target_, acl, groups_[at].luns);
    }

    Target *target_;
    const ScstDevices *devices_;
    ImportDraft *draft_;
    std::vector<Group> groups_;
    std::vector<Member> members_;
    bool per_portal_ = false;
    bool all_named_ = true;
};

} // namespace

bool scst_may_match(std::string_view pattern, std::string_view name) {
    if (pattern.find('!') != std::string_view::npos)
        return !pattern.starts_with('!') || pattern.substr(1) != name;
    const std::size_t first = pattern.find_first_of("*?");
    if (first == std::string_view::npos)
        return pattern == name;
    return name.starts_with(pattern.substr(0, first)) &&
           name.ends_with(pattern.substr(pattern.find_last_of("*?") + 1));
}

void convert_scst_access(Target &target, Stanza &block, const ScstDevices &devices,
                         ImportDraft &draft) {
    ScstAccess(target, devices, draft).convert(block);
}

} // namespace strait
