// SPDX-License-Identifier: GPL-2.0
#include "straitctl/history.hpp"

#include "straitctl/access.hpp"
#include "straitctl/objects.hpp"

namespace strait {
namespace {

class Observer {
  public:
    Observer(History &history, const Machine &machine, const Config &running, const Logins &logins,
             const std::optional<std::set<std::string>> &made)
        : history_(&history), machine_(&machine), running_(&running), logins_(&logins),
          made_(&made) {}

    void observe() {
        const std::string boot = read_boot_id(*machine_);
        const bool rebooted = std::exchange(history_->boot, boot) != boot;
        for (const auto &[name, disk] : running_->disks)
            if (disk.enabled && !disk.serial.empty())
                observe_disk(name, disk);
        for (const auto &[key, target] : running_->targets)
            observe_target(target);

        // LIO's count of commands goes with the mapping, and with the boot.
        for (auto &[target, initiators] : history_->luns)
            for (auto &[initiator, numbers] : initiators)
                for (auto &[number, lun] : numbers)
                    if (lun.seen == Seen::NotYet && (rebooted || !mapped_.contains(&lun)))
                        lun.seen = *made_ ? Seen::Never : Seen::Maybe;
    }

  private:
    [[nodiscard]] bool is_new(const std::string &key) const {
        return *made_ && (*made_)->contains(key);
    }

    // The medium is looked at only once, since a running disk keeps it when its path is reused.
    void observe_disk(const std::string &name, const Disk &disk) {
        KnownDisk &known = history_->disks[disk.serial];
        if (is_new(disk_key(name)) || known.name != name || known.medium.path != disk.path ||
            (!known.medium.boot.empty() && known.medium.boot != history_->boot)) {
            known.name = name;
            known.medium = medium_of(*machine_, name, disk);
            for (auto &[serial, other] : history_->disks)
                other.superseded = other.superseded || is_same_medium(other.medium, known.medium);
        }
        known.superseded = false;
        known.wwn = disk.wwn();
        known.inquiry.clear();
        for (const char *key : kInquiryTexts) {
            const Spec &spec = *find_spec(disk_schema(), key);
            if (const auto value = read_setting(disk.folder, spec);
                value && value != spec.fallback.value_or(usual_product(disk.type)))
                known.inquiry[key] = *value;
        }
        known.block_size = read_value(disk.folder / "attrib/block_size").value_or("");
        known.block_size_chosen =
            known.block_size != read_value(disk.folder / "attrib/hw_block_size");
    }

    KnownLun *record(const Target &target, const std::string &initiator, unsigned number,
                     unsigned lun, bool fresh) {
        const auto name = target.luns.find(lun);
        if (name == target.luns.end() || !running_->disks.contains(name->second))
            return nullptr;
        const auto [entry, added] = history_->luns[target.key()][initiator].try_emplace(number);
        KnownLun &known = entry->second;
        if (added || !known.may_be_remembered())
            known.seen = fresh || known.seen == Seen::NotYet ? Seen::NotYet : Seen::Maybe;
        else
            known.seen = Seen::Maybe;
        known.disk = name->second;
        known.wwn = running_->disks.at(name->second).wwn();
        mapped_.insert(&known);
        return &known;
    }

    void observe_acl(const Target &target, const std::string &initiator, const Acl &acl) {
        const fs::path folder = folder_of(*machine_, target) / "acls" / initiator;
        const bool chap =
            target.protocol == Protocol::Iser &&
            needs_chap(settings_in(folder.parent_path().parent_path(), target.schema()),
                       settings_in(folder, target.acl_schema()));
        for (const auto &[number, mapping] : acl.mappings) {
            KnownLun *known = mapping.lun ? record(target, initiator, number, *mapping.lun,
                                                   is_new(mapping_key(target, initiator, number)))
                                          : nullptr;
            if (known == nullptr)
                continue;
            known->chap = chap;
            if (logins_->contains({target.key(), initiator}))
                known->seen = Seen::LoggedIn;
            else if (known->seen == Seen::NotYet &&
                     read_value(folder / fmt::format("lun_{}", number) /
                                "statistics/scsi_auth_intr/num_cmds") != "0")
                known->seen = Seen::Maybe;
        }
    }

    void observe_target(const Target &target) {
        for (const auto &[initiator, acl] : target.acls)
            observe_acl(target, initiator, acl);
        if (!open_access(settings_in(folder_of(*machine_, target), target.schema())))
            return;
        const bool in_use = !logins_without_acl(*logins_, target).empty();
        for (const auto &[number, disk] : target.luns)
            if (KnownLun *known = record(target, kEveryone, number, number, false))
                known->seen = in_use ? Seen::LoggedIn : Seen::Maybe;
    }

    History *history_;
    const Machine *machine_;
    const Config *running_;
    const Logins *logins_;
    const std::optional<std::set<std::string>> *made_;
    std::set<const KnownLun *> mapped_;
};

} // namespace

bool KnownLun::is(const std::string &name, const Disk &other) const {
    return wwn == other.wwn() && (!wwn.empty() || disk == name);
}

const KnownLun *History::conflict(const std::string &target, const std::string &initiator,
                                  unsigned number, const std::string &name,
                                  const Disk &disk) const {
    const auto initiators = luns.find(target);
    if (initiators == luns.end())
        return nullptr;
    // An initiator may have come in without an ACL before it got its own.
    for (const std::string &who : {initiator, std::string(kEveryone)})
        if (const auto numbers = initiators->second.find(who); numbers != initiators->second.end())
            if (const auto lun = numbers->second.find(number); lun != numbers->second.end())
                return lun->second.may_be_remembered() && !lun->second.is(name, disk) ? &lun->second
                                                                                      : nullptr;
    return nullptr;
}

std::string History::serial_of(const Medium &medium) const {
    for (const auto &[serial, known] : disks)
        if (!known.superseded && is_same_medium(known.medium, medium))
            return serial;
    return "";
}

void History::observe(const Machine &machine, const Config &running, const Logins &logins,
                      const std::optional<std::set<std::string>> &made) {
    Observer(*this, machine, running, logins, made).observe();
}

} // namespace strait
