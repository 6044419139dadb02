// SPDX-License-Identifier: GPL-2.0
// Reads [hosts] and [groups].
#include <algorithm>

#include "straitctl/config_hosts.hpp"

namespace strait {
namespace {

std::string read_new_name(const Hosts &hosts, const TomlValue &entry) {
    std::string name = lower(entry.name());
    if (!is_host_name(name))
        throw Error("{}: {}, unlike '{}'", entry.where(), kHostNames, printable(entry.name()));
    if (hosts.has(name))
        throw Error("{}: another host or group is called {} already", entry.where(), name);
    return name;
}

void read_host(Hosts &hosts, const TomlValue &entry, std::map<std::string, std::string> &owners) {
    const std::string accepted =
        fmt::format("initiators' names in quotes, each {} or {}",
                    describe_initiators(Protocol::Iser), describe_initiators(Protocol::Srp));
    const std::string name = read_new_name(hosts, entry);
    Words &initiators = hosts.initiators[name];
    for (const TomlValue &item : entry.list()) {
        const auto initiator = parse_initiator(item.text(accepted));
        if (!initiator)
            item.refuse(accepted);
        if (const auto [owner, fresh] = owners.emplace(*initiator, name); fresh)
            initiators.push_back(*initiator);
        else if (owner->second != name)
            throw Error("{}: {} belongs to the host {} already", item.where(), *initiator,
                        owner->second);
    }
}

void read_host_group(Hosts &hosts, const TomlValue &entry) {
    constexpr const char *kAccepted = "names under [hosts], or those of initiators, in quotes";
    const std::string name = read_new_name(hosts, entry);
    Words &members = hosts.groups[name];
    for (const TomlValue &item : entry.list()) {
        const std::string given = lower(item.text(kAccepted));
        const auto member = hosts.initiators.contains(given) ? given : parse_initiator(given);
        if (!member)
            item.refuse(kAccepted);
        if (std::ranges::count(members, *member) == 0)
            members.push_back(*member);
    }
}

} // namespace

bool is_host_name(std::string_view name) {
    return is_plain_name(name) && !parse_initiator(name);
}

Hosts read_hosts(const TomlValue &file) {
    Hosts hosts;
    std::map<std::string, std::string> owners;
    if (const auto table = file.find("hosts"))
        for (const TomlValue &entry : table->entries())
            read_host(hosts, entry, owners);
    if (const auto table = file.find("groups"))
        for (const TomlValue &entry : table->entries())
            read_host_group(hosts, entry);
    return hosts;
}

} // namespace strait
