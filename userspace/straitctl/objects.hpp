// SPDX-License-Identifier: GPL-2.0
// A configuration as the folders that LIO makes of it, all of one shape so that they compare alike.
#pragma once

#include "straitctl/running.hpp"

namespace strait {

// Files below an object's folder, and what to write to them.
using FileValues = std::vector<std::pair<std::string, std::string>>;

struct Object {
    // In the order of their making. An Enabling exists while its target is enabled.
    enum class Kind : std::uint8_t {
        Tuning,
        Fabric,
        Limit,
        Disk,
        Group,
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
    FileValues birth; // what brings it up
    const Schema *schema = nullptr;
    Settings settings;

    // What it is, or is part of, as far as its kind has these.
    std::string target; // the key in a Config
    std::string initiator;
    std::string address;
    std::string disk;
    std::string group; // of ALUA's, that it is or is in
    unsigned number = 0;
    bool is_ramdisk = false;
    bool is_head = false; // a group whose state is that of its namesakes on the other disks
};

// By a key that names the same thing on both sides, and in the note of what is managed.
using Objects = std::map<std::string, Object>;

std::string limit_key(const Limited &limited);
std::string disk_key(const std::string &name);
std::string group_key(const std::string &disk, const std::string &group);
std::string target_key(const Target &target);
std::string enabling_key(const Target &target);
std::string lun_key(const Target &target, unsigned number);
std::string acl_key(const Target &target, const std::string &initiator);
std::string mapping_key(const Target &target, const std::string &initiator, unsigned seen_as);
std::string portal_key(const Target &target, const std::string &address);
std::string disk_identity(const Disk &disk);

// Why one object cannot be as the configuration has it.
struct Fault {
    std::string key;
    std::string text;
};

// Every disk must have its folder.
Objects objects_of(const Machine &machine, const Config &config);

// Each of these leaves alone what is so already, and so can follow one that has failed midway.
// An object is made without its settings.
void make_object(const Object &object, const std::string &link_name = "");
void remove_object(const Object &object);
void write_setting(const fs::path &folder, const Spec &spec, const std::string &value);
// Of the link in a LUN's or a mapping's folder; "" if there is none.
std::string link_name_in(const fs::path &folder);

} // namespace strait
