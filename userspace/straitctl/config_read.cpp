// SPDX-License-Identifier: GPL-2.0
// Reads a configuration file, and checks all that can be told from the file alone.
#include <algorithm>

#include "common/toml.hpp"
#include "straitctl/config.hpp"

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

std::string some_of(Words names) {
    constexpr std::size_t kMostShown = 8;
    if (names.size() > kMostShown) {
        names.resize(kMostShown);
        names.emplace_back("...");
    }
    return names.empty() ? "there is none" : join(names);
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

class Reader {
  public:
    Config read(const Value &file) {
        check_version(file);
        file.allow_only({"version", "tuning", "srp", "iser", "disks", "targets", "limits"});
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
        if (const auto disks = file.find("disks"))
            for (const Value &disk : disks->entries())
                read_disk(disk);
        if (const auto limits = file.find("limits"))
            read_limits(*limits);
        return std::move(config_);
    }

  private:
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
        if (const auto guid = table.find("service_guid")) {
            constexpr const char *kAccepted = "a GUID of 16 hex digits, in quotes";
            const auto id = parse_wide_id(guid->text(kAccepted));
            if (!id || id->high != 0 || id->low == 0)
                guid->refuse(kAccepted);
            config_.service_guid = id->low;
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
            throw Error("{}: an initiator of {} must be {}, not '{}'", source.where(),
                        target.title(), describe_initiators(target.protocol), printable(text));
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

        const std::string name = acl_name(
            target,
            (detailed ? item.require("initiator") : item).text("initiators' names, in quotes"),
            item);
        const auto [entry, fresh] = target.acls[name].mappings.emplace(seen_as, mapping);
        if (!fresh && entry->second != mapping)
            throw Error("{}: {} has a LUN {} at {} already", item.where(), name, seen_as,
                        target.title());
    }

    void read_export(const std::string &disk, const Value &table) {
        table.allow_only({"target", "lun", "allow", "read_only"});
        const Value title = table.require("target");
        Target &target = target_called(title.text(), title);
        const Value lun = table.require("lun");
        if (const auto [entry, fresh] = target.luns.emplace(read_lun(lun), disk);
            entry->second != disk)
            throw Error("{}: LUN {} of {} is the disk '{}' already", lun.where(), read_lun(lun),
                        target.title(), entry->second);

        const auto read_only = table.find("read_only");
        const bool forced = is_always_read_only(config_.disks.at(disk), target);
        if (const auto allowed = table.find("allow"))
            for (const Value &item : allowed->list())
                read_permission(target, item, {read_lun(lun), read_only && read_only->flag()},
                                forced);
    }

    static DiskType read_type(const Value &table) {
        constexpr const char *kAccepted = R"("block", "file" or "ramdisk")";
        const auto type = table.find("type");
        if (!type)
            return DiskType::Block;
        for (const DiskType candidate : {DiskType::Block, DiskType::File, DiskType::Ramdisk})
            if (lower(type->text(kAccepted)) == name_of(candidate))
                return candidate;
        type->refuse(kAccepted);
    }

    void read_storage(Disk &disk, const Value &table) {
        if (disk.type != DiskType::Ramdisk) {
            const Value path = table.require("path");
            disk.path = path.text();
            if (!is_disk_path(disk.path))
                path.refuse("an absolute path of up to 255 bytes, without a comma");
            once("the path " + disk.path, path);
        }
        if (disk.type == DiskType::Ramdisk || table.find("size"))
            disk.size = table.require("size").size();
        if (const auto serial = table.find("serial")) {
            disk.serial = serial->text();
            if (!is_serial(disk.serial))
                serial->refuse("1 to 250 printable ASCII characters");
            once("the serial number " + disk.serial, *serial);
        }
        if (const auto shares = table.find("shares_wwn"))
            disk.shares_wwn = shares->flag();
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

        Words keys = disk_options(disk.type);
        keys.insert(keys.begin(), {"type", "serial", "shares_wwn", "exports"});
        if (disk.type != DiskType::Ramdisk)
            keys.emplace_back("path");
        if (disk.type != DiskType::Block)
            keys.emplace_back("size");
        disk.settings = read_settings(table, disk_schema(), keys);
        read_storage(disk, table);
        for (const std::string &option : disk_options(disk.type))
            if (const auto value = table.find(option); value && value->flag())
                disk.options.insert(option);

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
};

} // namespace

Config parse_config(std::string_view text, const std::string &file) {
    const toml::table table = parse_toml(text, file);
    return Reader().read(Value("the file", table));
}

} // namespace strait
