// SPDX-License-Identifier: GPL-2.0
// What initiators have been shown, and may go on believing: which WWN is which medium, and which
// LUN number is which disk. It outlasts a boot, since an initiator's memory outlasts the target's.
#pragma once

#include "straitctl/medium.hpp"
#include "straitctl/sessions.hpp"

namespace strait {

struct KnownDisk {
    std::string name;
    std::string wwn;
    Medium medium;
    std::string block_size;
    bool block_size_chosen = false; // and not the medium's own
    bool superseded = false;        // the medium has had another serial number since
    Settings inquiry{}; // its vendor, product and revision, where those are not LIO's own
};

enum class Seen : std::uint8_t {
    NotYet,  // straitctl has mapped it in this boot, and it has had no command
    Never,   // nor had it one until straitctl removed it
    Maybe,   // it has been used, or nothing is known
    LoggedIn // and the initiator was there when straitctl last looked
};

struct KnownLun {
    std::string disk;
    std::string wwn;
    Seen seen = Seen::Maybe;
    bool chap = false; // the initiator had to authenticate

    [[nodiscard]] bool may_be_remembered() const { return seen >= Seen::Maybe; }
    [[nodiscard]] bool is(const std::string &name, const Disk &other) const;
};

// Stands for the initiators that a target admits without an ACL.
constexpr const char *kEveryone = "*";

struct History {
    using Numbers = std::map<unsigned, KnownLun>;

    std::string boot;
    std::map<std::string, KnownDisk> disks;                     // by serial number
    std::map<std::string, std::map<std::string, Numbers>> luns; // by target's key and initiator

    // What the initiator may take that number for, if that is not this disk.
    [[nodiscard]] const KnownLun *conflict(const std::string &target, const std::string &initiator,
                                           unsigned number, const std::string &name,
                                           const Disk &disk) const;
    // The one that the medium had last, or "".
    [[nodiscard]] std::string serial_of(const Medium &medium) const;

    // Adds what is running. `made` has the keys of the objects that straitctl has made since it
    // last looked, and is nothing if others may have changed the target meanwhile.
    void observe(const Machine &machine, const Config &running, const Logins &logins,
                 const std::optional<std::set<std::string>> &made = std::nullopt);
};

History parse_history(std::string_view text, const std::string &file);
std::string format_history(const History &history);
History load_history(const Machine &machine);
void save_history(const Machine &machine, const History &history);

} // namespace strait
