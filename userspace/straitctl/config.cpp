// SPDX-License-Identifier: GPL-2.0
#include "straitctl/config.hpp"

#include <algorithm>

namespace strait {
namespace {

bool has_value(const Settings &settings, const char *name) {
    const auto found = settings.find(name);
    return found != settings.end() && !found->second.empty();
}

bool holds_secret(const Settings &settings) {
    return std::ranges::any_of(settings, [](const auto &setting) {
        return setting.first.ends_with("_secret") && !setting.second.empty() &&
               setting.second != kHidden;
    });
}

bool is_in_demo_mode(const Target &target) {
    const auto open = target.settings.find("generate_node_acls");
    return open != target.settings.end() && open->second == "1";
}

} // namespace

const char *name_of(Protocol protocol) {
    return protocol == Protocol::Srp ? "srp" : "iser";
}

const char *name_of(DiskType type) {
    switch (type) {
    case DiskType::Block:
        return "block";
    case DiskType::File:
        return "file";
    case DiskType::Ramdisk:
        return "ramdisk";
    case DiskType::Pscsi:
        return "pscsi";
    case DiskType::User:
        return "user";
    default:
        return "other";
    }
}

const char *name_of(Limited::Kind kind) {
    return kind == Limited::Kind::Disk ? "disk" : "initiator";
}

std::string group_of(Limited::Kind kind) {
    return std::string(name_of(kind)) + "s";
}

const Words &disk_options(DiskType type) {
    static const std::map<DiskType, Words> options{{DiskType::Block, {"read_only"}},
                                                   {DiskType::File, {"write_back", "async"}},
                                                   {DiskType::Ramdisk, {"null_io"}},
                                                   {DiskType::Pscsi, {}},
                                                   {DiskType::User, {}},
                                                   {DiskType::Other, {}}};
    return options.at(type);
}

std::string Disk::wwn() const {
    constexpr std::size_t kDigits = 25;
    std::string digits = lower(serial);
    std::erase_if(digits, [](unsigned char c) { return std::isxdigit(c) == 0; });
    digits.resize(kDigits, '0');
    return serial.empty() ? ""
                          : fmt::format("naa.6{:06x}{}", company.value_or(kLioCompany), digits);
}

std::string Target::key() const {
    return protocol == Protocol::Srp ? fmt::format("{:016x}", parse_wide_id(name)->port_key())
                                     : title();
}

std::string Target::title() const {
    return tag == 1 ? name : fmt::format("{},{}", name, tag);
}

const Schema &Target::schema() const {
    return protocol == Protocol::Srp ? srp_target_schema() : iser_target_schema();
}

const Schema &Target::acl_schema() const {
    static const Schema none;
    return protocol == Protocol::Srp ? none : iser_acl_schema();
}

std::string Limited::label() const {
    return fmt::format("limit on the {} {}", name_of(kind), name);
}

bool Hosts::has(const std::string &name) const {
    return initiators.contains(name) || groups.contains(name);
}

std::set<std::string> Hosts::initiators_of(const std::string &name) const {
    std::set<std::string> names;
    for (const std::string &member : groups.contains(name) ? groups.at(name) : Words{name}) {
        if (const auto host = initiators.find(member); host != initiators.end())
            names.insert(host->second.begin(), host->second.end());
        else
            names.insert(member);
    }
    return names;
}

// The stock srp_daemon service gives the GUID of the target's port as its initiator_ext.
std::set<std::string> Hosts::acls_of(const std::string &name, const Target &target) const {
    std::set<std::string> acls;
    for (const std::string &initiator : initiators_of(name)) {
        if (!parse_initiator(target.protocol, initiator))
            continue;
        acls.insert(initiator);
        if (const auto id = parse_wide_id(initiator); id && id->high == 0 && id->low != 0)
            acls.insert(WideId{parse_wide_id(target.name)->low, id->low}.name());
    }
    return acls;
}

std::string Hosts::host_of(const std::string &acl, const Target &target) const {
    for (const auto &[host, names] : initiators)
        if (acls_of(host, target).contains(acl))
            return host;
    return "";
}

bool Config::uses(Protocol protocol) const {
    return std::ranges::any_of(
        targets, [&](const auto &entry) { return entry.second.protocol == protocol; });
}

bool Config::has_secrets() const {
    bool found = holds_secret(iser);
    for (const auto &[key, target] : targets) {
        found = found || holds_secret(target.settings);
        for (const auto &[initiator, acl] : target.acls)
            found = found || holds_secret(acl.settings);
    }
    return found;
}

bool Config::serves(const Limited &limited) const {
    if (limited.kind == Limited::Kind::Disk)
        return disks.contains(limited.name);
    // Only iSER has a demo mode.
    const bool iscsi = parse_iscsi_name(limited.name) == limited.name;
    return std::ranges::any_of(targets, [&](const auto &entry) {
        return entry.second.acls.contains(limited.name) || (iscsi && is_in_demo_mode(entry.second));
    });
}

std::optional<Target> parse_target(std::string_view title) {
    Target target;
    if (const auto gid = parse_wide_id(title)) {
        target.name = gid->name();
        return target;
    }
    const std::size_t comma = title.find(',');
    const auto name = parse_iscsi_name(title.substr(0, comma));
    const auto tag = comma == std::string::npos ? 1 : parse_unsigned(title.substr(comma + 1));
    if (!name || !tag || *tag > UINT16_MAX)
        return std::nullopt;
    target.protocol = Protocol::Iser;
    target.name = *name;
    target.tag = static_cast<unsigned>(*tag);
    return target;
}

std::optional<Target> parse_target(const std::string &name, std::uint64_t tag) {
    return parse_target(tag == 1 ? name : fmt::format("{},{}", name, tag));
}

std::optional<std::string> parse_initiator(Protocol protocol, std::string_view text) {
    if (protocol == Protocol::Iser)
        return parse_iscsi_name(text);
    const auto id = parse_port_id(text);
    return id ? std::optional(id->name()) : std::nullopt;
}

std::optional<std::string> parse_initiator(std::string_view text) {
    const auto name = parse_initiator(Protocol::Iser, text);
    return name ? name : parse_initiator(Protocol::Srp, text);
}

std::string describe_initiators(Protocol protocol) {
    return protocol == Protocol::Srp ? "a port ID of 32 hex digits, a GUID of 16, or a GID"
                                     : "an iSCSI name like iqn.2026-01.org.example:host";
}

bool has_chap(const Settings &settings) {
    return has_value(settings, "chap_user");
}

bool is_chap_complete(const Settings &settings) {
    const bool mutual = has_value(settings, "mutual_user");
    return has_chap(settings) == has_value(settings, "chap_secret") &&
           mutual == has_value(settings, "mutual_secret") && (!mutual || has_chap(settings));
}

std::string disk_label(const std::string &name, const Disk &disk) {
    return disk.path.empty() ? "disk " + name : fmt::format("disk {} ({})", name, disk.path);
}

bool is_disk_name(std::string_view name) {
    return !name.empty() && name.size() <= 200 && !name.starts_with('.') &&
           name.find('/') == std::string_view::npos && printable(name) == name &&
           name != "hba_info" && name != "hba_mode";
}

bool is_plain_name(std::string_view name) {
    return !name.empty() && name.size() <= 63 && name.front() != '.' && name.front() != '-' &&
           name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") ==
               std::string_view::npos;
}

// LIO takes "NULL" for no group.
bool is_group_name(std::string_view name) {
    return is_disk_name(name) && name != "NULL" && name.front() != ' ' && name.back() != ' ';
}

bool is_handler(std::string_view handler) {
    return handler.find('/') != std::string_view::npos && handler.size() < 256 &&
           handler.find(',') == std::string_view::npos && printable(handler) == handler;
}

// LIO splits what it is told at commas.
bool is_disk_path(std::string_view path) {
    return path.starts_with('/') && path.size() < 256 && path.find(',') == std::string_view::npos &&
           !path.ends_with(' ') && printable(path) == path;
}

bool is_serial(std::string_view serial) {
    return !serial.empty() && serial.size() <= 250 && serial.front() != ' ' &&
           serial.back() != ' ' &&
           std::ranges::all_of(serial, [](char c) { return c >= ' ' && c <= '~'; });
}

void mark_shared_wwns(Config &config) {
    std::map<std::string, Disk *> holders;
    for (auto &[name, disk] : config.disks)
        if (const auto [first, fresh] = holders.emplace(disk.wwn(), &disk);
            !fresh && !disk.serial.empty())
            first->second->shares_wwn = disk.shares_wwn = true;
}

Settings implied_settings(const Config &config) {
    if (!config.uses(Protocol::Srp))
        return {};
    return {{"rdma_cm_port", std::to_string(kSrpPort)}};
}

Settings implied_settings(const Disk &disk) {
    if (!disk.options.contains("write_back"))
        return {};
    return {{"emulate_write_cache", "1"}};
}

// A path must not become active unless the file says so, nor by an initiator's doing.
Settings implied_settings(const AluaGroup &group) {
    if (group.id == 0)
        return {};
    return {{"state", kStandby}, {"access_type", "1"}};
}

// Whoever has CHAP credentials must use them. If that is everybody, the target as a whole insists,
// so that a new ACL is never open before it has its own.
Settings implied_settings(const Target &target) {
    if (target.protocol == Protocol::Srp)
        return {};
    const bool everybody =
        !target.acls.empty() && std::ranges::all_of(target.acls, [](const auto &entry) {
            return has_chap(entry.second.settings);
        });
    Settings implied{{"authentication", everybody || has_chap(target.settings) ? "1" : "0"}};
    // LIO couples these two.
    if (is_in_demo_mode(target))
        implied["cache_dynamic_acls"] = "1";
    return implied;
}

Settings implied_settings(const Target &target, const Acl &acl) {
    if (target.protocol == Protocol::Srp)
        return {};
    Settings implied{{"authentication", has_chap(acl.settings) ? "1" : "-1"}};
    if (const auto depth = target.settings.find("default_cmdsn_depth");
        depth != target.settings.end())
        implied["cmdsn_depth"] = depth->second;
    return implied;
}

} // namespace strait
