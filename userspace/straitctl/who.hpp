// SPDX-License-Identifier: GPL-2.0
// Who is meant on a command line: an initiator, a host or a group.
#pragma once

#include "straitctl/config.hpp"

namespace strait {

// With colons it is a GID, whatever its subnet, unless it starts as a small initiator_ext does.
std::optional<WideId> parse_allowed_port(const std::string &given);
// Both give the name as a configuration has it, or fail.
std::string parse_given_initiator(const std::string &given);
std::string parse_who(const Hosts &hosts, const std::string &given);

// Its ACLs at that target. A port's GUID stands for every initiator_ext that the target knows too.
std::set<std::string> acls_meant(const Hosts &hosts, const std::string &who, const Target &target);

} // namespace strait
