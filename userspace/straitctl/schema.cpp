// SPDX-License-Identifier: GPL-2.0
#include "straitctl/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

namespace strait {
namespace {

using Fallback = std::optional<std::string>;

Spec spec(const std::string &file, Spec::Kind kind, Fallback fallback, Words words = {}) {
    return {file.substr(file.rfind('/') + 1),
            file,
            kind,
            std::move(fallback),
            0,
            UINT32_MAX,
            std::move(words)};
}

Spec number(const std::string &file, Fallback fallback, std::int64_t lowest = 0,
            std::int64_t highest = UINT32_MAX) {
    Spec result = spec(file, Spec::Kind::Number, std::move(fallback));
    result.lowest = lowest;
    result.highest = highest;
    return result;
}

Spec called(const std::string &name, Spec setting) {
    setting.name = name;
    return setting;
}

// A field of INQUIRY's answer.
Spec inquiry_text(const std::string &name, const std::string &file, Fallback fallback,
                  std::int64_t length) {
    Spec result = called(name, spec("wwn/" + file, Spec::Kind::Text, std::move(fallback)));
    result.highest = length;
    return result;
}

Spec relative_port_id() {
    return called("relative_port_id", number("rtpi", std::nullopt, 1, UINT16_MAX));
}

Spec size_or_none(const std::string &file, std::int64_t lowest, std::int64_t highest) {
    Spec result = number(file, "0", lowest, highest);
    result.kind = Spec::Kind::Size;
    return result;
}

Spec flag(const std::string &file, Fallback fallback, Words spelling = {"0", "1"}) {
    return spec(file, Spec::Kind::Flag, std::move(fallback), std::move(spelling));
}

Spec module_flag(const std::string &name, Fallback fallback) {
    return flag("strait/parameters/" + name, std::move(fallback), {"N", "Y"});
}

Spec key_flag(const std::string &name, const std::string &fallback) {
    return flag("param/" + name, fallback, {"No", "Yes"});
}

Spec digest(const std::string &name) {
    return spec("param/" + name, Spec::Kind::Word, "CRC32C,None",
                {"CRC32C,None", "None,CRC32C", "CRC32C", "None"});
}

Schema with_chap(const std::string &folder, const Schema &rest) {
    Schema schema{
        {"chap_user", folder + "userid", Spec::Kind::Credential, "", 0, 0, {}},
        {"chap_secret", folder + "password", Spec::Kind::Secret, "", 0, 0, {}},
        {"mutual_user", folder + "userid_mutual", Spec::Kind::Credential, "", 0, 0, {}},
        {"mutual_secret", folder + "password_mutual", Spec::Kind::Secret, "", 0, 0, {}},
    };
    schema.insert(schema.end(), rest.begin(), rest.end());
    return schema;
}

bool is_plain_text(const std::string &value) {
    return value.size() < 255 && printable(value) == value;
}

// The kernel strips the spaces at either end.
bool is_inquiry_text(const std::string &value, std::int64_t length) {
    return !value.empty() && std::cmp_less_equal(value.size(), length) && value.front() != ' ' &&
           value.back() != ' ' &&
           std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_spelling_of(const std::string &value, const std::string &word) {
    std::string plain = lower(value);
    std::ranges::replace(plain, '-', '_');
    return plain == word;
}

} // namespace

std::optional<std::string> Spec::accept(const std::string &value) const {
    const auto unless_refused = [&](bool accepted) {
        return accepted ? std::optional(value) : std::nullopt;
    };
    switch (kind) {
    case Spec::Kind::Number: {
        std::int64_t parsed = 0;
        const char *end = value.data() + value.size();
        const auto result = std::from_chars(value.data(), end, parsed);
        const bool good = result.ec == std::errc() && result.ptr == end;
        return good && parsed >= lowest && parsed <= highest ? std::optional(std::to_string(parsed))
                                                             : std::nullopt;
    }
    case Spec::Kind::Size:
        if (const auto bytes = parse_size(value);
            bytes && std::cmp_greater_equal(*bytes, lowest) && std::cmp_less_equal(*bytes, highest))
            return std::to_string(*bytes);
        return unless_refused(value == "0");
    case Spec::Kind::Flag:
        for (const char *word : {"false", "0", "n", "no", "true", "1", "y", "yes"})
            if (lower(value) == word)
                return words.at(std::string_view("t1y").find(word[0]) == std::string::npos ? 0 : 1);
        return std::nullopt;
    case Spec::Kind::Word:
        for (const std::string &word : words)
            if (lower(word) == lower(value))
                return word;
        return std::nullopt;
    case Spec::Kind::Choice:
        for (std::size_t at = 0; at < words.size(); at++)
            if (!words[at].empty() &&
                (is_spelling_of(value, words[at]) || value == std::to_string(at)))
                return std::to_string(at);
        return std::nullopt;
    case Spec::Kind::CpuList: {
        const auto cpus = parse_cpu_list(value);
        return cpus ? std::optional(format_cpu_list(*cpus)) : std::nullopt;
    }
    case Spec::Kind::Text:
        return unless_refused(std::cmp_less(highest, UINT32_MAX) ? is_inquiry_text(value, highest)
                                                                 : is_plain_text(value));
    case Spec::Kind::Credential:
    case Spec::Kind::Secret:
        // LIO takes that for "none".
        return unless_refused(is_plain_text(value) && !value.starts_with("NULL"));
    }
    return std::nullopt;
}

std::string Spec::describe_accepted() const {
    switch (kind) {
    case Spec::Kind::Number:
        return fmt::format("a number from {} to {}", lowest, highest);
    case Spec::Kind::Size:
        return fmt::format(
            R"(0 for none, or from {} to {} bytes, as a number or like "100M" or "1GiB")", lowest,
            highest);
    case Spec::Kind::Flag:
        return "true or false";
    case Spec::Kind::Word:
    case Spec::Kind::Choice: {
        Words accepted = words;
        std::erase(accepted, "");
        return "one of \"" + join(accepted, "\", \"") + "\"";
    }
    case Spec::Kind::CpuList:
        return "a list of CPUs like \"0-3,8\"";
    case Spec::Kind::Text:
        return std::cmp_less(highest, UINT32_MAX)
                   ? fmt::format("1 to {} printable ASCII characters", highest)
                   : "a line of up to 254 bytes";
    default:
        return "a line of up to 254 bytes that does not start with NULL";
    }
}

std::string Spec::show(const std::string &value) const {
    const auto at = kind == Kind::Choice ? parse_unsigned(value) : std::nullopt;
    return at && *at < words.size() && !words[*at].empty() ? words[*at] : value;
}

Spec::Need Spec::need() const {
    static const std::set<std::string> hints{"optimal_sectors", "queue_depth",
                                             "max_unmap_block_desc_count", "max_unmap_lba_count",
                                             "unmap_granularity", "unmap_granularity_alignment",
                                             "max_write_same_len", "unmap_zeroes_data", "is_nonrot",
                                             // Kernels before Linux 6.4 choose it by themselves.
                                             "relative_port_id"};
    static const std::set<std::string> essentials{
        // The data's layout and safety
        "block_size", "emulate_write_cache", "pi_prot_type", "pi_prot_verify", "t10_pi",
        "emulate_pr", "enforce_pr_isids", "force_pr_aptpl", "size", "vendor", "product",
        // Which path may be used
        "state", "access_type", "alua.state", "alua.access_type", "alua_group",
        // Who gets in, and how
        "chap_user", "chap_secret", "mutual_user", "mutual_secret", "authentication",
        "enforce_discovery_auth", "generate_node_acls", "cache_dynamic_acls", "demo_mode_discovery",
        "demo_mode_write_protect", "prod_mode_write_protect", "write_protect", "iser",
        "rdma_cm_port"};
    if (hints.contains(name))
        return Need::Hint;
    return essentials.contains(name) ? Need::Essential : Need::Optional;
}

const Spec *find_spec(const Schema &schema, std::string_view name) {
    const auto found = std::ranges::find(schema, name, &Spec::name);
    return found == schema.end() ? nullptr : &*found;
}

const Schema &tuning_schema() {
    const std::string core = "strait/parameters/";
    static const Schema schema{
        spec(core + "cpus", Spec::Kind::CpuList, ""),
        spec(core + "moderation", Spec::Kind::Word, "adaptive", {"off", "fixed", "adaptive"}),
        number(core + "moderation_count", "16", 1, 4095),
        number(core + "moderation_us", "16", 1, 4095),
        number(core + "busy_poll_us", "0", 0, 1000000),
        module_flag("poll_disks", "N"),
        module_flag("express", std::nullopt),
        module_flag("batch", "Y"),
        module_flag("inline_sends", "Y"),
        module_flag("unsignalled_sends", "Y"),
        module_flag("rdma_rw", "N"),
        number(core + "max_send_queue", "510", 8, 510),
        number(core + "pool_mib", "256", 16, 65536),
        number(core + "min_free_mib", "128", 0, 1U << 24U),
        number(core + "stuck_seconds", "10", 1, 3600),
        number(core + "idle_probe_seconds", "60", 0, 3600),
        number(core + "idle_shrink_seconds", "60", 0, 3600),
        number("strait_srp/parameters/max_channels", "256", 1),
        number("strait_iser/parameters/max_pending", "64", 1, 3600),
        number("strait_iser/parameters/login_timeout", "15", 1, 3600),
    };
    return schema;
}

const std::map<std::string, Settings> &presets() {
    const auto values = [](const char *moderation, const char *limit, const char *busy,
                           const char *disks) {
        return Settings{{"moderation", moderation},
                        {"moderation_count", limit},
                        {"moderation_us", limit},
                        {"busy_poll_us", busy},
                        {"poll_disks", disks}};
    };
    static const std::map<std::string, Settings> table{
        {"balanced", values("adaptive", "16", "0", "N")},
        {"latency", values("off", "16", "1000", "Y")},
        {"throughput", values("fixed", "32", "0", "N")},
    };
    return table;
}

const Schema &disk_schema() {
    constexpr auto kByDisk = std::nullopt;
    static const Schema schema{
        spec("attrib/block_size", Spec::Kind::Word, kByDisk, {"512", "1024", "2048", "4096"}),
        number("attrib/optimal_sectors", kByDisk),
        number("attrib/queue_depth", kByDisk, 1),
        flag("attrib/emulate_model_alias", "0"),
        inquiry_text("vendor", "vendor_id", "LIO-ORG", 8),
        inquiry_text("product", "product_id", kByDisk, 16),
        inquiry_text("revision", "revision", "4.0", 4),
        flag("attrib/emulate_write_cache", "0"),
        number("attrib/emulate_ua_intlck_ctrl", "0", 0, 2),
        flag("attrib/emulate_tas", "1"),
        number("attrib/max_unmap_lba_count", kByDisk),
        number("attrib/max_unmap_block_desc_count", kByDisk),
        number("attrib/unmap_granularity", kByDisk),
        number("attrib/unmap_granularity_alignment", kByDisk),
        flag("attrib/unmap_zeroes_data", kByDisk),
        number("attrib/max_write_same_len", kByDisk),
        flag("attrib/emulate_tpu", "0"),
        flag("attrib/emulate_tpws", "0"),
        flag("attrib/emulate_caw", "1"),
        flag("attrib/emulate_3pc", "1"),
        flag("attrib/emulate_pr", "1"),
        flag("attrib/emulate_rsoc", "1"),
        number("attrib/pi_prot_type", kByDisk, 0, 3),
        flag("attrib/pi_prot_verify", kByDisk),
        flag("attrib/enforce_pr_isids", "1"),
        flag("attrib/force_pr_aptpl", "0"),
        flag("attrib/is_nonrot", kByDisk),
        number("attrib/submit_type", "0", 0, 2),
        number("attrib/complete_type", "0", 0, 2),
        // Of user backstores
        number("attrib/cmd_time_out", "30"),
        number("attrib/qfull_time_out", "-1", -1),
        flag("attrib/tmr_notification", "0"),
    };
    return schema;
}

// The kernel takes a state only while the type is implicit, and while it is a supported one.
const Schema &alua_schema() {
    static const Schema schema = [] {
        Words states{"active", "non_optimized", "standby", "unavailable"};
        states.resize(15);
        states.emplace_back("transitioning");
        Schema all{
            called("state", spec("alua_access_state", Spec::Kind::Choice, std::nullopt, states)),
            called("access_type", spec("alua_access_type", Spec::Kind::Choice, "3",
                                       {"none", "implicit", "explicit", "both"})),
            flag("preferred", "0"),
            number("nonop_delay_msecs", "100", 0, 10000),
            number("trans_delay_msecs", "0", 0, 30000),
            number("implicit_trans_secs", "0", 0, 255),
            called("write_metadata", flag("alua_write_metadata", "0")),
        };
        for (const std::string state : {"active_optimized", "active_nonoptimized", "standby",
                                        "unavailable", "offline", "transitioning"})
            all.push_back(called("support_" + state, flag("alua_support_" + state, "1")));
        return all;
    }();
    return schema;
}

const Spec &state_spec() {
    return alua_schema().front();
}

bool serves_io(std::string_view state) {
    return state == kActive || state == kNonOptimized;
}

const Schema &lun_schema() {
    static const Schema schema{
        called("alua_group", spec("alua_tg_pt_gp", Spec::Kind::Text, kDefaultGroup))};
    return schema;
}

const Schema &user_parameter_schema() {
    static const Schema schema{
        number("attrib/hw_block_size", "512", 512, 65536),
        number("attrib/hw_max_sectors", "128", 1),
        number("attrib/data_pages_per_blk", "1", 1),
        number("attrib/max_data_area_mb", "1024", 1),
        number("attrib/cmd_ring_size_mb", "8", 1, 8),
    };
    return schema;
}

const Schema &running_disk_schema() {
    static const Schema schema = [] {
        Schema all = disk_schema();
        all.push_back(called("size", number("control", std::nullopt, 1, INT64_MAX)));
        for (Spec setting : alua_schema()) {
            setting.name = kDefaultGroupPrefix + setting.name;
            setting.file = fmt::format("alua/{}/{}", kDefaultGroup, setting.file);
            all.push_back(std::move(setting));
        }
        return all;
    }();
    return schema;
}

const Schema &srp_target_schema() {
    static const Schema schema{
        number("attrib/srp_max_rdma_size", "65536", 65536, 1U << 24U),
        number("attrib/srp_max_rsp_size", "256", 40, 1024),
        number("attrib/srp_sq_size", "4096", 4, 65535),
        flag("attrib/use_srq", "0"),
        relative_port_id(),
    };
    return schema;
}

const Schema &iser_target_schema() {
    constexpr std::int64_t kLongest = (1U << 24U) - 1;
    static const Schema schema =
        with_chap("auth/", {
                               flag("attrib/authentication", "1"),
                               number("attrib/login_timeout", "15", 5, 30),
                               number("attrib/default_cmdsn_depth", "64", 1, 512),
                               flag("attrib/demo_mode_write_protect", "1"),
                               flag("attrib/prod_mode_write_protect", "0"),
                               flag("attrib/demo_mode_discovery", "1"),
                               flag("attrib/generate_node_acls", "0"),
                               flag("attrib/cache_dynamic_acls", "0"),
                               number("attrib/default_erl", "0", 0, 2),
                               flag("attrib/t10_pi", "0"),
                               number("attrib/fabric_prot_type", "0", 0, 3),
                               flag("attrib/tpg_enabled_sendtargets", "1"),
                               flag("attrib/login_keys_workaround", "1"),
                               spec("param/TargetAlias", Spec::Kind::Text, "LIO Target"),
                               digest("HeaderDigest"),
                               digest("DataDigest"),
                               number("param/MaxConnections", "1", 1, 65535),
                               key_flag("InitialR2T", "Yes"),
                               key_flag("ImmediateData", "Yes"),
                               number("param/MaxRecvDataSegmentLength", "8192", 512, kLongest),
                               number("param/MaxXmitDataSegmentLength", "262144", 512, kLongest),
                               number("param/MaxBurstLength", "262144", 512, kLongest),
                               number("param/FirstBurstLength", "65536", 512, kLongest),
                               number("param/DefaultTime2Wait", "2", 0, 3600),
                               number("param/DefaultTime2Retain", "20", 0, 3600),
                               number("param/MaxOutstandingR2T", "1", 1, 65535),
                               key_flag("DataPDUInOrder", "Yes"),
                               key_flag("DataSequenceInOrder", "Yes"),
                               number("param/ErrorRecoveryLevel", "0", 0, 2),
                               relative_port_id(),
                           });
    return schema;
}

const Schema &iser_acl_schema() {
    static const Schema schema =
        with_chap("auth/", {
                               number("attrib/authentication", "-1", -1, 1),
                               number("cmdsn_depth", "64", 1, 512),
                               spec("tag", Spec::Kind::Credential, ""),
                               number("attrib/dataout_timeout", "3", 2, 60),
                               number("attrib/dataout_timeout_retries", "5", 1, 15),
                               number("attrib/nopin_timeout", "15", 0, 60),
                               number("attrib/nopin_response_timeout", "30", 3, 60),
                           });
    return schema;
}

const Schema &srp_schema() {
    static const Schema schema{number("rdma_cm_port", "0", 0, 65535)};
    return schema;
}

const Schema &iser_schema() {
    static const Schema schema = with_chap("", {flag("enforce_discovery_auth", "0")});
    return schema;
}

const Schema &limit_schema() {
    constexpr std::int64_t kMib = 1U << 20U;
    static const Schema schema{
        number("iops", "0", 0, 100000000),
        size_or_none("bytes_per_second", kMib, kMib * kMib),
        number("burst_ms", "100", 10, 60000),
    };
    return schema;
}

} // namespace strait
