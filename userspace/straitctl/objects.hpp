// SPDX-License-Identifier: GPL-2.0
// A configuration as the folders that LIO makes of it, all of one shape so that they compare alike.
#pragma once

#include "straitctl/running.hpp"

namespace strait {

struct Object {
    // In the order of their making. An Enabling exists while its target is enabled.
    enum class Kind : std::uint8_t {
        Tuning,
        Fabric,
        Disk,
        Target,
        Lun,
        Acl,
        Mapping,
        Portal,
        Enabling
    };

    Kind kind = Kind::Tuning;
    std::string label; // for people
    fs::path folder;
    std::string identity; // if this changes, the object must be made anew
    std::string parent;   // the key of the object whose folder it is in
    std::string linked;   // the key of the object that it links to
    fs::path link;
    std::vector<std::pair<std::string, std::string>> birth; // files and values that bring it up
    const Schema *schema = nullptr;
    Settings settings;
};

// By a key that names the same thing on both sides, and in the note of what is managed.
using Objects = std::map<std::string, Object>;

std::string disk_key(const std::string &name);
std::string target_key(const Target &target);
std::string portal_key(const Target &target, const std::string &address);
std::string disk_identity(const Disk &disk);

// Every disk must have its folder.
Objects objects_of(const Machine &machine, const Config &config);

// Each of these leaves alone what is so already, and so can follow one that has failed midway.
void make_object(const Object &object);
void remove_object(const Object &object);
void write_setting(const fs::path &folder, const Spec &spec, const std::string &value);

} // namespace strait
