// SPDX-License-Identifier: GPL-2.0
#include "straitctl/who.hpp"

namespace strait {

std::optional<WideId> parse_allowed_port(const std::string &given) {
    std::optional<WideId> id = parse_port_id(given);
    const std::optional<WideId> gid = parse_wide_id(given);
    if (!id || given.find(':') == std::string::npos)
        return id;
    // RoCE makes further GIDs of a port's IP addresses, and those do not hold its GUID.
    if (gid->holds_ipv4_address() || (gid->has_prefix() && gid->low >> 40U == 0))
        throw Error("'{}' is an IP address, and SRP knows an initiator by its port's GUID; "
                    "'straitctl id' on the initiator prints its names",
                    given);
    if (id->has_prefix())
        id->high = 0;
    return id;
}

std::string parse_given_initiator(const std::string &given) {
    if (const auto name = parse_iscsi_name(given))
        return *name;
    if (const auto id = parse_allowed_port(given))
        return id->name();
    throw Error("an initiator must be {}, or {}, not '{}'; 'straitctl id' there prints its names",
                describe_initiators(Protocol::Iser), describe_initiators(Protocol::Srp), given);
}

std::string parse_who(const Hosts &hosts, const std::string &given) {
    if (hosts.has(lower(given)))
        return lower(given);
    if (is_plain_name(lower(given)) && !parse_initiator(given))
        throw Error("there is no host or group '{}'; 'straitctl host' lists and names them", given);
    return parse_given_initiator(given);
}

std::set<std::string> acls_meant(const Hosts &hosts, const std::string &who, const Target &target) {
    std::set<std::string> acls = hosts.acls_of(who, target);
    for (const auto &[name, acl] : target.acls)
        if (const auto id = parse_wide_id(name); id && acls.contains(WideId{0, id->low}.name()))
            acls.insert(name);
    return acls;
}

} // namespace strait
