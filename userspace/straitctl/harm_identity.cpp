// SPDX-License-Identifier: GPL-2.0
// Steps after which an initiator would take one disk for another, or no longer know its own.
#include <algorithm>

#include "straitctl/harm_rules.hpp"

namespace strait {
namespace {

std::string describe_shared_wwn(const std::string &first, const std::string &second,
                                const std::string &wwn) {
    return fmt::format("the disks {} and {} have one WWN, {}, so initiators take them for one; "
                       "only the first 25 hex digits of a serial number count",
                       first, second, wwn);
}

void check_lun_number(const Outlook &outlook, Step &step) {
    const Object &object = step.object;
    if (step.action != Step::Action::Make ||
        (object.kind != Object::Kind::Mapping &&
         (object.kind != Object::Kind::Lun || !open_access(outlook.after(object.parent)))))
        return;
    const bool mapping = object.kind == Object::Kind::Mapping;
    const KnownLun *old = outlook.now.history->conflict(
        object.target, mapping ? object.initiator : kEveryone, object.number, object.disk,
        outlook.now.wanted->disks.at(object.disk));
    if (old == nullptr)
        return;
    step.add_harm(
        Harm::Kind::LunNumber,
        fmt::format("{} may still take LUN {} of {} for the disk {} ({}), and write into {} "
                    "what was meant for that",
                    mapping ? object.initiator : "an initiator", object.number,
                    outlook.now.wanted->targets.at(object.target).title(), old->disk,
                    old->wwn.empty() ? "no WWN" : old->wwn, object.disk));
    step.harms.back().in_use = old->seen == Seen::LoggedIn;
}

class IdentityRules {
  public:
    explicit IdentityRules(const Outlook &outlook) : now_(&outlook.now) {
        for (const auto &[name, disk] : now_->running->disks) {
            shown_.insert(disk.wwn());
            if (outlook.stays(disk_key(name)) && disk.enabled)
                holders_.emplace(disk.wwn(), name);
        }
        for (const auto &[target, initiators] : now_->history->luns)
            for (const auto &[initiator, numbers] : initiators)
                for (const auto &[number, lun] : numbers)
                    if (lun.may_be_remembered())
                        shown_.insert(lun.wwn);
        for (const auto &[serial, known] : now_->history->disks)
            if (shown_.contains(known.wwn))
                by_wwn_.emplace(known.wwn, &known);
    }

    void check(Step &step, Words &notes) {
        const std::string &name = step.object.disk;
        if (step.sets("block_size"))
            add(step, fmt::format("the blocks of the disk {} change their size", name));
        if (step.action != Step::Action::Make || step.object.kind != Object::Kind::Disk)
            return;

        const Disk &disk = now_->wanted->disks.at(name);
        // Such a device has its own identity.
        if (disk.type == DiskType::Pscsi)
            return;
        if (const auto [holder, fresh] = holders_.emplace(disk.wwn(), name); fresh)
            check_wwn(step, disk, medium_of(*now_->machine, name, disk));
        else if (const std::string text = describe_shared_wwn(holder->second, name, disk.wwn());
                 knowingly_shares(name) && knowingly_shares(holder->second))
            notes.push_back(text);
        else
            add(step, text);
        if (const auto old = now_->running->disks.find(name); old != now_->running->disks.end())
            check_successor(step, disk, old->second);
    }

  private:
    static void add(Step &step, std::string text) {
        step.add_harm(Harm::Kind::Identity, std::move(text));
    }

    // A disk that others have made has no say.
    [[nodiscard]] bool knowingly_shares(const std::string &name) const {
        return !now_->wanted->disks.contains(name) || now_->wanted->disks.at(name).shares_wwn;
    }

    void check_wwn(Step &step, const Disk &disk, const Medium &medium) const {
        const std::string &name = step.object.disk;
        if (const std::string serial = now_->history->serial_of(medium); !serial.empty())
            if (const KnownDisk &known = now_->history->disks.at(serial);
                known.wwn != disk.wwn() && shown_.contains(known.wwn))
                add(step, fmt::format("the disk {} changes its WWN from {} to {}; serial = \"{}\" "
                                      "would keep it",
                                      name, known.wwn, disk.wwn(), serial));

        const auto [first, last] = by_wwn_.equal_range(disk.wwn());
        const auto same = std::find_if(first, last, [&](const auto &entry) {
            return !is_other_medium(entry.second->medium, medium);
        });
        if (same != last)
            check_block_size(step, *same->second);
        else if (first != last)
            add(step, fmt::format("the disk {} gets the WWN {}, which initiators know from other "
                                  "data: {}",
                                  name, disk.wwn(),
                                  first->second->medium.path.empty()
                                      ? "the " + first->second->medium.id
                                      : "what was at " + first->second->medium.path));
    }

    static void check_block_size(Step &step, const KnownDisk &known) {
        std::string size;
        for (const auto &[file, value] : step.inherited)
            if (file == "attrib/block_size")
                size = value;
        if (step.object.settings.contains("block_size"))
            size = step.object.settings.at("block_size");
        if (size.empty() ? known.block_size_chosen : size != known.block_size)
            add(step, fmt::format("the disk {} had block_size = {}, which its data is laid out for",
                                  step.object.disk, known.block_size));
    }

    static void check_successor(Step &step, const Disk &disk, const Disk &old) {
        if (!old.enabled)
            return;
        if (old.type == DiskType::Ramdisk)
            add(step, fmt::format("the ramdisk {} loses its data", step.object.disk));
        else if (disk.size != 0 && disk.size < old.size && disk.path == old.path &&
                 disk.handler == old.handler)
            add(step, fmt::format("the disk {} shrinks from {} to {} bytes", step.object.disk,
                                  old.size, disk.size));
    }

    const Situation *now_;
    std::set<std::string> shown_;                // WWNs that run, or that may be remembered
    std::map<std::string, std::string> holders_; // disks by WWN, of those so far that will run
    std::multimap<std::string, const KnownDisk *> by_wwn_;
};

} // namespace

void assess_identity(const Outlook &outlook, Plan &plan) {
    IdentityRules rules(outlook);
    for (Step &step : plan.steps) {
        rules.check(step, plan.notes);
        check_lun_number(outlook, step);
    }

    // Those that run already keep their WWNs, since initiators know them by those.
    for (const SharedWwn &shared : find_shared_wwns(*outlook.now.running))
        if (outlook.stays(disk_key(shared.first)) && outlook.stays(disk_key(shared.second)) &&
            (outlook.now.wanted->disks.contains(shared.first) ||
             outlook.now.wanted->disks.contains(shared.second)))
            plan.notes.push_back(shared.text);
}

std::vector<SharedWwn> find_shared_wwns(const Config &running) {
    std::vector<SharedWwn> found;
    std::map<std::string, std::string> holders;
    for (const auto &[name, disk] : running.disks)
        if (const std::string wwn = disk.wwn(); disk.enabled && !wwn.empty())
            if (const auto [first, fresh] = holders.emplace(wwn, name); !fresh)
                found.push_back(
                    {first->second, name, describe_shared_wwn(first->second, name, wwn)});
    return found;
}

} // namespace strait
