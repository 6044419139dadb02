// SPDX-License-Identifier: GPL-2.0
// Reads a configuration file, and checks all that can be told from the file alone.
#include <algorithm>

#include "straitctl/config_hosts.hpp"
#include "straitctl/heads.hpp"

namespace strait {
namespace {

constexpr const char *kTargetNames = "a port's GID or GUID, or an iSCSI name like "
                                     "iqn.2026-01.org.example:target with an optional ,tag";

using Value = TomlValue;

unsigned read_lun(const Value &value) {
    return static_cast<unsigned>(value.number(0, kHighestLun));
}

std::string read_setting(const Value &value, const Spec &spec) {
    // A secret like 0123 would lose its zero.
    const toml::node &node = value.node();
    const bool bare = spec.kind < Spec::Kind::Text && (node.is_integer() || node.is_boolean());
    std::string given = bare ? value.spelling()
                             : value.text(spec.describe_accepted() +
                                          (spec.kind < Spec::Kind::Text ? "" : ", in quotes"));
    if (bare && node.is_integer())
        given = std::to_string(node.as_integer()->get());
    const auto accepted = spec.accept(given);
    if (!accepted)
        value.refuse(spec.describe_accepted());
    return *accepted;
}

// Reads the schema's keys of a table, and refuses any that is not one of those or of `others`.
Settings read_settings(const Value &table, const Schema &schema, Words others) {
    std::ranges::transform(schema, std::back_inserter(others), &Spec::name);
    table.allow_only(others);
    Settings result;
    for (const Value &item : table.entries())
        if (const Spec *spec = find_spec(schema, item.name()))
            result[item.name()] = read_setting(item, *spec);
    return result;
}

void check_chap(const Value &table, const Settings &settings) {
    if (!is_chap_complete(settings))
        throw Error("{}: CHAP needs both chap_user and chap_secret, and mutual CHAP also both "
                    "mutual_user and mutual_secret",
                    table.where());
}

// LIO enforces nothing but a mapping's own protection, and would let us lift that.
bool is_always_read_only(const Disk &disk, const Target &target) {
    const auto protects = target.settings.find("prod_mode_write_protect");
    return disk.options.contains("read_only") ||
           (protects != target.settings.end() && protects->second == "1");
}

Words initiators_in(const Config &config) {
    std::set<std::string> names;
    for (const auto &[key, target] : config.targets)
        for (const auto &[name, acl] : target.acls)
            names.insert(name);
    return {names.begin(), names.end()};
}

// An SRP port has an ACL for each initiator_ext, and `export` adds srp_daemon's by itself.
Words unlimited_names_of(const Config &config, const std::string &initiator) {
    const auto id = parse_wide_id(initiator);
    Words names = id ? initiators_in(config) : Words();
    std::erase_if(names, [&](const std::string &name) {
        const auto other = parse_wide_id(name);
        return !other || other->port_key() != id->port_key() ||
               config.limits.contains({Limited::Kind::Initiator, name});
    });
    return names;
}

std::optional<std::uint64_t> read_guid(const Value &table) {
    constexpr const char *kAccepted = "a GUID of 16 hex digits, in quotes";
    const auto guid = table.find("service_guid");
    if (!guid)
        return std::nullopt;
    const auto id = parse_wide_id(guid->text(kAccepted));
    if (!id || id->high != 0 || id->low == 0)
        guid->refuse(kAccepted);
    return id->low;
}

class Reader {
  public:
    Config read(const Value &file) {
        check_version(file);
        file.allow_only({"version", "tuning", "srp", "iser", "heads", "hosts", "groups", "disks",
                         "targets", "limits"});
        config_.hosts = read_hosts(file);
        if (const auto tuning = file.find("tuning"))
            read_tuning(*tuning);
        if (const auto srp = file.find("srp"))
            read_srp(*srp);
        if (const auto iser = file.find("iser")) {
            config_.iser = read_settings(*iser, iser_schema(), {});
            check_chap(*iser, config_.iser);
        }
        if (const auto targets = file.find("targets"))
            for (const Value &target : targets->entries())
                read_target(target);
        if (const auto heads = file.find("heads"))
            for (const Value &head : heads->entries())
                read_head(head);
        if (const auto disks = file.find("disks"))
            for (const Value &disk : disks->entries())
                read_disk(disk);
        check_ports();
        if (const auto limits = file.find("limits"))
            read_limits(*limits);
        return std::move(config_);
    }

  private:
    // What an entry of `allow` names.
    enum class By : std::uint8_t { Initiator, Host, Group };

    static void check_version(const Value &file) {
        const auto version = file.find("version");
        if (!version)
            throw Error("{}: the file must start with 'version = {}'", file.where(),
                        kConfigVersion);
        if (version->node().value_exact<std::int64_t>() != kConfigVersion)
            version->refuse(fmt::format("{} for this straitctl", kConfigVersion));
    }

    void read_tuning(const Value &table) {
        config_.tuning = read_settings(table, tuning_schema(), {"preset"});
        if (const auto preset = table.find("preset")) {
            constexpr const char *kAccepted = R"("balanced", "latency" or "throughput")";
            const auto found = presets().find(lower(preset->text(kAccepted)));
            if (found == presets().end())
                preset->refuse(kAccepted);
            config_.tuning.insert(found->second.begin(), found->second.end());
        }
    }

    void read_srp(const Value &table) {
        config_.srp = read_settings(table, srp_schema(), {"service_guid"});
        config_.service_guid = read_guid(table);
    }

    void read_head(const Value &table) {
        const std::string name = lower(table.name());
        if (!is_plain_name(name) || name == kDefaultGroup)
            throw Error("{}: a head must have its machine's host name, not '{}'", table.where(),
                        printable(table.name()));
        // ib_srp logs in only once to each, however many machines have it.
        if (config_.service_guid)
            throw Error("{}: each head needs a service_guid of its own, so [srp] cannot have one",
                        table.where());
        once("the head " + name, table);
        table.allow_only({"id", "preferred", "service_guid", "targets"});
        Head &head = config_.heads[name];
        head.id = static_cast<unsigned>(table.require("id").number(1, kHighestHeadId));
        once(fmt::format("the head's id {}", head.id), table);
        if (const auto preferred = table.find("preferred"))
            head.preferred = preferred->flag();
        head.service_guid = read_guid(table);
        if (head.service_guid)
            once(fmt::format("the service_guid 0x{:016x}", *head.service_guid), table);
        for (const Value &title : table.require("targets").list()) {
            head.targets.push_back(target_called(title.text(), title).key());
            once(fmt::format("the target {} of {}", head.targets.back(), name), title);
            if (head.targets.size() > kMostTargetsOfHead)
                throw Error("{}: a head can have {} targets", title.where(), kMostTargetsOfHead);
        }
    }

    void check_ports() const {
        std::map<std::string, std::string> ids;
        for (const auto &[key, target] : config_.targets) {
            const auto has_it = [&key = key](const auto &head) {
                return std::ranges::count(head.second.targets, key) != 0;
            };
            if (!config_.heads.empty() && std::ranges::none_of(config_.heads, has_it))
                throw Error("{}: no head has {} among its targets", target.origin, target.title());
            if (const auto id = target.settings.find("relative_port_id");
                id != target.settings.end())
                if (const auto [first, fresh] = ids.emplace(id->second, target.title()); !fresh)
                    throw Error("{}: {} has the relative_port_id {} already", target.origin,
                                first->second, id->second);
        }
    }

    // Naming a target anywhere is what makes it.
    Target &target_called(const std::string &title, const Value &source) {
        std::optional<Target> target = parse_target(title);
        if (!target)
            throw Error("{}: a target must be {}, not '{}'", source.where(), kTargetNames,
                        printable(title));
        target->origin = source.where();
        if (target->protocol == Protocol::Iser)
            target->portals[kDefaultPortal] = {};
        return config_.targets.try_emplace(target->key(), *target).first->second;
    }

    std::string acl_name(const Target &target, const std::string &text, const Value &source) {
        const auto name = parse_initiator(target.protocol, text);
        if (!name)
            throw Error("{}: an initiator of {} must be {}{}, not '{}'", source.where(),
                        target.title(), describe_initiators(target.protocol),
                        source.name() == "allow" && is_host_name(lower(text))
                            ? ", or a name under [hosts] or [groups]"
                            : "",
                        printable(text));
        if (target.protocol == Protocol::Srp && is_ambiguous_port_id(text))
            config_.remarks.push_back(
                fmt::format("{}: '{}' is taken as the port ID {}. If it is a GID, write what "
                            "'straitctl id' prints on the initiator",
                            source.where(), printable(text), *name));
        return *name;
    }

    void once(const std::string &what, const Value &source) {
        if (const auto [first, fresh] = seen_.emplace(what, source.where()); !fresh)
            throw Error("{}: {} is there already, at {}", source.where(), printable(what),
                        first->second);
    }

    static void read_portals(Target &target, const Value &list, bool iser) {
        constexpr const char *kAccepted =
            R"(addresses like "192.0.2.1", "192.0.2.1:3260" or "[2001:db8::1]:3260")";
        for (const Value &item : list.list()) {
            const auto endpoint = parse_endpoint(item.text(kAccepted), kIscsiPort);
            if (!endpoint)
                item.refuse(kAccepted);
            if (!target.portals.emplace(endpoint->name(), Portal{iser, {}}).second)
                item.refuse("addresses that are each given once");
        }
    }

    void read_target(const Value &table) {
        Target &target = target_called(table.name(), table);
        once("the target " + target.key(), table);
        Words keys{"enabled", "initiators"};
        if (target.protocol == Protocol::Iser)
            keys.insert(keys.end(), {"portals", "tcp_portals"});
        target.settings = read_settings(table, target.schema(), keys);
        check_chap(table, target.settings);
        if (const auto enabled = table.find("enabled"))
            target.enabled = enabled->flag();

        if (table.find("portals") || table.find("tcp_portals"))
            target.portals.clear();
        if (const auto portals = table.find("portals"))
            read_portals(target, *portals, true);
        if (const auto portals = table.find("tcp_portals"))
            read_portals(target, *portals, false);

        if (const auto initiators = table.find("initiators")) {
            for (const Value &initiator : initiators->entries()) {
                const std::string name = acl_name(target, initiator.name(), initiator);
                once(fmt::format("the initiator {} of {}", name, target.key()), initiator);
                target.acls[name].settings = read_settings(initiator, target.acl_schema(), {});
                target.acls[name].origin = initiator.where();
                check_chap(initiator, target.acls[name].settings);
            }
        }
    }

    void read_permission(Target &target, const Value &item, Mapping mapping, bool forced) {
        unsigned seen_as = *mapping.lun;
        const bool detailed = item.node().is_table();
        if (detailed)
            item.allow_only({"initiator", "lun", "read_only"});
        if (const auto lun = item.find("lun"))
            seen_as = read_lun(*lun);
        if (const auto read_only = item.find("read_only"))
            mapping.read_only = read_only->flag();
        mapping.read_only = mapping.read_only || forced;

        const std::string who =
            (detailed ? item.require("initiator") : item).text("initiators' names, in quotes");
        const std::string name = lower(who);
        if (!config_.hosts.has(name))
            return permit(target, acl_name(target, who, item), seen_as, mapping, By::Initiator,
                          item);
        for (const std::string &acl : config_.hosts.acls_of(name, target))
            permit(target, acl, seen_as, mapping,
                   config_.hosts.groups.contains(name) ? By::Group : By::Host, item);
    }

    // The closest name says whether an initiator may write.
    void permit(Target &target, const std::string &acl, unsigned seen_as, const Mapping &mapping,
                By by, const Value &item) {
        std::map<By, bool> &read_only = permissions_[{target.key(), acl, seen_as}];
        Mapping &known = target.acls[acl].mappings.emplace(seen_as, mapping).first->second;
        if (known.lun != mapping.lun ||
            read_only.emplace(by, mapping.read_only).first->second != mapping.read_only)
            throw Error("{}: {} has a LUN {} at {} already", item.where(), acl, seen_as,
                        target.title());
        known.read_only = read_only.begin()->second;
    }

    void read_lun_group(Target &target, unsigned lun, const std::string &disk, const Value &value) {
        const std::string name = value.text();
        if (!config_.heads.empty())
            throw Error("{}: a LUN is in its head's ALUA group, and cannot have another",
                        value.where());
        if (name != kDefaultGroup && !config_.disks.at(disk).groups.contains(name))
            value.refuse(fmt::format("one of the groups under [disks.{}.alua]", format_key(disk)));
        if (target.lun_groups.emplace(lun, name).first->second != name)
            throw Error("{}: LUN {} of {} is in another ALUA group already", value.where(), lun,
                        target.title());
    }

    void read_export(const std::string &disk, const Value &table) {
        table.allow_only({"target", "lun", "allow", "read_only", "alua_group"});
        const Value title = table.require("target");
        Target &target = target_called(title.text(), title);
        const Value lun = table.require("lun");
        if (const auto [entry, fresh] = target.luns.emplace(read_lun(lun), disk);
            entry->second != disk)
            throw Error("{}: LUN {} of {} is the disk '{}' already", lun.where(), read_lun(lun),
                        target.title(), entry->second);

        if (const auto group = table.find("alua_group"))
            read_lun_group(target, read_lun(lun), disk, *group);

        const auto read_only = table.find("read_only");
        const bool forced = is_always_read_only(config_.disks.at(disk), target);
        if (const auto allowed = table.find("allow"))
            for (const Value &item : allowed->list())
                read_permission(target, item, {read_lun(lun), read_only && read_only->flag()},
                                forced);
    }

    static DiskType read_type(const Value &table) {
        constexpr const char *kAccepted = R"("block", "file", "ramdisk", "pscsi" or "user")";
        const auto type = table.find("type");
        if (!type)
            return DiskType::Block;
        for (const DiskType candidate : kDiskTypes)
            if (lower(type->text(kAccepted)) == name_of(candidate))
                return candidate;
        type->refuse(kAccepted);
    }

    void read_storage(Disk &disk, const Value &table) {
        if (disk.type == DiskType::User) {
            const Value handler = table.require("handler");
            disk.handler = handler.text();
            if (!is_handler(disk.handler))
                handler.refuse(R"(like "rbd/pool/image", of up to 255 bytes and without a comma)");
            once("the handler " + disk.handler, handler);
        }
        if (disk.has_path()) {
            const Value path = table.require("path");
            disk.path = path.text();
            if (!is_disk_path(disk.path))
                path.refuse("an absolute path of up to 255 bytes, without a comma");
            once("the path " + disk.path, path);
        }
        if (!disk.has_path() || table.find("size"))
            disk.size = table.require("size").size();
        if (const auto serial = table.find("serial")) {
            disk.serial = serial->text();
            if (!is_serial(disk.serial))
                serial->refuse("1 to 250 printable ASCII characters");
            once("the serial number " + disk.serial, *serial);
        }
        if (disk.serial.empty() && !config_.heads.empty())
            throw Error("{}: the disk {} needs a serial, so that it is the same disk on every head",
                        table.where(), table.name());
        if (const auto company = table.find("company_id"))
            disk.company = static_cast<std::uint64_t>(company->number(0, 0xffffff));
        if (const auto shares = table.find("shares_wwn"))
            disk.shares_wwn = shares->flag();
    }

    void read_alua_group(const std::string &disk, const Value &table) {
        if (!config_.heads.empty())
            throw Error("{}: each head is an ALUA group, and a disk can have no others",
                        table.where());
        if (!is_group_name(table.name()))
            throw Error("{}: an ALUA group cannot be called '{}'", table.where(),
                        printable(table.name()));
        AluaGroup &group = config_.disks.at(disk).groups[table.name()];
        const bool added = table.name() != kDefaultGroup;
        group.settings = read_settings(table, alua_schema(), added ? Words{"id"} : Words());
        if (added)
            group.id = static_cast<unsigned>(table.require("id").number(1, UINT16_MAX));
        once(fmt::format("the ALUA id {} of {}", group.id, disk), table);
    }

    static Words keys_of(const Disk &disk) {
        Words keys = disk_options(disk.type);
        keys.insert(keys.begin(), {"type", "exports"});
        // Such a device has its own identity.
        if (disk.type != DiskType::Pscsi)
            keys.insert(keys.end(), {"serial", "company_id", "shares_wwn", "alua"});
        if (disk.type != DiskType::Ramdisk)
            keys.emplace_back(disk.has_path() ? "path" : "handler");
        if (disk.type != DiskType::Block && disk.type != DiskType::Pscsi)
            keys.emplace_back("size");
        if (disk.type == DiskType::User)
            std::ranges::transform(user_parameter_schema(), std::back_inserter(keys), &Spec::name);
        return keys;
    }

    void read_disk(const Value &table) {
        if (!is_disk_name(table.name()))
            throw Error(
                "{}: a disk's name must have 1 to 200 bytes, no slash and no dot at its start, "
                "unlike '{}'",
                table.where(), printable(table.name()));
        Disk &disk = config_.disks[table.name()];
        disk.origin = table.where();
        disk.type = read_type(table);

        if (disk.type == DiskType::Pscsi && !config_.heads.empty())
            throw Error("{}: LIO has no ALUA states for a pscsi disk, so heads cannot share it",
                        table.where());
        disk.settings = read_settings(table, disk_schema(), keys_of(disk));
        for (const Spec &spec : user_parameter_schema())
            if (const auto value = table.find(spec.name))
                disk.parameters[spec.name] = read_setting(*value, spec);
        read_storage(disk, table);
        for (const std::string &option : disk_options(disk.type))
            if (const auto value = table.find(option); value && value->flag())
                disk.options.insert(option);

        if (const auto groups = table.find("alua"))
            for (const Value &group : groups->entries())
                read_alua_group(table.name(), group);
        if (const auto exports = table.find("exports"))
            for (const Value &item : exports->list())
                read_export(table.name(), item);
    }

    [[nodiscard]] Limited limited_disk(const Value &table) const {
        if (config_.disks.contains(table.name()))
            return {Limited::Kind::Disk, table.name()};
        Words names;
        for (const auto &[name, disk] : config_.disks)
            names.push_back(name);
        throw Error("{}: a limit's disk must be one of this file's ({}), not '{}'", table.where(),
                    some_of(names), printable(table.name()));
    }

    [[nodiscard]] Limited limited_initiator(const Value &table) const {
        const auto name = parse_initiator(table.name());
        if (!name)
            throw Error("{}: a limit's initiator must be {}, in quotes, or {}, not '{}'",
                        table.where(), describe_initiators(Protocol::Iser),
                        describe_initiators(Protocol::Srp), printable(table.name()));
        if (!config_.serves({Limited::Kind::Initiator, *name}))
            throw Error("{}: a limit's initiator must be one that this file allows ({}), not '{}'",
                        table.where(), some_of(initiators_in(config_)), table.name());
        return {Limited::Kind::Initiator, *name};
    }

    void read_limit(const Limited &limited, const Value &table) {
        once("the " + limited.label(), table);
        config_.limits[limited] = read_settings(table, limit_schema(), {});
    }

    void read_limits(const Value &table) {
        table.allow_only({"disks", "initiators"});
        if (const auto disks = table.find("disks"))
            for (const Value &disk : disks->entries())
                read_limit(limited_disk(disk), disk);
        if (const auto initiators = table.find("initiators")) {
            for (const Value &initiator : initiators->entries())
                read_limit(limited_initiator(initiator), initiator);
            for (const Value &initiator : initiators->entries())
                remark_on_other_names(initiator);
        }
    }

    void remark_on_other_names(const Value &table) {
        if (const Words others = unlimited_names_of(config_, *parse_initiator(table.name()));
            !others.empty())
            config_.remarks.push_back(
                fmt::format("{}: the same port is also allowed as {}, which this limit does not "
                            "cover",
                            table.where(), some_of(others)));
    }

    Config config_;
    std::map<std::string, std::string> seen_;
    // Whether it is read-only, by the target's key, the ACL, and the number that that sees.
    std::map<std::tuple<std::string, std::string, unsigned>, std::map<By, bool>> permissions_;
};

} // namespace

Config parse_config(std::string_view text, const std::string &file) {
    const toml::table table = parse_toml(text, file);
    return Reader().read(Value("the file", table));
}

} // namespace strait
