// SPDX-License-Identifier: GPL-2.0
// Who an iSER target lets in, and on what terms. SRP has nothing but its ACLs.
#pragma once

#include <functional>

#include "straitctl/config.hpp"

namespace strait {

// Gives one setting of a target or an ACL, by its name; "" if there is no such setting.
using Lookup = std::function<std::string(const std::string &)>;

// Those that are running in this folder, read when they are asked for.
Lookup settings_in(const fs::path &folder, const Schema &schema);

bool needs_chap(const Lookup &target, const Lookup &acl);

// What any initiator without an ACL gets: every LUN, under its own number.
struct OpenAccess {
    bool read_only = false;
    bool chap = false; // with the target's secret
};
std::optional<OpenAccess> open_access(const Lookup &target);

// A table of secrets that protects no LUN, most likely since its name is misspelt.
struct UnusedSecret {
    std::string key; // of its object
    std::string text;
    // The ACLs without CHAP that it may have been meant for: their keys, and their initiators.
    std::map<std::string, std::string> unprotected;
};
std::vector<UnusedSecret> find_unused_secrets(const Config &config);

} // namespace strait
