// SPDX-License-Identifier: GPL-2.0
// Converts the stores of a tgt target, numbered and identified as tgt-admin and tgtd would.
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

#include "straitctl/tgt.hpp"

namespace strait {
namespace {

// A store, with the settings that it has of its own or from its target.
class TgtUnit {
  public:
    TgtUnit(Stanza &target, Stanza &store, std::uint64_t tid, std::uint64_t lun, ImportDraft &draft)
        : target_(&target), store_(&store), tid_(tid), lun_(lun), draft_(&draft) {}

    // Nothing if it is left out.
    std::optional<Disk> disk() {
        Disk disk;
        disk.path = store_->value;
        disk.type = type();
        if (const std::string reason = objection(disk.type); !reason.empty()) {
            draft_->leave_out(*store_, reason);
            return std::nullopt;
        }
        if (disk.type == DiskType::Pscsi)
            return disk;
        const Stanza *size = store_->take("block-size");
        // A direct store had its device's, as a block disk has.
        if ((size != nullptr || !is_direct()) && !draft_->set_block_size(disk, *store_, size))
            return std::nullopt;
        convert_inquiry(disk);
        convert_behaviour(disk);
        return disk;
    }

    // tgtd reads scsi_id as a number, with 0 for all that is no hex digit, and keeps 31 digits.
    OldIdentity identity() {
        constexpr std::size_t kLongest = 36;
        std::string digits = lower(text("scsi_id", fmt::format("IET     {:04x}{:04x}", tid_, lun_)))
                                 .substr(0, kLongest);
        std::ranges::replace_if(digits, [](unsigned char c) { return std::isxdigit(c) == 0; }, '0');
        digits.insert(0, kLongest, '0');
        if (setting("scsi_id") == nullptr)
            draft_->remark("a store without scsi_id gets the identifier that tgtd gives it when it "
                           "starts with this file and finds all stores; compare them with "
                           "'tgt-admin --show' if targets were added while it ran");
        const std::string serial =
            text("scsi_sn", is_direct() ? "" : fmt::format("beaf{}{}", tid_, lun_));
        return {"naa.6" + digits.substr(digits.size() - 31),
                std::string(without_blanks(serial.substr(0, kLongest)))};
    }

    bool is_read_only() { return draft_->flag(setting("readonly"), false, true); }

  private:
    [[nodiscard]] bool is_direct() const { return lower(store_->key) == "direct-store"; }

    Stanza *inherited(const std::string &key) {
        Stanza *common = target_->take(key);
        Stanza *own = store_->take(key);
        return own != nullptr ? own : common;
    }

    // tgt-admin sends the target's `params` last.
    Stanza *parameter(const std::string &key) {
        Stanza *own = store_->take(kTgtParameter + key);
        Stanza *common = target_->take(kTgtParameter + key);
        return common != nullptr ? common : own;
    }

    Stanza *setting(const std::string &key) {
        Stanza *plain = inherited(key);
        Stanza *sent = parameter(key);
        return sent != nullptr ? sent : plain;
    }

    std::string word(const std::string &key, const std::string &otherwise) {
        const Stanza *source = inherited(key);
        return source == nullptr ? otherwise : lower(source->value);
    }

    std::string text(const std::string &key, const std::string &otherwise) {
        const Stanza *source = setting(key);
        std::string value = source == nullptr ? otherwise : source->value;
        if (source != nullptr && source->key.starts_with(kTgtParameter)) {
            boost::replace_all(value, "${tid}", std::to_string(tid_));
            boost::replace_all(value, "${lun}", std::to_string(lun_));
        }
        return value;
    }

    DiskType type() {
        const std::string device = word("device-type", "disk");
        const std::string backend = word("bs-type", "rdwr");
        if (device == "pt" && (backend == "sg" || backend == "bsg"))
            return DiskType::Pscsi;
        if (device != "disk" || (backend != "rdwr" && backend != "aio" && backend != "mmap"))
            return DiskType::Other;
        return store_->value.starts_with("/dev/") && !store_->value.starts_with("/dev/shm/")
                   ? DiskType::Block
                   : DiskType::File;
    }

    std::string objection(DiskType kind) {
        if (kind == DiskType::Other)
            return "whose device-type or bs-type has no counterpart in LIO";
        if (!draft_->flag(setting("online"), true, false))
            return "which is offline, while LIO would serve it";
        return setting("path") == nullptr ? "" : "whose medium 'path' replaces";
    }

    void convert_inquiry(Disk &disk) {
        Words unknown;
        for (const auto &[key, name, usual, size] : {std::tuple{"vendor_id", "vendor", "IET", 8U},
                                                     {"product_id", "product", "VIRTUAL-DISK", 16U},
                                                     {"product_rev", "revision", "0001", 4U}}) {
            if (is_direct() && setting(key) == nullptr)
                unknown.emplace_back(name);
            else
                draft_->set_inquiry(disk, name, text(key, usual).substr(0, size), *store_);
        }
        if (!unknown.empty())
            draft_->report(*store_, fmt::format("whose {} tgt took from the device; set what "
                                                "'sg_inq' shows, or hosts see LIO's",
                                                join(unknown)));
        draft_->expect(setting("removable"), "0", "since LIO's disks cannot be removable");
        if (const Stanza *rate = parameter("rotation_rate"))
            disk.settings["is_nonrot"] = rate->value == "1" ? "1" : "0";
    }

    void convert_behaviour(Disk &disk) {
        const bool synchronous = word("bsoflags", "").find("sync") != std::string::npos;
        const bool cached = word("write-cache", "on") == "on";
        if (!cached)
            draft_->expect(inherited("write-cache"), "off", "which is taken as off");
        draft_->set_write_cache(disk, cached && !synchronous);
        if (is_read_only() && disk.type == DiskType::Block)
            disk.options.insert("read_only");
        if (draft_->flag(parameter("thin_provisioning"), false, false))
            ImportDraft::set_thin(disk);
    }

    Stanza *target_;
    Stanza *store_;
    std::uint64_t tid_;
    std::uint64_t lun_;
    ImportDraft *draft_;
};

// In the order of their paths, those without a number get the lowest that is free from 1 on.
std::vector<std::pair<Stanza *, std::uint64_t>> number_tgt_stores(Stanza &target) {
    std::vector<Stanza *> stores = target.take_all("backing-store");
    std::ranges::copy(target.take_all("direct-store"), std::back_inserter(stores));
    std::set<std::uint64_t> reserved;
    for (Stanza *store : stores)
        reserved.insert(parse_unsigned(store->take_text("lun")).value_or(0));
    std::vector<std::pair<Stanza *, std::uint64_t>> numbered;
    std::uint64_t next = 1;
    for (Stanza *store : stores) {
        const std::string given = target.take_text("lun", store->take_text("lun"));
        while (reserved.contains(next))
            next++;
        numbered.emplace_back(store, given.empty() ? next++ : parse_unsigned(given).value_or(0));
    }
    return numbered;
}

void skip_tgt_tuning(Stanza &block, ImportDraft &draft) {
    for (const std::string prefix : {"", kTgtParameter}) {
        draft.skip(block, {prefix + "allow-in-use", prefix + "sense_format"}, kOwnTuning);
        for (const char *key : {"lbppbe", "la_lba", "optimal_xfer_gran", "optimal_xfer_len"})
            draft.skip(block, {prefix + key}, kFromTheDisk);
    }
}

std::string tgt_disk_name(const std::string &path, const Config &config) {
    std::string stem = path.substr(path.rfind('/') + 1, 100);
    std::ranges::replace_if(stem, [](unsigned char c) { return c > '~' || c == ' '; }, '_');
    if (!is_disk_name(stem))
        stem = "disk";
    std::string name = stem;
    for (std::size_t count = config.disks.size() + 1; config.disks.contains(name); count++)
        name = fmt::format("{}-{}", stem, count);
    return name;
}

} // namespace

// Targets that show the same store alike are paths to one disk.
std::string TgtStores::add(const Disk &disk, const OldIdentity &identity, Stanza &store) {
    const std::string looks = format_disk("disk", disk) + identity.designator;
    if (const auto known = names_.find(looks); known != names_.end())
        return known->second;
    const std::string name = tgt_disk_name(disk.path, draft_->config);
    return draft_->add_disk(name, disk, identity, store) ? names_[looks] = name : "";
}

LunOffers TgtStores::convert(Stanza &target, std::uint64_t tid) {
    skip_tgt_tuning(target, *draft_);
    draft_->expect(target.take("block-size"), "512",
                   "which tgt-admin heeds only in a store's own block, so it is not applied");
    LunOffers offers;
    for (const auto &[store, number] : number_tgt_stores(target)) {
        if (number == 0 || number > kHighestLun || offers.contains(static_cast<unsigned>(number))) {
            draft_->leave_out(
                *store, fmt::format("whose LUN is there twice or not from 1 to {}", kHighestLun));
            continue;
        }
        TgtUnit unit(target, *store, tid, number, *draft_);
        const std::optional<Disk> disk = unit.disk();
        if (!disk)
            continue;
        skip_tgt_tuning(*store, *draft_);
        const std::string name =
            add(*disk, disk->type == DiskType::Pscsi ? OldIdentity() : unit.identity(), *store);
        if (!name.empty())
            offers[static_cast<unsigned>(number)] = {store, name, unit.is_read_only()};
    }
    return offers;
}

} // namespace strait
