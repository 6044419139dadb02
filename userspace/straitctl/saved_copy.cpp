// SPDX-License-Identifier: GPL-2.0
#include "straitctl/saved_copy.hpp"

#include <nlohmann/json.hpp>

#include "common/json.hpp"

namespace strait {
namespace {

// Only a copy of the running object is touched: a saved LUN 3 with another disk is not ours.
// Each edit_ function returns whether its object goes.
class SavedCopy {
  public:
    SavedCopy(const Config &running, const Changes &changes)
        : running_(&running), changes_(&changes) {}

    void edit(Json &file) {
        erase(file, "storage_objects", [&](Json &disk) { return edit_disk(disk); });
        erase(file, "targets", [&](Json &target) {
            const std::string wwn = target.at("wwn");
            return erase(target, "tpgs", [&](Json &group) { return edit_group(wwn, group); }) &&
                   target.at("tpgs").empty();
        });
    }

  private:
    // Returns whether any entry of the list has gone.
    static bool erase(Json &object, const char *list, const std::function<bool(Json &)> &goes) {
        if (!object.contains(list))
            return false;
        auto &entries = object.at(list).get_ref<Json::array_t &>();
        Json::array_t kept;
        for (Json &entry : entries)
            if (!goes(entry))
                kept.push_back(std::move(entry));
        entries.swap(kept);
        return kept.size() != entries.size();
    }

    static bool has_none(const Json &object, const char *list) {
        return !object.contains(list) || object.at(list).empty();
    }

    static unsigned number(const Json &value) {
        return value.is_number_unsigned() ? value.get<unsigned>() : UINT32_MAX;
    }

    static void set(Json &object, const std::string &file, const std::string &value) {
        static const std::map<std::string, std::string> texts{
            {"auth/userid", "chap_userid"},
            {"auth/password", "chap_password"},
            {"auth/userid_mutual", "chap_mutual_userid"},
            {"auth/password_mutual", "chap_mutual_password"},
            {"tag", "tag"}};
        const std::string name = fs::path(file).filename();
        if (texts.contains(file) && value.empty())
            object.erase(texts.at(file));
        else if (texts.contains(file))
            object[texts.at(file)] = value;
        else if (file == "write_protect" || file == "iser")
            object[file] = value == "1";
        else if (file == "control")
            object["size"] = Json::parse(value);
        else if (file == "alua_tg_pt_gp")
            object["alua_tg_pt_gp_name"] = value;
        else if (object.contains("tg_pt_gp_id") && parse_unsigned(value))
            object[name] = Json::parse(value);
        else if (file.starts_with("param/"))
            object["parameters"][name] = value;
        else if (file.starts_with("attrib/"))
            object["attributes"][name] = Json::parse(value); // all are numbers
    }

    // Returns whether it has been removed.
    bool update(Json &object, const std::string &key) const {
        if (const auto settings = changes_->set.find(key); settings != changes_->set.end())
            for (const auto &[file, value] : settings->second)
                set(object, file, value);
        return changes_->removed.contains(key);
    }

    // The default group's settings are among its disk's.
    bool edit_alua_group(const std::string &disk, Json &saved) const {
        const std::string name = saved.at("name");
        if (const auto settings = changes_->set.find(disk_key(disk));
            settings != changes_->set.end() && name == kDefaultGroup)
            for (const auto &[file, value] : settings->second)
                if (file.starts_with("alua/"))
                    set(saved, file, value);
        return update(saved, group_key(disk, name));
    }

    bool edit_disk(Json &saved) {
        const std::string name = saved.at("name");
        const auto disk = running_->disks.find(name);
        if (disk == running_->disks.end() || saved.value("wwn", "") != disk->second.serial)
            return false;
        erase(saved, "alua_tpgs", [&](Json &group) { return edit_alua_group(name, group); });
        if (!update(saved, disk_key(name)))
            return false;
        gone_disks_.insert(
            fmt::format("/backstores/{}/{}", saved.at("plugin").get<std::string>(), name));
        return true;
    }

    bool edit_acl(const Target &target, Json &saved, const std::set<unsigned> &gone_luns) const {
        const std::string initiator =
            parse_initiator(target.protocol, saved.at("node_wwn").get<std::string>()).value_or("");
        const auto acl = target.acls.find(initiator);
        erase(saved, "mapped_luns", [&](Json &mapping) {
            const unsigned index = number(mapping.at("index"));
            const unsigned lun = number(mapping.at("tpg_lun"));
            return gone_luns.contains(lun) ||
                   (acl != target.acls.end() && acl->second.mappings.contains(index) &&
                    acl->second.mappings.at(index).lun == lun &&
                    update(mapping, mapping_key(target, initiator, index)));
        });
        return acl != target.acls.end() && update(saved, acl_key(target, initiator)) &&
               has_none(saved, "mapped_luns");
    }

    bool edit_group(const std::string &wwn, Json &group) const {
        // One that is not running has no objects of ours, but may have a LUN of a disk that goes.
        static const Target absent;
        const auto title = parse_target(wwn, number(group.value("tag", Json(1U))));
        const bool runs = title && running_->targets.contains(title->key());
        const Target &target = runs ? running_->targets.at(title->key()) : absent;

        std::set<unsigned> gone_luns;
        erase(group, "luns", [&](Json &lun) {
            const std::string disk = lun.at("storage_object");
            const unsigned index = number(lun.at("index"));
            if (gone_disks_.contains(disk) ||
                (target.luns.contains(index) && disk.ends_with("/" + target.luns.at(index)) &&
                 update(lun, lun_key(target, index))))
                gone_luns.insert(index);
            return gone_luns.contains(index);
        });
        erase(group, "node_acls", [&](Json &acl) { return edit_acl(target, acl, gone_luns); });
        if (!runs)
            return false;

        erase(group, "portals", [&](Json &portal) {
            const auto endpoint =
                parse_endpoint(portal.at("ip_address").get<std::string>(),
                               static_cast<std::uint16_t>(number(portal.at("port"))));
            return endpoint && update(portal, portal_key(target, endpoint->name()));
        });
        if (changes_->removed.contains(enabling_key(target)))
            group["enable"] = false;
        return update(group, target_key(target)) && has_none(group, "luns") &&
               has_none(group, "node_acls");
    }

    const Config *running_;
    const Changes *changes_;
    std::set<std::string> gone_disks_; // their paths in targetcli
};

} // namespace

std::optional<std::string> with_changes(std::string_view text, const std::string &file,
                                        const Config &running, const Changes &changes) try {
    const Json before = parse_json(text, file);
    Json after = before;
    SavedCopy(running, changes).edit(after);
    return after == before ? std::nullopt : std::optional(after.dump(2) + "\n");
} catch (const Json::exception &) {
    throw Error("{} is not a saveconfig.json of targetcli", file);
}

std::vector<fs::path> saveconfig_files(const Machine &machine) {
    return {machine.root / "etc/rtslib-fb-target/saveconfig.json",
            machine.root / "etc/target/saveconfig.json"};
}

Words update_saved_copies(const Machine &machine, const Config &running, const Changes &changes,
                          bool dry_run, Words &notes) {
    Words done;
    for (const fs::path &file : saveconfig_files(machine)) {
        if ((changes.removed.empty() && changes.set.empty()) || !present(file))
            continue;
        try {
            const auto text = with_changes(read_file(file), file, running, changes);
            if (!text)
                continue;
            if (!dry_run) {
                keep_previous(file);
                StagedFile(file, *text, kPrivate).commit();
            }
            done.push_back("do the same to targetcli's saved copy in " + file.string());
        } catch (const Error &error) {
            notes.push_back(fmt::format("{}. Run 'targetcli saveconfig', or its service may undo "
                                        "this change at boot",
                                        error.what()));
        }
    }
    return done;
}

} // namespace strait
