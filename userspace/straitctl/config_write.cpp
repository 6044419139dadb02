// SPDX-License-Identifier: GPL-2.0
// Writes a configuration file, leaving out all that goes without saying.
#include <algorithm>
#include <sstream>

#include "common/toml.hpp"
#include "straitctl/config.hpp"

namespace strait {
namespace {

std::string spell(const Spec &spec, const std::string &value, Secrets secrets) {
    if (spec.is_secret() && secrets == Secrets::Hidden)
        return in_quotes(std::string(kHidden));
    if (spec.kind == Spec::Kind::Flag)
        return value == spec.words[0] ? "false" : "true";
    if (spec.kind == Spec::Kind::Choice)
        return in_quotes(spec.show(value));
    const bool number = spec.kind == Spec::Kind::Number || spec.kind == Spec::Kind::Size ||
                        (spec.kind == Spec::Kind::Word && parse_unsigned(value));
    return number ? value : in_quotes(value);
}

std::string format_settings(const Schema &schema, const Settings &settings, const Settings &implied,
                            Secrets secrets = Secrets::Hidden) {
    std::string text;
    for (const Spec &spec : schema) {
        const auto value = settings.find(spec.name);
        const auto usual = implied.find(spec.name);
        if (value != settings.end() &&
            value->second != (usual != implied.end() ? usual->second : spec.fallback))
            text += fmt::format("{} = {}\n", spec.name, spell(spec, value->second, secrets));
    }
    return text;
}

std::string section(const std::string &header, const std::string &body) {
    return body.empty() ? "" : fmt::format("\n[{}]\n{}", header, body);
}

std::string format_list(const std::string &name, const Words &items) {
    const std::string line = fmt::format("{} = [{}]\n", name, join(items));
    return line.size() <= 100 ? line
                              : fmt::format("{} = [\n    {},\n]\n", name, join(items, ",\n    "));
}

std::string format_tuning(const Settings &tuning) {
    for (const auto &[name, values] : presets())
        if (name != "balanced" && std::ranges::includes(tuning, values))
            return fmt::format("preset = \"{}\"\n", name) +
                   format_settings(tuning_schema(), tuning, values);
    return format_settings(tuning_schema(), tuning, {});
}

std::string format_permission(const std::string &initiator, unsigned seen_as,
                              const Mapping &mapping) {
    if (seen_as == mapping.lun && !mapping.read_only)
        return in_quotes(initiator);
    return fmt::format("{{ initiator = {}{}{} }}", in_quotes(initiator),
                       seen_as == mapping.lun ? "" : fmt::format(", lun = {}", seen_as),
                       mapping.read_only ? ", read_only = true" : "");
}

// Who has one LUN, and as what.
using Permissions = std::set<std::tuple<std::string, unsigned, bool>>;

// Takes out those that a name can stand for, and returns that name's entry in `allow`.
std::optional<std::string> take_named(Permissions &permissions, unsigned lun,
                                      const std::string &name, const std::set<std::string> &acls) {
    const auto first =
        acls.empty() ? permissions.end() : permissions.lower_bound({*acls.begin(), 0, false});
    if (first == permissions.end())
        return std::nullopt;
    const unsigned seen_as = std::get<1>(*first);
    const bool read_only = std::get<2>(*first);
    if (!std::ranges::all_of(acls, [&](const std::string &acl) {
            return permissions.contains({acl, seen_as, read_only});
        }))
        return std::nullopt;
    for (const std::string &acl : acls)
        permissions.erase({acl, seen_as, read_only});
    return format_permission(name, seen_as, {lun, read_only});
}

// By disk.
std::map<std::string, std::string> exports_of(const Target &target, const Hosts &hosts) {
    std::map<unsigned, Permissions> permissions;
    for (const auto &[initiator, acl] : target.acls)
        for (const auto &[seen_as, mapping] : acl.mappings)
            if (mapping.lun)
                permissions[*mapping.lun].emplace(initiator, seen_as, mapping.read_only);
    std::vector<std::pair<std::string, std::set<std::string>>> names;
    for (const auto *table : {&hosts.groups, &hosts.initiators})
        for (const auto &[name, members] : *table)
            names.emplace_back(name, hosts.acls_of(name, target));

    std::map<std::string, std::string> exports;
    for (const auto &[lun, disk] : target.luns) {
        Words allowed;
        for (const auto &[name, acls] : names)
            if (const auto entry = take_named(permissions[lun], lun, name, acls))
                allowed.push_back(*entry);
        for (const auto &[initiator, seen_as, read_only] : permissions[lun])
            allowed.push_back(format_permission(initiator, seen_as, {lun, read_only}));
        const auto group = target.lun_groups.find(lun);
        exports[disk] += fmt::format("\n[[disks.{}.exports]]\ntarget = {}\nlun = {}\n{}{}",
                                     format_key(disk), in_quotes(target.title()), lun,
                                     group == target.lun_groups.end()
                                         ? ""
                                         : "alua_group = " + in_quotes(group->second) + "\n",
                                     format_list("allow", allowed));
    }
    return exports;
}

std::string format_lists(const std::map<std::string, Words> &lists) {
    std::string text;
    for (auto [name, items] : lists) {
        std::ranges::transform(items, items.begin(), in_quotes);
        text += format_list(format_key(name), items);
    }
    return text;
}

std::string format_service_guid(const std::optional<std::uint64_t> &guid) {
    return guid ? fmt::format("service_guid = \"0x{:016x}\"\n", *guid) : "";
}

std::string format_heads(const Config &config) {
    std::string text;
    for (const auto &[name, head] : config.heads) {
        Words titles;
        for (const std::string &target : head.targets)
            titles.push_back(in_quotes(config.targets.at(target).title()));
        text += fmt::format("\n[heads.{}]\nid = {}\n{}{}{}", format_key(name), head.id,
                            head.preferred ? "preferred = true\n" : "",
                            format_service_guid(head.service_guid), format_list("targets", titles));
    }
    return text;
}

// A state is always written, since what goes without saying differs between groups.
std::string format_groups(const std::string &disk_name, const Disk &disk) {
    std::string text;
    for (const auto &[name, group] : disk.groups) {
        Settings implied = implied_settings(group);
        implied.erase("state");
        text += section(fmt::format("disks.{}.alua.{}", format_key(disk_name), format_key(name)),
                        (group.id == 0 ? "" : fmt::format("id = {}\n", group.id)) +
                            format_settings(alua_schema(), group.settings, implied));
    }
    return text;
}

std::string format_portals(const Target &target) {
    std::map<bool, Words> by_iser;
    for (const auto &[address, portal] : target.portals)
        by_iser[portal.iser].push_back(in_quotes(address));
    if (target.protocol == Protocol::Srp ||
        (by_iser[false].empty() && by_iser[true] == Words{in_quotes(kDefaultPortal)}))
        return "";
    return format_list("portals", by_iser[true]) +
           (by_iser[false].empty() ? "" : format_list("tcp_portals", by_iser[false]));
}

} // namespace

std::string in_quotes(const std::string &text) {
    std::ostringstream out;
    out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
    return out.str();
}

std::string format_key(const std::string &text) {
    const bool bare = std::ranges::all_of(
        text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; });
    return bare ? text : in_quotes(text);
}

std::string format_disk(const std::string &name, const Disk &disk) {
    std::string text = fmt::format("\n[disks.{}]\n", format_key(name));
    if (disk.type != DiskType::Block)
        text += fmt::format("type = \"{}\"\n", name_of(disk.type));
    if (!disk.path.empty())
        text += fmt::format("path = {}\n", in_quotes(disk.path));
    if (!disk.handler.empty())
        text += fmt::format("handler = {}\n", in_quotes(disk.handler));
    if (disk.size != 0)
        text += fmt::format("size = {}\n", disk.size);
    if (!disk.serial.empty())
        text += fmt::format("serial = {}\n", in_quotes(disk.serial));
    if (disk.company.value_or(kLioCompany) != kLioCompany)
        text += fmt::format("company_id = 0x{:06x}\n", *disk.company);
    if (disk.shares_wwn)
        text += "shares_wwn = true\n";
    for (const std::string &option : disk.options)
        text += option + " = true\n";
    return text + format_settings(user_parameter_schema(), disk.parameters, {}) +
           format_settings(disk_schema(), disk.settings, implied_settings(disk)) +
           format_groups(name, disk);
}

std::string format_exports(const std::string &disk, const Target &target, const Hosts &hosts) {
    return exports_of(target, hosts)[disk];
}

std::string format_target(const Target &target, Secrets secrets) {
    const std::string header = "targets." + in_quotes(target.title());
    // ACLs may rest on this, so it must not lapse when one without CHAP is added.
    Settings implied = implied_settings(target);
    implied["authentication"] = implied["authentication"] == "1" ? "" : "0";
    const std::string body = (target.enabled ? "" : "enabled = false\n") + format_portals(target) +
                             format_settings(target.schema(), target.settings, implied, secrets);
    return target.luns.empty() ? fmt::format("\n[{}]\n{}", header, body) : section(header, body);
}

std::string format_acl(const Target &target, const std::string &initiator, Secrets secrets) {
    const Acl &acl = target.acls.at(initiator);
    const std::string header =
        fmt::format("targets.{}.initiators.{}", in_quotes(target.title()), in_quotes(initiator));
    const std::string body =
        format_settings(target.acl_schema(), acl.settings, implied_settings(target, acl), secrets);
    return acl.mappings.empty() ? fmt::format("\n[{}]\n{}", header, body) : section(header, body);
}

std::string format_config(const Config &config, Secrets secrets) {
    std::string text = fmt::format("version = {}\n", kConfigVersion);
    text += section("tuning", format_tuning(config.tuning));
    text += section("srp", format_service_guid(config.service_guid) +
                               format_settings(srp_schema(), config.srp, implied_settings(config)));
    text += section("iser", format_settings(iser_schema(), config.iser, {}, secrets));
    text += format_heads(config);
    text += section("hosts", format_lists(config.hosts.initiators));
    text += section("groups", format_lists(config.hosts.groups));

    std::map<std::string, std::string> exports;
    for (const auto &[id, target] : config.targets) {
        text += format_target(target, secrets);
        for (const auto &[initiator, acl] : target.acls)
            text += format_acl(target, initiator, secrets);
        for (const auto &[disk, tables] : exports_of(target, config.hosts))
            exports[disk] += tables;
    }
    for (const auto &[name, disk] : config.disks)
        text += format_disk(name, disk) + exports[name];
    // One that limits nothing is there all the same, so it keeps its header.
    for (const auto &[limited, settings] : config.limits)
        text += fmt::format("\n[limits.{}.{}]\n{}", group_of(limited.kind),
                            limited.kind == Limited::Kind::Disk ? format_key(limited.name)
                                                                : in_quotes(limited.name),
                            format_settings(limit_schema(), settings, {}));
    return text;
}

std::string toml_to_json(const std::string &text) {
    const toml::table table = parse_toml(text, "the configuration");
    std::ostringstream out;
    out << toml::json_formatter(table) << '\n';
    return out.str();
}

} // namespace strait
