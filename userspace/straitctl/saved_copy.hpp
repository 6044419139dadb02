// SPDX-License-Identifier: GPL-2.0
// targetcli saves all that is running whenever it exits, straitctl's objects too, and its service
// brings them back at boot. So what straitctl removes or changes must be so in that file as well.
#pragma once

#include "straitctl/objects.hpp"

namespace strait {

// To objects that were running, by their keys.
struct Changes {
    std::set<std::string> removed;
    std::map<std::string, FileValues> set;
};

// A saveconfig.json after them. Nothing if it has none of those objects.
std::optional<std::string> with_changes(std::string_view text, const std::string &file,
                                        const Config &running, const Changes &changes);

// Where targetcli saves: on Debian, and elsewhere.
std::vector<fs::path> saveconfig_files(const Machine &machine);

// Returns what it has done. A file that it cannot change is told of in `notes`.
Words update_saved_copies(const Machine &machine, const Config &running, const Changes &changes,
                          bool dry_run, Words &notes);

} // namespace strait
