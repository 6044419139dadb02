// SPDX-License-Identifier: GPL-2.0
#include "straitctl/access.hpp"

#include "straitctl/objects.hpp"

namespace strait {
namespace {

bool states(const Settings &settings, const std::string &name, const std::string &value) {
    const auto found = settings.find(name);
    return found != settings.end() && found->second == value;
}

// Not those of which the file says in so many words that they need no CHAP.
void add_unprotected(const Target &target, UnusedSecret &secret) {
    if (target.protocol != Protocol::Iser || target.settings.contains("authentication") ||
        has_chap(target.settings))
        return;
    for (const auto &[initiator, acl] : target.acls)
        if (!acl.mappings.empty() && !has_chap(acl.settings) &&
            !states(acl.settings, "authentication", "0") &&
            !states(acl.settings, "authentication", "1"))
            secret.unprotected[acl_key(target, initiator)] = initiator;
}

} // namespace

Lookup settings_in(const fs::path &folder, const Schema &schema) {
    return [folder, &schema](const std::string &name) {
        const Spec *spec = find_spec(schema, name);
        return spec == nullptr ? ""
                               : read_setting(folder, *spec).value_or(spec->fallback.value_or(""));
    };
}

bool needs_chap(const Lookup &target, const Lookup &acl) {
    const std::string own = acl("authentication");
    return (own == "-1" ? target("authentication") : own) == "1";
}

std::optional<OpenAccess> open_access(const Lookup &target) {
    if (target("generate_node_acls") != "1")
        return std::nullopt;
    const bool chap = target("authentication") == "1";
    if (chap && target("chap_secret").empty())
        return std::nullopt;
    return OpenAccess{target("demo_mode_write_protect") == "1", chap};
}

std::vector<UnusedSecret> find_unused_secrets(const Config &config) {
    std::vector<UnusedSecret> secrets;
    for (const auto &[id, target] : config.targets) {
        const auto add = [&, &owner = target](const std::string &key, const std::string &text) {
            UnusedSecret &secret = secrets.emplace_back(UnusedSecret{key, text, {}});
            // If the target has no LUN at all, it is its own name that is in doubt.
            for (const auto &[other_id, other] : config.targets)
                if (&other == &owner || owner.luns.empty())
                    add_unprotected(other, secret);
        };
        if (has_chap(target.settings) && target.luns.empty())
            add(target_key(target),
                fmt::format("{}: {} has a CHAP secret but no LUN", target.origin, target.title()));
        for (const auto &[initiator, acl] : target.acls)
            if (has_chap(acl.settings) && acl.mappings.empty())
                add(acl_key(target, initiator),
                    fmt::format("{}: {} has a CHAP secret but no LUN at {}", acl.origin, initiator,
                                target.title()));
    }
    return secrets;
}

} // namespace strait
