// SPDX-License-Identifier: GPL-2.0
#include "straitctl/lun_numbers.hpp"

#include <algorithm>
#include <functional>

namespace strait {
namespace {

unsigned lowest_number(const std::function<bool(unsigned)> &is_free) {
    for (unsigned number = 0; number <= kHighestLun; number++)
        if (is_free(number))
            return number;
    throw Error("every LUN number is in use, or has been; choose one with --lun");
}

} // namespace

LunNumbers::LunNumbers(const Config &file, const Config &running, const History &history,
                       const Target &target, std::string name, Disk disk)
    : history_(&history), key_(target.key()), name_(std::move(name)), disk_(std::move(disk)) {
    for (const Config *config : {&file, &running}) {
        if (!config->targets.contains(key_))
            continue;
        targets_.push_back(&config->targets.at(key_));
        for (const auto &[initiator, acl] : targets_.back()->acls)
            initiators_.insert(initiator);
    }
    if (!history.luns.contains(key_))
        return;
    for (const auto &[initiator, numbers] : history.luns.at(key_)) {
        initiators_.insert(initiator);
        for (const auto &[number, lun] : numbers)
            if (lun.is(name_, disk_))
                earlier_[number].insert(initiator);
    }
}

std::optional<std::string> LunNumbers::holder(const std::string &initiator, unsigned number) const {
    for (const Target *target : targets_) {
        const auto acl = target->acls.find(initiator);
        if (acl == target->acls.end() || !acl->second.mappings.contains(number))
            continue;
        const auto lun =
            target->luns.find(acl->second.mappings.at(number).lun.value_or(UINT32_MAX));
        if (lun == target->luns.end() || lun->second != name_)
            return lun == target->luns.end() ? "" : lun->second;
    }
    return std::nullopt;
}

bool LunNumbers::is_free_for(const std::string &initiator, unsigned number) const {
    return !holder(initiator, number) &&
           history_->conflict(key_, initiator, number, name_, disk_) == nullptr;
}

bool LunNumbers::is_free(unsigned number) const {
    return std::ranges::none_of(
               targets_, [&](const Target *target) { return target->luns.contains(number); }) &&
           std::ranges::all_of(initiators_,
                               [&](const std::string &who) { return is_free_for(who, number); });
}

unsigned LunNumbers::for_target(std::optional<unsigned> chosen) const {
    for (const Target *target : targets_)
        for (const auto &[number, disk] : target->luns)
            if (disk == name_)
                return number;
    const auto has_it = [&](const Target *target) { return target->luns.contains(*chosen); };
    if (chosen && std::ranges::none_of(targets_, has_it))
        return *chosen;
    for (const auto &[number, initiators] : earlier_)
        if (is_free(number))
            return number;
    return lowest_number([this](unsigned number) { return is_free(number); });
}

unsigned LunNumbers::for_initiator(const std::string &initiator, unsigned lun,
                                   std::optional<unsigned> chosen) const {
    if (chosen) {
        if (const auto other = holder(initiator, *chosen))
            throw Error("{} has the disk '{}' as LUN {} already", initiator, *other, *chosen);
        return *chosen;
    }
    const auto is_usable = [&](unsigned number) { return is_free_for(initiator, number); };
    const auto had = [&](unsigned number) {
        return earlier_.contains(number) && earlier_.at(number).contains(initiator);
    };
    if (!had(lun))
        for (const auto &[number, initiators] : earlier_)
            if (had(number) && is_usable(number))
                return number;
    return is_usable(lun) ? lun : lowest_number(is_usable);
}

} // namespace strait
