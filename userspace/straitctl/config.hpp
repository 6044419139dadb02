// SPDX-License-Identifier: GPL-2.0
// A target as a configuration file describes it, or as it is running.
#pragma once

#include <array>
#include <set>

#include "common/files.hpp"
#include "common/names.hpp"
#include "straitctl/schema.hpp"

namespace strait {

constexpr std::int64_t kConfigVersion = 1;
constexpr unsigned kHighestLun = 65534;
constexpr const char *kDefaultPortal = "0.0.0.0:3260";
constexpr const char *kDefaultConfig = "/etc/strait/strait.toml";

enum class DiskType : std::uint8_t { Block, File, Ramdisk, Pscsi, User, Other };
// All that a configuration can have.
inline constexpr std::array kDiskTypes{DiskType::Block, DiskType::File, DiskType::Ramdisk,
                                       DiskType::Pscsi, DiskType::User};
// In a WWN, unless somebody has chosen another.
constexpr std::uint64_t kLioCompany = 0x001405;

const char *name_of(Protocol protocol);
const char *name_of(DiskType type);

// What was read from configfs has a `folder`, and what was read from a file an `origin`.

// A target port group. The default one has the ID 0.
struct AluaGroup {
    unsigned id = 0;
    Settings settings;
};

struct Disk {
    DiskType type = DiskType::Block;
    std::string path;
    std::string serial;
    bool shares_wwn = false;              // knowingly, with another disk
    std::uint64_t size = 0;               // bytes; 0 for all of the file or device
    std::set<std::string> options;        // of disk_options()
    std::optional<std::uint64_t> company; // in its WWN
    std::string handler;                  // a user backstore's, with its configuration
    Settings parameters;                  // of user_parameter_schema()
    Settings settings;
    std::map<std::string, AluaGroup> groups;

    std::string origin;
    fs::path folder;
    std::string device; // "major:minor" of a running block disk
    bool enabled = true;
    bool new_inquiry = false; // it runs with other texts, and so must be made anew
    std::string scsi_address; // "0:0:1:0" of a pscsi disk that is yet to be made

    [[nodiscard]] bool has_path() const {
        return type != DiskType::Ramdisk && type != DiskType::User;
    }
    // As LIO derives it from the serial number, and Linux prints it; "" if there is none.
    [[nodiscard]] std::string wwn() const;
    // The same as udev and multipath spell it.
    [[nodiscard]] std::string wwid() const { return serial.empty() ? "" : "3" + wwn().substr(4); }
};

// The flags that a disk of that type is made with.
const Words &disk_options(DiskType type);

struct Mapping {
    std::optional<unsigned> lun; // nothing if its link is missing
    bool read_only = false;
    bool operator==(const Mapping &) const = default;
};

struct Acl {
    std::map<unsigned, Mapping> mappings; // by the number that the initiator sees
    Settings settings;
    std::string origin;
};

struct Portal {
    bool iser = true;
    std::string spelling; // of a running one's folder
};

// A portal group, to LIO.
struct Target {
    Protocol protocol = Protocol::Srp;
    std::string name; // of its folder: a GID or an iSCSI name
    unsigned tag = 1;
    bool enabled = true;
    std::map<std::string, Portal> portals;
    std::map<unsigned, std::string> luns;       // the disks' names
    std::map<unsigned, std::string> lun_groups; // their ALUA groups, where one is named
    std::map<std::string, Acl> acls;
    Settings settings;
    std::string origin;

    // The same for every spelling, and for every prefix of a GID.
    [[nodiscard]] std::string key() const;
    // As a configuration file spells it.
    [[nodiscard]] std::string title() const;
    [[nodiscard]] const Schema &schema() const;
    [[nodiscard]] const Schema &acl_schema() const;
};

// What a limit is on.
struct Limited {
    enum class Kind : std::uint8_t { Disk, Initiator };

    Kind kind = Kind::Disk;
    std::string name; // of the backstore or the ACL

    auto operator<=>(const Limited &) const = default;
    [[nodiscard]] std::string label() const;
};
using Limits = std::map<Limited, Settings>;

const char *name_of(Limited::Kind kind);
// Its table under [limits], and its folder in sysfs.
std::string group_of(Limited::Kind kind);

// One of the machines that serve the same disks. Each has an ALUA group of its name on every disk.
struct Head {
    unsigned id = 0;
    bool preferred = false;
    std::optional<std::uint64_t> service_guid;
    Words targets; // keys
};

// Names for initiators. All are in lower case.
struct Hosts {
    std::map<std::string, Words> initiators; // by host
    std::map<std::string, Words> groups;     // of hosts and of initiators

    [[nodiscard]] bool has(const std::string &name) const;
    // Those of a host or a group; anything else stands for itself.
    [[nodiscard]] std::set<std::string> initiators_of(const std::string &name) const;
    // The names of their ACLs at that target.
    [[nodiscard]] std::set<std::string> acls_of(const std::string &name,
                                                const Target &target) const;
    // The host that has this ACL, or "".
    [[nodiscard]] std::string host_of(const std::string &acl, const Target &target) const;
};

struct Config {
    std::map<std::string, Head> heads;
    std::string head; // this machine, once it has been narrowed to that
    Hosts hosts;
    Settings tuning;
    Settings srp;
    Settings iser;
    std::optional<std::uint64_t> service_guid;
    std::map<std::string, Disk> disks;
    std::map<std::string, Target> targets; // by key()
    Limits limits;
    Words remarks; // on what it was read from

    [[nodiscard]] bool uses(Protocol protocol) const;
    [[nodiscard]] bool has_secrets() const;
    // Whether it has that disk, or lets that initiator in. A file can limit nothing else.
    [[nodiscard]] bool serves(const Limited &limited) const;
};

// A GID, a GUID, or an iSCSI name with an optional ",tag".
std::optional<Target> parse_target(std::string_view title);
std::optional<Target> parse_target(const std::string &name, std::uint64_t tag);
// The name of the ACL for an initiator.
std::optional<std::string> parse_initiator(Protocol protocol, std::string_view text);
// Of either protocol, since no spelling fits both.
std::optional<std::string> parse_initiator(std::string_view text);
std::string describe_initiators(Protocol protocol);
bool has_chap(const Settings &settings);
// Whether no name or secret lacks its partner, as LIO requires.
bool is_chap_complete(const Settings &settings);
// For people: its name, and its path if it has one.
std::string disk_label(const std::string &name, const Disk &disk);
bool is_disk_name(std::string_view name);
// Of a host, a group of hosts, or a head.
bool is_plain_name(std::string_view name);
bool is_group_name(std::string_view name); // of ALUA's
bool is_handler(std::string_view handler);
bool is_disk_path(std::string_view path);
bool is_serial(std::string_view serial);
// For disks that have been exported with these serial numbers, and so must keep them.
void mark_shared_wwns(Config &config);

// What a setting is if the file does not mention it, where that is not the schema's fallback.
Settings implied_settings(const Config &config);
Settings implied_settings(const Disk &disk);
Settings implied_settings(const AluaGroup &group);
Settings implied_settings(const Target &target);
Settings implied_settings(const Target &target, const Acl &acl);

// config_read.cpp. An error names the file, the line, the value, and what is accepted.
Config parse_config(std::string_view text, const std::string &file);

// config_write.cpp
enum class Secrets : std::uint8_t { Hidden, Shown };
std::string format_config(const Config &config, Secrets secrets);
std::string toml_to_json(const std::string &text);
// The parts that `export` appends.
std::string format_disk(const std::string &name, const Disk &disk);
// Where all of a group's or a host's initiators have a LUN alike, its name stands for them.
std::string format_exports(const std::string &disk, const Target &target, const Hosts &hosts);
std::string in_quotes(const std::string &text);
std::string format_key(const std::string &text);
std::string format_target(const Target &target, Secrets secrets);
std::string format_acl(const Target &target, const std::string &initiator, Secrets secrets);

} // namespace strait
