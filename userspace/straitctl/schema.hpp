// SPDX-License-Identifier: GPL-2.0
// The settings that a configuration can hold: their names, values and defaults.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/text.hpp"

namespace strait {

// By name, each spelled as the kernel shows it.
using Settings = std::map<std::string, std::string>;

struct Spec {
    // A Size may be given with a unit, and may be 0 whatever its lowest. A Choice is a word for
    // people and a number for the kernel. A Text has up to `highest` bytes.
    enum class Kind : std::uint8_t {
        Number,
        Size,
        Flag,
        Word,
        Choice,
        CpuList,
        Text,
        Credential,
        Secret
    };

    // What it means if the kernel refuses a value.
    enum class Need : std::uint8_t {
        Hint,     // only advice to initiators, which the kernel derives from the disk by itself
        Optional, // the object is of use without it
        Essential // data or access would be at risk
    };

    std::string name;
    std::string file; // below the folder of what it belongs to
    Kind kind = Kind::Number;
    std::optional<std::string> fallback; // the kernel's default, unless that depends on the disk
    std::int64_t lowest = 0;
    std::int64_t highest = UINT32_MAX;
    Words words; // for a Flag, the kernel's false and true; for a Choice, by their numbers

    // The kernel's spelling of a value, if it is one that is accepted.
    [[nodiscard]] std::optional<std::string> accept(const std::string &value) const;
    [[nodiscard]] std::string describe_accepted() const;
    // A value of the kernel's, for people.
    [[nodiscard]] std::string show(const std::string &value) const;
    [[nodiscard]] Need need() const;
    [[nodiscard]] bool is_path_state() const { return file.ends_with("alua_access_state"); }
    [[nodiscard]] bool is_secret() const { return kind == Kind::Secret; }
};

// In the order in which they must be written.
using Schema = std::vector<Spec>;

const Spec *find_spec(const Schema &schema, std::string_view name);

const Schema &tuning_schema();
const Schema &disk_schema();
const Schema &srp_target_schema();
const Schema &iser_target_schema();
const Schema &iser_acl_schema();
const Schema &srp_schema();
const Schema &iser_schema();
const Schema &limit_schema();

const Schema &alua_schema();
const Schema &lun_schema();
// What a user backstore is made with, and cannot change afterwards.
const Schema &user_parameter_schema();
// All that can be set on a running disk: its own, its size, and those of its default ALUA group.
const Schema &running_disk_schema();

// Of disk_schema(). LIO takes these only while a disk has no LUN.
inline constexpr std::array kInquiryTexts{"vendor", "product", "revision"};

// The ALUA group that every disk has. In running_disk_schema(), its settings have the prefix.
constexpr const char *kDefaultGroup = "default_tg_pt_gp";
constexpr const char *kDefaultGroupPrefix = "alua.";

// Values of an ALUA group's state.
constexpr const char *kActive = "0";
constexpr const char *kNonOptimized = "1";
constexpr const char *kStandby = "2";
const Spec &state_spec();
bool serves_io(std::string_view state);

// What each of the module's presets sets.
const std::map<std::string, Settings> &presets();

// Stands for a secret that `dump` has kept out of its output, and that `apply` leaves as it is.
constexpr std::string_view kHidden = "(hidden)";

} // namespace strait
