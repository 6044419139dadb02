// SPDX-License-Identifier: GPL-2.0
// A target as a configuration file describes it, or as it is running.
#pragma once

#include <set>

#include "common/files.hpp"
#include "common/names.hpp"
#include "straitctl/schema.hpp"

namespace strait {

constexpr std::int64_t kConfigVersion = 1;
constexpr unsigned kHighestLun = 65534;
constexpr const char *kDefaultPortal = "0.0.0.0:3260";
constexpr const char *kDefaultConfig = "/etc/strait/strait.toml";

enum class DiskType : std::uint8_t { Block, File, Ramdisk, Other };

const char *name_of(Protocol protocol);
const char *name_of(DiskType type);

// What was read from configfs has a `folder`, and what was read from a file an `origin`.

struct Disk {
    DiskType type = DiskType::Block;
    std::string path;
    std::string serial;
    bool shares_wwn = false;       // knowingly, with another disk
    std::uint64_t size = 0;        // bytes; 0 for all of the file or device
    std::set<std::string> options; // of disk_options()
    Settings settings;

    std::string origin;
    fs::path folder;
    std::string device; // "major:minor" of a running block disk
    bool enabled = true;
    std::uint64_t company = 0x001405; // in its WWN; LIO's own unless somebody has changed it

    // As LIO derives it from the serial number, and Linux prints it; "" if there is none.
    [[nodiscard]] std::string wwn() const;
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
    std::map<unsigned, std::string> luns; // the disks' names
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

struct Config {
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
bool is_disk_path(std::string_view path);
bool is_serial(std::string_view serial);
// For disks that have been exported with these serial numbers, and so must keep them.
void mark_shared_wwns(Config &config);

// What a setting is if the file does not mention it, where that is not the schema's fallback.
Settings implied_settings(const Config &config);
Settings implied_settings(const Disk &disk);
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
std::string format_exports(const std::string &disk, const Target &target);
std::string format_target(const Target &target, Secrets secrets);
std::string format_acl(const Target &target, const std::string &initiator, Secrets secrets);

// config_edit.cpp. Targets and initiators in a path may be in any spelling.
using KeyPath = Words;
bool has_key(std::string_view text, const KeyPath &path);
std::string without_tables(const std::string &text, const std::vector<KeyPath> &paths);

// saveconfig.cpp. What cannot be converted is listed in `left_out`, and the result is one that
// parse_config() accepts.
Config parse_saveconfig(std::string_view text, const std::string &file, Words &left_out);

} // namespace strait
