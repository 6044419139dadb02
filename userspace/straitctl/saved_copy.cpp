#include "straitctl/saved_copy.hpp"

#include <nlohmann/json.hpp>

#include "common/json.hpp"
#include "straitctl/objects.hpp"

namespace strait {
namespace {

// Only what is a copy of the running object goes: a saved LUN 3 with another disk is not ours.
class Pruner {
  public:
    Pruner(const Config &running, const std::set<std::string> &removed)
        : running_(&running), removed_(&removed) {}

    bool prune(Json &file) {
        erase(file, "storage_objects", [&](const Json &disk) { return is_gone_disk(disk); });
        erase(file, "targets", [&](Json &target) {
            const std::string wwn = target.at("wwn");
            return erase(target, "tpgs", [&](Json &group) { return prune_group(wwn, group); }) &&
                   target.at("tpgs").empty();
        });
        return changed_;
    }

  private:
    // Returns whether any entry of the list has gone.
    bool erase(Json &object, const char *list, const std::function<bool(Json &)> &goes) {
        if (!object.contains(list))
            return false;
        auto &entries = object.at(list).get_ref<Json::array_t &>();
        Json::array_t kept;
        for (Json &entry : entries)
            if (!goes(entry))
                kept.push_back(std::move(entry));
        const bool any = kept.size() != entries.size();
        entries = std::move(kept);
        changed_ = changed_ || any;
        return any;
    }

    static bool has_none(const Json &object, const char *list) {
        return !object.contains(list) || object.at(list).empty();
    }

    bool is_gone_disk(const Json &disk) {
        const std::string name = disk.at("name");
        if (!removed_->contains(disk_key(name)) ||
            disk.value("wwn", "") != running_->disks.at(name).serial)
            return false;
        gone_disks_.insert(
            fmt::format("/backstores/{}/{}", disk.at("plugin").get<std::string>(), name));
        return true;
    }

    static unsigned number(const Json &value) {
        return value.is_number_unsigned() ? value.get<unsigned>() : UINT32_MAX;
    }

    [[nodiscard]] const Target *running_target(const std::string &wwn, const Json &group) const {
        const auto target = parse_target(wwn, number(group.value("tag", Json(1U))));
        const auto found = target ? running_->targets.find(target->key()) : running_->targets.end();
        return found == running_->targets.end() ? nullptr : &found->second;
    }

    bool prune_acl(const Target *target, Json &acl, const std::set<unsigned> &gone_luns) {
        const std::string initiator =
            target == nullptr
                ? ""
                : parse_initiator(target->protocol, acl.at("node_wwn").get<std::string>())
                      .value_or("");
        erase(acl, "mapped_luns", [&](const Json &mapping) {
            const unsigned index = number(mapping.at("index"));
            const unsigned lun = number(mapping.at("tpg_lun"));
            return gone_luns.contains(lun) ||
                   (target != nullptr &&
                    removed_->contains(mapping_key(*target, initiator, index)) &&
                    target->acls.at(initiator).mappings.at(index).lun == lun);
        });
        return target != nullptr && removed_->contains(acl_key(*target, initiator)) &&
               has_none(acl, "mapped_luns");
    }

    // Returns whether the group itself goes.
    bool prune_group(const std::string &wwn, Json &group) {
        const Target *target = running_target(wwn, group);
        std::set<unsigned> gone_luns;
        erase(group, "luns", [&](const Json &lun) {
            const std::string disk = lun.at("storage_object");
            const unsigned index = number(lun.at("index"));
            if (gone_disks_.contains(disk) ||
                (target != nullptr && removed_->contains(lun_key(*target, index)) &&
                 disk.ends_with("/" + target->luns.at(index))))
                gone_luns.insert(index);
            return gone_luns.contains(index);
        });
        erase(group, "node_acls", [&](Json &acl) { return prune_acl(target, acl, gone_luns); });
        if (target == nullptr)
            return false;

        erase(group, "portals", [&](const Json &portal) {
            const auto endpoint =
                parse_endpoint(portal.at("ip_address").get<std::string>(),
                               static_cast<std::uint16_t>(number(portal.at("port"))));
            return endpoint && removed_->contains(portal_key(*target, endpoint->name()));
        });
        return removed_->contains(target_key(*target)) && has_none(group, "luns") &&
               has_none(group, "node_acls");
    }

    const Config *running_;
    const std::set<std::string> *removed_;
    std::set<std::string> gone_disks_; // their paths in targetcli
    bool changed_ = false;
};

} // namespace

std::optional<std::string> without_objects(std::string_view text, const std::string &file,
                                           const Config &running,
                                           const std::set<std::string> &removed) try {
    Json saved = parse_json(text, file);
    return Pruner(running, removed).prune(saved) ? std::optional(saved.dump(2) + "\n")
                                                 : std::nullopt;
} catch (const Json::exception &) {
    throw Error("{} is not a saveconfig.json of targetcli", file);
}

Words remove_saved_copies(const Machine &machine, const Config &running,
                          const std::set<std::string> &removed, bool dry_run, Words &notes) {
    Words changes;
    for (const char *folder : {"etc/rtslib-fb-target", "etc/target"}) {
        const fs::path file = machine.root / folder / "saveconfig.json";
        if (removed.empty() || !present(file))
            continue;
        try {
            const auto text = without_objects(read_file(file), file, running, removed);
            if (!text)
                continue;
            if (!dry_run) {
                keep_previous(file);
                StagedFile(file, *text, kPrivate).commit();
            }
            changes.push_back("remove targetcli's saved copy of that from " + file.string());
        } catch (const Error &error) {
            notes.push_back(fmt::format("{}. Run 'targetcli saveconfig', or its service may bring "
                                        "back at boot what has been removed",
                                        error.what()));
        }
    }
    return changes;
}

} // namespace strait
