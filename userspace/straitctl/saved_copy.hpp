// targetcli saves all that is running whenever it exits, straitctl's objects too, and its service
// brings them back at boot. So what straitctl removes has to leave that file as well.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

// A saveconfig.json without the objects of `running` whose keys are `removed`. Nothing if it has
// none of them.
std::optional<std::string> without_objects(std::string_view text, const std::string &file,
                                           const Config &running,
                                           const std::set<std::string> &removed);

// Returns what it has done. A file that it cannot change is told of in `notes`.
Words remove_saved_copies(const Machine &machine, const Config &running,
                          const std::set<std::string> &removed, bool dry_run, Words &notes);

} // namespace strait
