// SPDX-License-Identifier: GPL-2.0
// status. The text is made from the JSON, so that the two say the same.
#include <algorithm>
#include <chrono>
#include <ranges>

#include "common/rdma.hpp"
#include "straitctl/access.hpp"
#include "straitctl/connections.hpp"
#include "straitctl/edit.hpp"
#include "straitctl/limits.hpp"
#include "straitctl/lun_report.hpp"
#include "straitctl/output.hpp"
#include "straitctl/running.hpp"
#include "straitctl/sessions.hpp"
#include "straitctl/stuck.hpp"
#include "straitctl/tables.hpp"

namespace strait {
namespace {

constexpr std::size_t kMostRefusals = 10;

Json describe_ports(const Machine &machine) {
    Json ports = Json::array();
    for (const Port &port : list_ports(machine.adapters()))
        ports.push_back({{"name", port.name()},
                         {"state", port.state},
                         {"link", port.infiniband ? "infiniband" : "ethernet"},
                         {"rate", port.rate},
                         {"gid", port.gid.name()},
                         {"addresses", addresses_of(port)}});
    return ports;
}

Json describe_path(const Machine &machine, const Target &target, unsigned lun, const Disk &disk) {
    const std::string group = group_of_lun(machine, target, lun);
    const std::string state = state_of(disk, group);
    const bool grouped = disk.groups.contains(group);
    const std::uint64_t port =
        parse_unsigned(read_as_written(folder_of(machine, target) / "rtpi").value_or(""))
            .value_or(0);
    return {{"bytes", size_of(machine, disk)},
            {"wwid", text_or_null(disk.wwid())},
            {"alua", grouped ? Json{{"group", group},
                                    {"id", disk.groups.at(group).id},
                                    {"state", state_spec().show(state)},
                                    {"preferred",
                                     read_number(disk.folder / "alua" / group / "preferred") != 0}}
                             : Json()},
            {"relative_port_id", port == 0 ? Json() : Json(port)},
            {"off_lane",
             describe_off_lane(machine.has_module("strait") ? kept_off_lane(machine, disk, state)
                                                            : std::nullopt)}};
}

Json describe_luns(const Context &context, const Config &config) {
    const Hosts hosts = known_hosts(context);
    Json luns = Json::array();
    for (const LunUse &use : read_lun_uses(context.machine, config))
        luns.push_back(describe_lun_use(context.machine, config, hosts, use));
    return luns;
}

Json describe_exports(const Machine &machine, const Config &config) {
    Json exports = Json::array();
    for (const auto &[key, target] : config.targets) {
        Json everyone;
        if (const auto open = open_access(settings_in(folder_of(machine, target), target.schema())))
            everyone = {{"read_only", open->read_only}, {"chap", open->chap}};
        std::map<unsigned, Json> allowed;
        for (const auto &[initiator, acl] : target.acls)
            for (const auto &[seen_as, mapping] : acl.mappings)
                if (mapping.lun)
                    allowed[*mapping.lun].push_back({{"initiator", initiator},
                                                     {"lun", seen_as},
                                                     {"read_only", mapping.read_only}});
        for (const auto &[lun, name] : target.luns)
            if (const auto disk = config.disks.find(name); disk != config.disks.end()) {
                exports.push_back(
                    {{"disk", name},
                     {"type", name_of(disk->second.type)},
                     {"path", disk->second.path},
                     {"serial", disk->second.serial},
                     {"wwn", disk->second.wwn()},
                     {"protocol", name_of(target.protocol)},
                     {"target", target.title()},
                     {"enabled", target.enabled},
                     {"lun", lun},
                     {"everyone", everyone},
                     {"allow", allowed.contains(lun) ? allowed[lun] : Json::array()}});
                exports.back().update(describe_path(machine, target, lun, disk->second));
            }
    }
    return exports;
}

Json describe_channel(const fs::path &folder) {
    const auto text = [&](const char *file) { return read_value(folder / file).value_or(""); };
    const auto interrupt_cpu = parse_unsigned(text("cq/interrupt_cpu"));
    return {{"name", folder.filename().string()},
            {"state", text("state")},
            {"peer", text("peer")},
            {"port", text("adapter") + "/" + text("port")},
            {"cpu", read_number(folder / "cpu")},
            {"vector", read_number(folder / "cq/vector")},
            {"interrupt_cpu", interrupt_cpu ? Json(*interrupt_cpu) : Json()},
            {"commands", read_number(folder / "stats/commands")}};
}

Json describe_stuck_luns(const Machine &machine, const Config &config, const Session &session) {
    Json luns = Json::array();
    for (const StuckLun &stuck : read_stuck_luns(machine, config, session))
        luns.push_back({{"lun", stuck.lun},
                        {"disk", stuck.disk.empty() ? Json() : Json(stuck.disk)},
                        {"seconds", stuck.seconds}});
    return luns;
}

Json describe_sessions(const Machine &machine, const Config &config) {
    Json sessions = Json::array();
    for (const Session &session : read_sessions(machine)) {
        Json refused = Json::object();
        for (const std::string &reason : list_names(session.folder / "refused"))
            if (const std::uint64_t count = read_number(session.folder / "refused" / reason);
                count != 0)
                refused[reason] = count;
        Json channels = Json::array();
        for (const std::string &channel : session.channels)
            channels.push_back(describe_channel(session.folder / channel));
        const Acl *acl = acl_of(config, session);
        sessions.push_back(
            {{"id", session.id},
             {"protocol", name_of(session.protocol)},
             {"initiator", session.initiator},
             {"target", session.target},
             {"acl", session.acl},
             {"luns", acl != nullptr ? Json(acl->mappings.size()) : Json()},
             {"commands", read_number(session.folder / "stats/commands")},
             {"express_percent", read_number(session.folder / "stats/express_percent")},
             {"not_express", refused},
             {"stuck_luns", describe_stuck_luns(machine, config, session)},
             {"channels", channels}});
    }
    return sessions;
}

Json describe_limits(const Machine &machine, const Config &config) {
    Json limits = Json::array();
    for (const auto &[limited, settings] : config.limits) {
        const fs::path folder = folder_of(machine, limited);
        const auto rate = [&](const char *file) {
            const std::uint64_t most = read_number(folder / file);
            return most == 0 ? Json() : Json(most);
        };
        limits.push_back({{"kind", name_of(limited.kind)},
                          {"name", limited.name},
                          {"iops", rate("iops")},
                          {"bytes_per_second", rate("bytes_per_second")},
                          {"burst_ms", read_number(folder / "burst_ms")},
                          {"delayed", read_number(folder / "delayed")}});
    }
    return limits;
}

bool is_admitted_by_now(const Config &config, const Refusal &refusal) {
    return refusal.lacks_acl && std::ranges::any_of(config.targets, [&](const auto &entry) {
               return entry.second.acls.contains(refusal.initiator);
           });
}

// The initiator chose its name, so only one that is well formed goes into a command.
Json remedy_for(const Config &config, const Refusal &refusal) {
    const auto name = parse_initiator(refusal.protocol, refusal.initiator);
    if (!refusal.lacks_acl || !name)
        return {};
    const bool obvious = config.disks.size() == 1 && !config.disks.begin()->second.path.empty();
    return fmt::format("straitctl export {} --{} --allow {}",
                       obvious ? shell_word(config.disks.begin()->second.path) : "DEVICE",
                       name_of(refusal.protocol), *name);
}

Json describe_refusals(const Machine &machine, const Config &config) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    const std::vector<Refusal> all = read_refusals(machine);
    Json refusals = Json::array();
    for (const Refusal &refusal : std::views::reverse(all)) {
        const std::chrono::microseconds then(refusal.microseconds);
        if (refusals.size() < kMostRefusals && !is_admitted_by_now(config, refusal))
            refusals.push_back(
                {{"protocol", name_of(refusal.protocol)},
                 {"initiator", refusal.initiator},
                 {"address", refusal.address},
                 {"cause", refusal.cause},
                 {"count", refusal.count},
                 {"seconds_ago", std::max<std::int64_t>((now - then) / std::chrono::seconds(1), 0)},
                 {"remedy", remedy_for(config, refusal)}});
    }
    return refusals;
}

std::string part(const char *title, const std::string &body) {
    return fmt::format("\n{}\n{}", title, body.empty() ? "  none\n" : body);
}

std::string format_ports(const Json &ports) {
    std::vector<Words> rows{{"PORT", "STATE", "LINK", "GID", "ADDRESSES"}};
    for (const Json &port : ports)
        rows.emplace_back(cells(port, {"name", "state", "link", "gid"}))
            .push_back(join(port.at("addresses"), " "));
    return table(rows);
}

// "active" by itself, or like "standby in b (2), preferred, port 513".
std::string format_path(const Json &entry) {
    const Json &alua = entry.at("alua");
    if (alua.is_null())
        return "-";
    std::string text = alua.at("state");
    if (alua.at("id") != 0)
        text += fmt::format(" in {} ({})", cell(alua.at("group")), cell(alua.at("id")));
    if (alua.at("preferred"))
        text += ", preferred";
    if (alua.at("id") != 0 && !entry.at("relative_port_id").is_null())
        text += ", port " + cell(entry.at("relative_port_id"));
    return text;
}

std::string format_exports(const Json &exports) {
    std::vector<Words> rows{
        {"DISK", "PATH", "SIZE", "WWID", "PROTOCOL", "TARGET", "LUN", "ALUA", "ALLOWED"}};
    for (const Json &entry : exports) {
        Words allowed;
        if (const Json &everyone = entry.at("everyone"); !everyone.is_null())
            allowed.push_back(fmt::format("everyone{}{}",
                                          everyone.at("chap") ? " with the target's secret" : "",
                                          everyone.at("read_only") ? " (read-only)" : ""));
        for (const Json &mapping : entry.at("allow"))
            allowed.push_back(cell(mapping.at("initiator")) +
                              (mapping.at("read_only") ? " (read-only)" : ""));
        Words &row =
            rows.emplace_back(cells(entry, {"disk", "path", "wwid", "protocol", "target", "lun"}));
        row.insert(row.begin() + 2, rounded_size(entry.at("bytes")));
        row.push_back(format_path(entry));
        row.push_back((entry.at("enabled") ? "" : "(disabled) ") +
                      (allowed.empty() ? "nobody" : join(allowed)));
    }
    return table(rows);
}

std::string format_stuck_luns(const Json &luns) {
    std::string text;
    for (const Json &stuck : luns)
        text += fmt::format(
            "    LUN {}{} is stuck: its oldest command has been running for {} s\n",
            cell(stuck.at("lun")),
            stuck.at("disk").is_null() ? "" : " (" + printable(cell(stuck.at("disk"))) + ")",
            cell(stuck.at("seconds")));
    return text;
}

std::string format_sessions(const Json &sessions) {
    std::string text;
    for (const Json &session : sessions) {
        Words reasons;
        for (const auto &reason : session.at("not_express").items())
            reasons.push_back(fmt::format("{} {}", reason.key(), cell(reason.value())));
        text += printable(fmt::format("  {}: {} from {}, by the ACL {}", cell(session.at("id")),
                                      cell(session.at("protocol")), cell(session.at("initiator")),
                                      cell(session.at("acl"))));
        text += fmt::format("\n    LUNs: {}; commands: {}; express: {}%{}{}\n",
                            cell(session.at("luns")), cell(session.at("commands")),
                            cell(session.at("express_percent")),
                            reasons.empty() ? "" : "; kept out by: ", join(reasons));
        text += format_stuck_luns(session.at("stuck_luns"));
        std::vector<Words> rows{
            {"CHANNEL", "STATE", "PEER", "PORT", "CPU", "VECTOR", "IRQ-CPU", "COMMANDS"}};
        for (const Json &channel : session.at("channels"))
            rows.push_back(cells(channel, {"name", "state", "peer", "port", "cpu", "vector",
                                           "interrupt_cpu", "commands"}));
        text += table(rows, "    ");
    }
    return text;
}

std::string format_limits(const Json &limits) {
    std::vector<Words> rows{{"KIND", "NAME", "IOPS", "BYTES/S", "BURST-MS", "DELAYED"}};
    for (const Json &limit : limits)
        rows.push_back(
            cells(limit, {"kind", "name", "iops", "bytes_per_second", "burst_ms", "delayed"}));
    return table(rows);
}

std::string format_refusals(const Json &refusals) {
    std::string text;
    for (const Json &refusal : refusals) {
        text += printable(fmt::format("  {} s ago, {} from {}: {}", cell(refusal.at("seconds_ago")),
                                      cell(refusal.at("protocol")), cell(refusal.at("initiator")),
                                      cell(refusal.at("cause")))) +
                "\n";
        if (!refusal.at("remedy").is_null())
            text += fmt::format("    to admit it: {}\n", cell(refusal.at("remedy")));
    }
    return text;
}

} // namespace

int run_status(const Context &context) {
    const Machine &machine = context.machine;
    const Config config = read_running(machine).config;
    const auto value = [](const fs::path &file) {
        const auto text = read_value(file);
        return text ? Json(*text) : Json();
    };
    const std::string doubt = read_value(machine.strait() / "express_lane_doubt").value_or("");
    const auto guid = read_service_guid(machine);
    const Json status{{"loaded", machine.has_module("strait")},
                      {"express_lane", value(machine.strait() / "express_lane")},
                      {"express_lane_doubt", doubt.empty() ? Json() : Json(doubt)},
                      {"preset", value(machine.modules() / "strait/parameters/preset")},
                      {"service_guid", guid ? Json(fmt::format("0x{:016x}", *guid)) : Json()},
                      {"ports", describe_ports(machine)},
                      {"exports", describe_exports(machine, config)},
                      {"sessions", describe_sessions(machine, config)},
                      {"luns", describe_luns(context, config)},
                      {"connections", describe_connections(machine)},
                      {"limits", describe_limits(machine, config)},
                      {"refused_logins", describe_refusals(machine, config)}};
    if (context.json) {
        print_json(status);
        return 0;
    }

    std::string text = "Strait is not loaded.\n";
    for (const char *driver : {"ib_srpt", "ib_isert"})
        if (machine.has_module(driver))
            text += fmt::format("The kernel's {} is; its sessions are not shown.\n", driver);
    if (status.at("loaded"))
        text = fmt::format("Express lane: {}{}. Preset: {}.\n", cell(status.at("express_lane")),
                           doubt.empty() ? "" : " (" + doubt + ")", cell(status.at("preset")));
    if (guid)
        text += fmt::format("SRP's service GUID: {}.\n", cell(status.at("service_guid")));
    text += part("Ports", format_ports(status.at("ports")));
    if (!status.at("connections").empty())
        text += part("Connections", format_connections(status.at("connections")));
    // On a machine that is only an initiator, these would be empty.
    if (status.at("connections").empty() || status.at("loaded") || !status.at("exports").empty())
        text += part("Exports", format_exports(status.at("exports"))) +
                part("Sessions", format_sessions(status.at("sessions")));
    if (!status.at("luns").empty())
        text += part("LUNs in use", format_lun_uses(status.at("luns"), "  "));
    Json both = status.at("exports");
    both.insert(both.end(), status.at("luns").begin(), status.at("luns").end());
    if (const std::string off_lane = format_off_lane(both); !off_lane.empty())
        text += "\n" + off_lane;
    if (!status.at("limits").empty())
        text += part("Limits", format_limits(status.at("limits")));
    if (!status.at("refused_logins").empty())
        text += part("Refused logins", format_refusals(status.at("refused_logins")));
    print_text(text);
    return 0;
}

} // namespace strait
