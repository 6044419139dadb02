// SPDX-License-Identifier: GPL-2.0
// Converts the saveconfig.json of targetcli.
#include <nlohmann/json.hpp>

#include "straitctl/config.hpp"

namespace strait {
namespace {

using SavedJson = nlohmann::json;

std::string text_of(const SavedJson &value) {
    return value.is_string() || value.is_structured() ? value.get<std::string>() : value.dump();
}

const SavedJson &part(const SavedJson &object, const char *key) {
    static const SavedJson nothing;
    return object.contains(key) ? object.at(key) : nothing;
}

// Those that cannot be changed, that follow from others, or that act when they are written.
bool says_nothing(const std::string &name) {
    static const std::set<std::string> names{"alua_support",
                                             "pgr_support",
                                             "emulate_dpo",
                                             "emulate_fua_read",
                                             "emulate_fua_write",
                                             "emulate_rest_reord",
                                             "pi_prot_format",
                                             "netif_timeout",
                                             "default_erl",
                                             "AuthMethod",
                                             "IFMarker",
                                             "OFMarker",
                                             "IFMarkInt",
                                             "OFMarkInt",
                                             "random_datain_pdu_offsets",
                                             "random_datain_seq_offsets",
                                             "random_r2t_offsets"};
    return names.contains(name) || name.starts_with("hw_");
}

class Converter {
  public:
    explicit Converter(Words &left_out) : left_out_(&left_out) {}

    Config convert(const SavedJson &file) {
        for (const SavedJson &disk : file.at("storage_objects"))
            convert_disk(disk);
        for (const SavedJson &target : file.at("targets"))
            for (const SavedJson &group : part(target, "tpgs"))
                convert_group(target, group);
        for (const SavedJson &fabric : part(file, "fabric_modules")) {
            if (fabric.value("name", "") != "iscsi")
                continue;
            config_.iser = chap(fabric, "discovery_");
            config_.iser["enforce_discovery_auth"] =
                fabric.value("discovery_enable_auth", false) ? "1" : "0";
        }
        return std::move(config_);
    }

  private:
    void leave_out(const std::string &what) { left_out_->push_back(printable(what)); }

    static Settings chap(const SavedJson &object, const std::string &prefix) {
        return {{"chap_user", object.value(prefix + "userid", "")},
                {"chap_secret", object.value(prefix + "password", "")},
                {"mutual_user", object.value(prefix + "mutual_userid", "")},
                {"mutual_secret", object.value(prefix + "mutual_password", "")}};
    }

    Settings settings(const SavedJson &object, const Schema &schema, const std::string &owner) {
        Settings result =
            find_spec(schema, "chap_user") != nullptr ? chap(object, "chap_") : Settings();
        // What is not mentioned was LIO's default, and must not become ours.
        if (const Spec *spec = find_spec(schema, "authentication"))
            result[spec->name] = *spec->fallback;
        for (const char *group : {"attributes", "parameters"}) {
            for (const auto &[name, value] : part(object, group).items()) {
                const Spec *spec = find_spec(schema, name);
                if (const auto accepted =
                        spec != nullptr ? spec->accept(text_of(value)) : std::nullopt)
                    result[name] = *accepted;
                else if (!says_nothing(name))
                    leave_out(fmt::format("{} = {} of {}", name, text_of(value), owner));
            }
        }
        return result;
    }

    void convert_disk(const SavedJson &object) {
        static const std::map<std::string, DiskType> types{
            {"block", DiskType::Block}, {"fileio", DiskType::File}, {"ramdisk", DiskType::Ramdisk}};
        static const std::map<std::string, std::string> options{{"read_only", "readonly"},
                                                                {"write_back", "write_back"},
                                                                {"async", "aio"},
                                                                {"null_io", "nullio"}};
        const std::string name = object.at("name");
        const std::string plugin = object.at("plugin");
        const std::string path = fmt::format("/backstores/{}/{}", plugin, name);
        if (!types.contains(plugin))
            return leave_out(path + ", which is of another kind than block, fileio and ramdisk");
        if (config_.disks.contains(name))
            return leave_out(path + ", whose name another backstore has");

        Disk &disk = config_.disks[name];
        names_[path] = name;
        disk.type = types.at(plugin);
        disk.serial = object.value("wwn", "");
        disk.path = disk.type == DiskType::Ramdisk ? "" : object.at("dev").get<std::string>();
        if (disk.type == DiskType::Ramdisk ||
            (disk.type == DiskType::File && !disk.path.starts_with("/dev/")))
            disk.size = object.value("size", std::uint64_t{0});
        for (const std::string &option : disk_options(disk.type))
            if (object.value(options.at(option), false))
                disk.options.insert(option);
        disk.settings = settings(object, disk_schema(), path);

        for (const SavedJson &group : part(object, "alua_tpgs"))
            if (group.value("name", "") != "default_tg_pt_gp" ||
                group.value("alua_access_state", 0) != 0)
                leave_out(fmt::format("the ALUA group {} of {}", group.value("name", ""), path));
    }

    void convert_acl(Target &target, const SavedJson &object) {
        const std::string given = object.at("node_wwn");
        const auto name = parse_initiator(target.protocol, given);
        if (!name)
            return leave_out(fmt::format("the ACL {} of {}", given, target.title()));
        Acl &acl = target.acls[*name];
        acl.settings = settings(object, target.acl_schema(), given);
        if (object.contains("tcq_depth") && target.protocol == Protocol::Iser)
            acl.settings["cmdsn_depth"] = text_of(object.at("tcq_depth"));
        for (const SavedJson &mapping : part(object, "mapped_luns"))
            if (const unsigned lun = mapping.at("tpg_lun"); target.luns.contains(lun))
                acl.mappings[mapping.at("index")] = {lun, mapping.value("write_protect", false)};
    }

    void convert_group(const SavedJson &parent, const SavedJson &group) {
        const std::string fabric = parent.at("fabric");
        const std::string wwn = parent.at("wwn");
        const unsigned tag = group.value("tag", 1U);
        auto target = parse_target(tag == 1 ? wwn : fmt::format("{},{}", wwn, tag));
        if (!target || fabric != (target->protocol == Protocol::Srp ? "srpt" : "iscsi"))
            return leave_out(fmt::format("/{}/{}/tpg{}", fabric, wwn, tag));

        target->enabled = group.value("enable", true);
        target->settings = settings(group, target->schema(), wwn);
        for (const SavedJson &portal : part(group, "portals")) {
            const std::string address = portal.at("ip_address");
            if (const auto endpoint = parse_endpoint(address, portal.value("port", kIscsiPort)))
                target->portals[endpoint->name()].iser = portal.value("iser", false);
            else
                leave_out(fmt::format("the portal {} of {}", address, wwn));
        }
        for (const SavedJson &lun : part(group, "luns"))
            if (const auto disk = names_.find(lun.at("storage_object")); disk != names_.end())
                target->luns[lun.at("index")] = disk->second;
        for (const SavedJson &acl : part(group, "node_acls"))
            convert_acl(*target, acl);
        config_.targets[target->key()] = *target;
    }

    Words *left_out_;
    Config config_;
    std::map<std::string, std::string> names_; // by path in targetcli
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
}

} // namespace strait
