// SPDX-License-Identifier: GPL-2.0
// Writes a configuration file, leaving out all that goes without saying.
#include <algorithm>
#include <sstream>

#include "common/toml.hpp"
#include "straitctl/config.hpp"

namespace strait {
namespace {

std::string in_quotes(const std::string &text) {
    std::ostringstream out;
    out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
    return out.str();
}

std::string key(const std::string &text) {
    const bool bare = std::ranges::all_of(
        text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; });
    return bare ? text : in_quotes(text);
}

std::string spell(const Spec &spec, const std::string &value, Secrets secrets) {
    if (spec.is_secret() && secrets == Secrets::Hidden)
        return in_quotes(std::string(kHidden));
    if (spec.kind == Spec::Kind::Flag)
        return value == spec.words[0] ? "false" : "true";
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

// By disk.
std::map<std::string, std::string> exports_of(const Target &target) {
    std::map<unsigned, Words> allowed;
    for (const auto &[initiator, acl] : target.acls)
        for (const auto &[seen_as, mapping] : acl.mappings)
            if (mapping.lun)
                allowed[*mapping.lun].push_back(format_permission(initiator, seen_as, mapping));

    std::map<std::string, std::string> exports;
    for (const auto &[lun, disk] : target.luns)
        exports[disk] +=
            fmt::format("\n[[disks.{}.exports]]\ntarget = {}\nlun = {}\n{}", key(disk),
                        in_quotes(target.title()), lun, format_list("allow", allowed[lun]));
    return exports;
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

std::string format_disk(const std::string &name, const Disk &disk) {
    std::string text = fmt::format("\n[disks.{}]\n", key(name));
    if (disk.type != DiskType::Block)
        text += fmt::format("type = \"{}\"\n", name_of(disk.type));
    if (!disk.path.empty())
        text += fmt::format("path = {}\n", in_quotes(disk.path));
    if (disk.size != 0)
        text += fmt::format("size = {}\n", disk.size);
    if (!disk.serial.empty())
        text += fmt::format("serial = {}\n", in_quotes(disk.serial));
    if (disk.shares_wwn)
        text += "shares_wwn = true\n";
    for (const std::string &option : disk.options)
        text += option + " = true\n";
    return text + format_settings(disk_schema(), disk.settings, implied_settings(disk));
}

std::string format_exports(const std::string &disk, const Target &target) {
    return exports_of(target)[disk];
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
    text += section("srp", (config.service_guid ? fmt::format("service_guid = \"0x{:016x}\"\n",
                                                              *config.service_guid)
                                                : "") +
                               format_settings(srp_schema(), config.srp, implied_settings(config)));
    text += section("iser", format_settings(iser_schema(), config.iser, {}, secrets));

    std::map<std::string, std::string> exports;
    for (const auto &[id, target] : config.targets) {
        text += format_target(target, secrets);
        for (const auto &[initiator, acl] : target.acls)
            text += format_acl(target, initiator, secrets);
        for (const auto &[disk, tables] : exports_of(target))
            exports[disk] += tables;
    }
    for (const auto &[name, disk] : config.disks)
        text += format_disk(name, disk) + exports[name];
    // One that limits nothing is there all the same, so it keeps its header.
    for (const auto &[limited, settings] : config.limits)
        text += fmt::format("\n[limits.{}.{}]\n{}", group_of(limited.kind),
                            limited.kind == Limited::Kind::Disk ? key(limited.name)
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
