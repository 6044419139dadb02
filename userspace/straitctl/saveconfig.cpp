// SPDX-License-Identifier: GPL-2.0
// Converts the saveconfig.json of targetcli. Each of its keys is converted, or is known to say
// nothing that a configuration would have to, or else is listed.
#include <nlohmann/json.hpp>

#include <algorithm>

#include "straitctl/importers.hpp"

namespace strait {
namespace {

using SavedJson = nlohmann::json;

// A flag is 0 or 1, as in configfs.
std::string text_of(const SavedJson &value) {
    if (value.is_structured())
        return "...";
    if (value.is_boolean())
        return value ? "1" : "0";
    return value.is_string() ? value.get<std::string>() : value.dump();
}

// One object of the file, and which of its keys have been dealt with.
class Saved {
  public:
    Saved(const SavedJson &object, std::string title) : name(std::move(title)), object_(&object) {
        if (!object.is_object() && !object.is_null())
            throw Error("{} must be an object", printable(name));
    }

    // Null if it is not there.
    const SavedJson &take(const std::string &key) {
        static const SavedJson nothing;
        taken_.insert(key);
        return object_->contains(key) ? object_->at(key) : nothing;
    }

    std::string text(const std::string &key, const std::string &otherwise = "") {
        const SavedJson &value = take(key);
        return value.is_null() ? otherwise : text_of(value);
    }

    std::string require(const std::string &key) {
        if (take(key).is_null())
            throw Error("{} lacks '{}'", printable(name), key);
        return text(key);
    }

    bool flag(const std::string &key, bool otherwise = false) {
        const std::string given = text(key, otherwise ? "1" : "0");
        const auto value = Spec{key, "", Spec::Kind::Flag, {}, 0, 1, {"0", "1"}}.accept(given);
        if (!value)
            throw Error("{} of {} must be true or false", key, printable(name));
        return value == "1";
    }

    const SavedJson &list(const std::string &key) {
        const SavedJson &value = take(key);
        if (!value.is_array() && !value.is_null())
            throw Error("{} of {} must be a list", key, printable(name));
        return value;
    }

    // A configuration cannot hold this key, and need not as long as it has that value.
    void expect(const std::string &key, const std::string &usual) {
        if (!object_->contains(key) || object_->at(key).is_null() ||
            text_of(object_->at(key)) == usual)
            taken_.insert(key);
    }

    [[nodiscard]] Settings rest() const {
        Settings rest;
        for (const auto &item : object_->items())
            if (!taken_.contains(item.key()))
                rest[item.key()] = text_of(item.value());
        return rest;
    }

    std::string name;

  private:
    const SavedJson *object_;
    std::set<std::string> taken_;
};

// Attributes that cannot be changed, that follow from others, that do nothing, or that act when
// they are written.
bool says_nothing(const std::string &name, const std::string &value) {
    static const std::set<std::string> names{
        "emulate_dpo", "emulate_fua_read", "emulate_fua_write", "emulate_rest_reord",
        "default_erl", "pi_prot_format",   "IFMarker",          "OFMarker",
        "IFMarkInt",   "OFMarkInt"};
    static const Settings usual{{"alua_support", "1"},
                                {"pgr_support", "1"},
                                {"cmd_completion_affinity", "-1"},
                                {"random_datain_pdu_offsets", "0"},
                                {"random_datain_seq_offsets", "0"},
                                {"random_r2t_offsets", "0"}};
    return names.contains(name) || name.starts_with("hw_") ||
           (usual.contains(name) && usual.at(name) == value);
}

// Those that repeat how such a backstore was made, or that its kind decides.
bool goes_with(DiskType type, const std::string &name, const std::string &value) {
    if (type == DiskType::Pscsi)
        return (name == "alua_support" || name == "pgr_support") && value == "0";
    return type == DiskType::User &&
           (name == "dev_config" || name == "dev_size" ||
            (name == "nl_reply_supported" && value == "0") || name == "max_data_area_mb" ||
            name == "data_pages_per_blk" || (name == "cmd_ring_size_mb" && value == "8"));
}

// No kernel that Strait runs on has these.
bool is_obsolete(const std::string &name) {
    return name == "fabric_max_sectors" || name == "max_sectors" || name == "netif_timeout";
}

// LIO rewrites AuthMethod whenever authentication is set.
bool follows_authentication(const std::string &methods, const Settings &settings) {
    return methods == "CHAP,None" || methods == "None,CHAP" ||
           (methods == "CHAP" && settings.at("authentication") == "1");
}

class Converter {
  public:
    explicit Converter(Words &left_out) : left_out_(&left_out) {}

    Config convert(const SavedJson &json) {
        Saved file(json, "the file");
        if (file.take("storage_objects").is_null() || file.take("targets").is_null())
            throw Error("it lacks 'storage_objects' or 'targets'");
        for (const SavedJson &disk : file.list("storage_objects"))
            convert_disk({disk, "a backstore"});
        for (const SavedJson &target : file.list("targets"))
            convert_target({target, "a target"});
        for (const SavedJson &fabric : file.list("fabric_modules"))
            convert_fabric({fabric, "a fabric"});
        finish(file);
        mark_shared_wwns(config_);
        for (const auto &[reason, names] : skipped_)
            config_.remarks.push_back(
                fmt::format("skipped, since {}: {}", reason, join({names.begin(), names.end()})));
        return std::move(config_);
    }

  private:
    struct Backstore {
        std::string name;
        std::set<std::string> lost_groups; // of ALUA
    };

    void leave_out(const std::string &what) { left_out_->push_back(printable(what)); }

    void leave_out(const std::string &key, const std::string &value, const std::string &owner) {
        const bool secret = lower(key).find("password") != std::string::npos ||
                            lower(key).find("secret") != std::string::npos;
        leave_out(fmt::format("{} = {} of {}", key, secret ? kHidden : value, owner));
    }

    void finish(const Saved &object) {
        for (const auto &[key, value] : object.rest())
            leave_out(key, value, object.name);
    }

    // Nothing if a name or secret is missing, or is none that LIO would take.
    static std::optional<Settings> chap(Saved &object, const std::string &prefix) {
        const Settings settings{{"chap_user", object.text(prefix + "userid")},
                                {"chap_secret", object.text(prefix + "password")},
                                {"mutual_user", object.text(prefix + "mutual_userid")},
                                {"mutual_secret", object.text(prefix + "mutual_password")}};
        const auto fits = [](const auto &setting) {
            return find_spec(iser_schema(), setting.first)->accept(setting.second).has_value();
        };
        return is_chap_complete(settings) && std::ranges::all_of(settings, fits)
                   ? std::optional(settings)
                   : std::nullopt;
    }

    // Authentication stays as it was, so without these nobody gets in who had to use them.
    void add_chap(Settings &settings, Saved &object, const std::string &prefix) {
        if (const auto credentials = chap(object, prefix))
            settings.insert(credentials->begin(), credentials->end());
        else
            leave_out("the incomplete or unfit CHAP names and secrets of " + object.name);
    }

    void convert_setting(Settings &settings, const Spec &spec, std::string value,
                         const std::string &owner) {
        // Old kernels showed a true flag as all ones.
        if (spec.kind == Spec::Kind::Flag && parse_unsigned(value).value_or(0) > 1)
            value = "1";
        if (spec.need() == Spec::Need::Hint && spec.kind == Spec::Kind::Number) {
            skipped_["the kernel derives them from each disk"].insert(spec.name);
        } else if (const auto accepted = spec.accept(value); !accepted) {
            leave_out(spec.name, value, owner);
        } else if (spec.fallback || accepted != "0") {
            settings[spec.name] = *accepted;
        }
    }

    Settings settings(Saved &object, const Schema &schema, DiskType type = DiskType::Other) {
        Settings result;
        // What is not mentioned was LIO's default, and must not become ours.
        if (const Spec *spec = find_spec(schema, "authentication"))
            result[spec->name] = *spec->fallback;
        for (const char *group : {"attributes", "parameters"}) {
            for (const auto &[name, value] :
                 Saved(object.take(group), fmt::format("{} of {}", group, object.name)).rest()) {
                const Spec *spec = find_spec(schema, name);
                if (spec != nullptr && spec->kind < Spec::Kind::Credential &&
                    !spec->file.starts_with("wwn/"))
                    convert_setting(result, *spec, value, object.name);
                else if (is_obsolete(name))
                    skipped_["today's kernels do not have them"].insert(name);
                else if (!says_nothing(name, value) && !goes_with(type, name, value) &&
                         (name != "AuthMethod" || !result.contains("authentication") ||
                          !follows_authentication(value, result)))
                    leave_out(name, value, object.name);
            }
        }
        return result;
    }

    // A group that is left out takes its LUNs with it, since they might become active.
    void convert_alua_group(Saved object, Backstore &backstore, const std::string &path) {
        const std::string name = object.require("name");
        object.name = fmt::format("the ALUA group {} of {}", name, path);
        std::map<std::string, AluaGroup> &groups = config_.disks.at(backstore.name).groups;
        const auto id = parse_unsigned(object.text("tg_pt_gp_id", "0"));
        const auto has_id = [&](const auto &group) { return group.second.id == id; };
        const auto state = state_spec().accept(object.text("alua_access_state", kActive));
        if (!is_group_name(name) || groups.contains(name) || !id || *id > UINT16_MAX ||
            (id == 0) != (name == kDefaultGroup) || std::ranges::any_of(groups, has_id) || !state) {
            backstore.lost_groups.insert(name);
            return leave_out(object.name + ", whose name, ID or state is unfit");
        }

        AluaGroup &group = groups[name];
        group.id = static_cast<unsigned>(*id);
        for (const Spec &spec : alua_schema())
            if (!spec.is_path_state())
                convert_setting(group.settings, spec, object.text(spec.file, *spec.fallback),
                                object.name);
        if (group.id != 0 || state != kActive)
            group.settings["state"] = *state;
        // It tells what has last changed the state.
        object.take("alua_access_status");
        finish(object);
    }

    void convert_user_parameters(Disk &disk, Saved &object) {
        Words pairs = split(object.text("control"), ',');
        if (!object.take("hw_max_sectors").is_null())
            pairs.push_back("hw_max_sectors=" + object.text("hw_max_sectors"));
        for (const std::string &pair : pairs) {
            const std::string name = pair.substr(0, pair.find('='));
            const std::string value = between(pair, "=", ",").value_or("");
            if (const Spec *spec = find_spec(user_parameter_schema(), name))
                convert_setting(disk.parameters, *spec, value, object.name);
            else if (!pair.empty())
                leave_out(name, value, object.name);
        }
    }

    // Why the disk cannot be in a configuration, or "".
    std::string objection_to(const std::string &name, const Disk &disk) {
        if (!is_disk_name(name))
            return "whose name cannot be a disk's";
        if (config_.disks.contains(name))
            return "whose name another backstore has";
        if (disk.type == DiskType::User &&
            (!is_handler(disk.handler) || !paths_.insert(disk.handler).second))
            return "whose handler is unfit, or is another backstore's";
        if (disk.has_path() && !is_disk_path(disk.path))
            return "whose path is not absolute, is too long, or has a comma";
        if (disk.size >= INT64_MAX || (!disk.has_path() && disk.size == 0))
            return "whose size is no number of bytes";
        if (!disk.serial.empty() && !is_serial(disk.serial))
            return "whose serial number is not 1 to 250 printable ASCII characters";
        if (!disk.serial.empty() && !serials_.insert(disk.serial).second)
            return "whose serial number another backstore has";
        if (!disk.path.empty() && !paths_.insert(disk.path).second)
            return "whose path another backstore has";
        return "";
    }

    static Disk read_disk(Saved &object, DiskType type) {
        static const std::map<std::string, std::string> options{{"read_only", "readonly"},
                                                                {"write_back", "write_back"},
                                                                {"async", "aio"},
                                                                {"null_io", "nullio"}};
        Disk disk;
        disk.type = type;
        disk.path = disk.has_path() ? object.require("dev") : "";
        if (type == DiskType::Pscsi)
            return disk;
        disk.serial = object.text("wwn");
        if (type == DiskType::User)
            disk.handler = object.require("config");
        // A device has its own size, and its own cache.
        const std::string size = object.text("size", "0");
        if (type == DiskType::Block)
            object.take("write_back");
        else if (!disk.path.starts_with("/dev/") || disk.path.starts_with("/dev/shm/"))
            disk.size = parse_unsigned(size).value_or(UINT64_MAX);
        for (const std::string &option : disk_options(type))
            if (object.flag(options.at(option)))
                disk.options.insert(option);
        object.expect("exclusive", "1");
        return disk;
    }

    void convert_disk(Saved object) {
        static const std::map<std::string, DiskType> types{{"block", DiskType::Block},
                                                           {"fileio", DiskType::File},
                                                           {"ramdisk", DiskType::Ramdisk},
                                                           {"pscsi", DiskType::Pscsi},
                                                           {"user", DiskType::User}};
        const std::string name = object.require("name");
        const std::string plugin = object.require("plugin");
        const std::string path = object.name = fmt::format("/backstores/{}/{}", plugin, name);
        if (!types.contains(plugin))
            return leave_out(path + ", which is of a kind that LIO does not have");
        Disk disk = read_disk(object, types.at(plugin));
        if (const std::string objection = objection_to(name, disk); !objection.empty())
            return leave_out(path + ", " + objection);

        if (disk.type == DiskType::User)
            convert_user_parameters(disk, object);
        disk.settings = settings(object, disk_schema(), disk.type);
        config_.disks[name] = disk;
        backstores_[path].name = name;
        // LIO has none for a pscsi disk, and shows only the default one.
        for (const SavedJson &group : object.list("alua_tpgs"))
            if (disk.type != DiskType::Pscsi)
                convert_alua_group({group, "an ALUA group of " + path}, backstores_[path], path);
        finish(object);
    }

    static std::optional<unsigned> lun_number(const std::string &text) {
        const auto number = parse_unsigned(text);
        return number && *number <= kHighestLun ? std::optional(static_cast<unsigned>(*number))
                                                : std::nullopt;
    }

    void convert_lun(Target &target, Saved object) {
        const std::string index = object.require("index");
        const std::string path = object.require("storage_object");
        const std::string group = object.text("alua_tg_pt_gp_name", kDefaultGroup);
        object.name = fmt::format("LUN {} of {}", index, target.title());
        const auto disk = backstores_.find(path);
        if (disk == backstores_.end())
            return leave_out(fmt::format("{}, which needs {}", object.name, path));
        const Disk &converted = config_.disks.at(disk->second.name);
        const bool grouped = group != kDefaultGroup && converted.type != DiskType::Pscsi;
        if (disk->second.lost_groups.contains(group) ||
            (grouped && !converted.groups.contains(group)))
            return leave_out(fmt::format("{}, which needs the ALUA group {}", object.name, group));
        if (!lun_number(index) ||
            !target.luns.emplace(*lun_number(index), disk->second.name).second)
            return leave_out(fmt::format("{}, which is there twice or not from 0 to {}",
                                         object.name, kHighestLun));
        if (grouped)
            target.lun_groups[*lun_number(index)] = group;
        // The name of a link in configfs, which nothing reads.
        object.take("alias");
        finish(object);
    }

    void convert_mapping(const Target &target, Acl &acl, Saved object, const std::string &owner) {
        const std::string index = object.require("index");
        const auto lun = lun_number(object.require("tpg_lun"));
        object.name = fmt::format("LUN {} for {}", index, owner);
        if (!lun || !target.luns.contains(*lun))
            return leave_out(fmt::format("{}, which needs the target's LUN {}", object.name,
                                         object.text("tpg_lun")));
        if (!lun_number(index) ||
            !acl.mappings.emplace(*lun_number(index), Mapping{lun, object.flag("write_protect")})
                 .second)
            return leave_out(fmt::format("{}, which is there twice or not from 0 to {}",
                                         object.name, kHighestLun));
        object.take("alias");
        finish(object);
    }

    void convert_acl(Target &target, Saved object) {
        const std::string given = object.require("node_wwn");
        object.name = fmt::format("the ACL {} of {}", given, target.title());
        const auto name = parse_initiator(target.protocol, given);
        if (!name || target.acls.contains(*name))
            return leave_out(object.name + ", which is there twice or names no initiator");

        Acl acl;
        if (target.protocol == Protocol::Iser) {
            // With only some of them left, it might need none.
            const auto credentials = chap(object, "chap_");
            if (!credentials)
                return leave_out(object.name +
                                 ", whose CHAP names and secrets are incomplete or unfit");
            acl.settings = *credentials;
            for (const auto &[key, setting] :
                 {std::pair{"tcq_depth", "cmdsn_depth"}, {"tag", "tag"}})
                if (!object.take(key).is_null())
                    convert_setting(acl.settings, *find_spec(iser_acl_schema(), setting),
                                    object.text(key), object.name);
        }
        acl.settings.merge(settings(object, target.acl_schema()));
        for (const SavedJson &mapping : object.list("mapped_luns"))
            convert_mapping(target, acl, {mapping, "a LUN of " + object.name}, object.name);
        target.acls[*name] = std::move(acl);
        finish(object);
    }

    void convert_portal(Target &target, Saved object) {
        std::string address = object.require("ip_address");
        if (address.find(':') != std::string::npos && !address.starts_with('['))
            address = "[" + address + "]";
        address += ":" + object.text("port", std::to_string(kIscsiPort));
        object.name = fmt::format("the portal {} of {}", address, target.title());
        const auto endpoint = parse_endpoint(address, 0);
        if (!endpoint || target.protocol == Protocol::Srp ||
            !target.portals.emplace(endpoint->name(), Portal{object.flag("iser"), {}}).second)
            return leave_out(object.name);
        object.expect("offload", "0");
        finish(object);
    }

    void convert_group(const std::string &fabric, const std::string &wwn, Saved group) {
        const std::string tag = group.text("tag", "1");
        group.name = fmt::format("/{}/{}/tpg{}", fabric, wwn, tag);
        auto target = parse_target(wwn, parse_unsigned(tag).value_or(UINT64_MAX));
        if (!target || fabric != (target->protocol == Protocol::Srp ? "srpt" : "iscsi") ||
            config_.targets.contains(target->key()))
            return leave_out(group.name);

        target->enabled = group.flag("enable", true);
        target->settings = settings(group, target->schema());
        if (target->protocol == Protocol::Iser)
            add_chap(target->settings, group, "chap_");
        for (const SavedJson &portal : group.list("portals"))
            convert_portal(*target, {portal, "a portal of " + group.name});
        for (const SavedJson &lun : group.list("luns"))
            convert_lun(*target, {lun, "a LUN of " + group.name});
        for (const SavedJson &acl : group.list("node_acls"))
            convert_acl(*target, {acl, "an ACL of " + group.name});
        config_.targets[target->key()] = *target;
        finish(group);
    }

    void convert_target(Saved object) {
        const std::string fabric = object.require("fabric");
        const std::string wwn = object.require("wwn");
        object.name = fmt::format("/{}/{}", fabric, wwn);
        if (object.list("tpgs").empty())
            leave_out(object.name + ", which has no portal group");
        for (const SavedJson &group : object.list("tpgs"))
            convert_group(fabric, wwn, {group, "a portal group of " + object.name});
        settings(object, {});
        finish(object);
    }

    void convert_fabric(Saved object) {
        object.name = "/" + object.require("name");
        if (object.name == "/iscsi") {
            config_.iser = {
                {"enforce_discovery_auth", object.flag("discovery_enable_auth") ? "1" : "0"}};
            add_chap(config_.iser, object, "discovery_");
        }
        settings(object, {});
        finish(object);
    }

    Words *left_out_;
    Config config_;
    std::map<std::string, Backstore> backstores_; // by path in targetcli
    std::set<std::string> serials_;
    std::set<std::string> paths_;
    std::map<std::string, std::set<std::string>> skipped_; // attributes, by the reason
};

} // namespace

Config parse_saveconfig(std::string_view text, const std::string &file, Words &left_out) try {
    return Converter(left_out).convert(SavedJson::parse(text));
} catch (const SavedJson::parse_error &error) {
    // Its own words would quote the file, secrets and all.
    const std::string_view before = text.substr(0, error.byte);
    throw Error("{}:{}: this is not JSON in UTF-8", file, std::ranges::count(before, '\n') + 1);
} catch (const SavedJson::exception &error) {
    throw Error("{} is not a saveconfig.json of targetcli: {}", file,
                printable(between(error.what(), "] ", "\n").value_or("")));
} catch (const Error &error) {
    throw Error("{} is not a saveconfig.json of targetcli: {}", file, error.what());
}

} // namespace strait
