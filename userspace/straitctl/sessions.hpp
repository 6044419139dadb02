// SPDX-License-Identifier: GPL-2.0
// What /sys/kernel/strait, LIO and the kernel's log say of initiators.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

struct Session {
    std::uint64_t id = 0;
    Protocol protocol = Protocol::Srp;
    std::string initiator;
    std::string target;
    std::string acl;
    fs::path folder;
    Words channels; // folders in that
};

std::vector<Session> read_sessions(const Machine &machine);
const Target *target_of(const Config &config, const Session &session);
const Acl *acl_of(const Config &config, const Session &session);
// The target's own number for a LUN that it has, by the one that an initiator sees.
std::optional<unsigned> lun_behind(const Machine &machine, const Target &target,
                                   const std::string &acl, std::uint64_t seen_as);

// An initiator that is logged in, through whichever driver.
struct Login {
    std::vector<Endpoint> addresses; // of ours that its iSER sessions use; none if that is unknown
    bool by_ib_cm = false;

    [[nodiscard]] bool may_use(const std::string &portal) const;
};
// By the target's key, and the initiator.
using Logins = std::map<std::pair<std::string, std::string>, Login>;

Logins read_logins(const Machine &machine, const Config &running);
Words logins_without_acl(const Logins &logins, const Target &target);

struct Refusal {
    Protocol protocol = Protocol::Srp;
    std::string initiator;
    std::string address; // "" if the log has none
    std::string cause;
    bool lacks_acl = false;
    std::uint64_t microseconds = 0; // since boot, of the last time
    unsigned count = 1;
};

// From records in the format of /dev/kmsg: one for each initiator, the most recent last.
std::vector<Refusal> parse_refusals(const Words &records);
std::vector<Refusal> read_refusals(const Machine &machine);

} // namespace strait
