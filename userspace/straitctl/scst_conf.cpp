// SPDX-License-Identifier: GPL-2.0
// Converts SCST's scst.conf, of which this file has the drivers and their targets.
#include <algorithm>

#include "straitctl/importers.hpp"
#include "straitctl/scst.hpp"

namespace strait {
namespace {

constexpr std::size_t kMostScstPortals = 64;

// "!x" keeps initiators from the addresses that x matches.
bool is_scst_portal_barred(const std::vector<Stanza *> &rules, const std::string &address) {
    return std::ranges::any_of(rules, [&](const Stanza *rule) {
        const std::string pattern = lower(rule->value);
        return pattern.starts_with('!') ? scst_may_match(pattern.substr(1), address)
                                        : pattern.find('!') != std::string::npos;
    });
}

void convert_scst_portals(Target &target, Stanza &block, ImportDraft &draft) {
    const std::vector<Stanza *> rules = block.take_all("allowed_portal");
    if (rules.size() > kMostScstPortals)
        throw Error("{}: a target can have {} portals", block.where, kMostScstPortals);
    if (rules.empty() || (rules.size() == 1 && rules.front()->value == "*"))
        return;
    target.portals.clear();
    for (Stanza *rule : rules) {
        const auto endpoint = parse_endpoint(rule->value, kIscsiPort);
        if (!endpoint || endpoint->is_wildcard())
            draft.leave_out(*rule, "which is not one address; name each under 'portals'");
        else if (is_scst_portal_barred(rules, endpoint->address))
            draft.leave_out(*rule, "which a negation may bar");
        else
            target.portals[endpoint->name()] = {};
    }
}

void convert_scst_iscsi(Target &target, Stanza &block, ImportDraft &draft) {
    convert_scst_portals(target, block, draft);
    draft.convert_iscsi_keys(target, block);
    draft.convert(target.settings, target.schema(), "TargetAlias", block.take("alias"));
    draft.skip(block, {"QueuedCommands", "RspTimeout", "NopInInterval", "NopInTimeout"},
               kOwnTuning);
    draft.expect(block.take("maxsessions"), "0", "since LIO does not limit sessions");
    if (!draft.expect(block.take("redirect"), "", "which LIO cannot do, so the target is disabled"))
        target.enabled = false;
    draft.remark("every portal takes iSER as well as TCP, even if SCST ran without isert_scst");
}

void convert_scst_target(Stanza &block, Protocol protocol, bool driver_enabled,
                         const ScstDevices &devices, ImportDraft &draft) {
    Target *target = draft.add_target(protocol, block);
    if (target == nullptr)
        return;
    target->enabled = draft.flag(block.take("enabled"), false, false) && driver_enabled;
    if (!target->enabled)
        draft.remark(block, "is disabled, since the file does not enable it or its driver");
    for (const char *key : {"black_hole", "forwarding", "forward_src", "forward_dst"})
        if (!draft.expect(block.take(key), "0", "which LIO cannot do, so the target is disabled"))
            target->enabled = false;
    draft.skip(block,
               {"HW_TARGET", "comment", "addr_method", "cpu_mask", "io_grouping_type",
                "comp_v_mask", "aen_disabled"},
               kOwnTuning);
    set_scst_port_id(*target, block.take("rel_tgt_id"), draft);
    if (protocol == Protocol::Iser)
        convert_scst_iscsi(*target, block, draft);
    convert_scst_access(*target, block, devices, draft);
    if (protocol == Protocol::Iser)
        ImportDraft::set_chap(*target,
                              draft.chap(block.take_all("incominguser"),
                                         block.take_all("outgoinguser"), "authentication"));
}

// Returns whether its targets can be enabled.
bool convert_scst_iscsi_driver(Stanza &driver, ImportDraft &draft) {
    draft.config.iser.merge(draft.chap(driver.take_all("incominguser"),
                                       driver.take_all("outgoinguser"), "enforce_discovery_auth"));
    draft.skip(driver, {"link_local", "internal_portal", "isns_entity_name"}, kOwnTuning);
    const bool guarded =
        lower(driver.take_text("isnsserver")).find("accesscontrol") != std::string::npos;
    draft.expect(driver.take("isnsserver"), "",
                 guarded ? "which decided who gets in, so the targets are disabled"
                         : "since LIO does not register with iSNS");
    return draft.flag(driver.take("enabled"), false, false) && !guarded;
}

void convert_scst_driver(Stanza &driver, const ScstDevices &devices, ImportDraft &draft) {
    const std::string name = lower(driver.value);
    if (name == "copy_manager") {
        driver.use = Stanza::Use::Whole;
        return draft.remark(driver, "is not needed, since LIO has EXTENDED COPY built in");
    }
    if (name != "iscsi" && name != "ib_srpt")
        return draft.leave_out(driver, "which is neither iscsi nor ib_srpt");
    const bool srp = name == "ib_srpt";
    const bool enabled = srp ? draft.flag(driver.take("enabled"), true, false)
                             : convert_scst_iscsi_driver(driver, draft);
    draft.skip(driver, {"trace_level"}, kOwnTuning);
    for (Stanza *target : driver.take_all("target"))
        convert_scst_target(*target, srp ? Protocol::Srp : Protocol::Iser, enabled, devices, draft);
}

} // namespace

Config parse_scst_conf(std::string_view text, const std::string &file, Words &left_out) {
    Outline outline(file);
    ImportDraft draft;
    read_scst_syntax(text, file, outline, draft);
    Stanza &root = outline.root();
    draft.skip(root,
               {"threads", "max_tasklet_cmd", "poll_us", "suspend", "trace_level",
                "measure_latency", "force_global_sgv_pool", "async_lun_replace", "cluster_name"},
               kOwnTuning);
    if (const Stanza *id = root.take("setup_id"); id != nullptr && parse_c_number(id->value) != 0)
        draft.remark(*id,
                     "is taken to be in no generated identifier, since scstadmin sets it after "
                     "it has made the devices");
    ScstDevices devices = convert_scst_devices(root, draft);
    convert_scst_alua(root, devices, draft);
    for (Stanza *driver : root.take_all("target_driver"))
        convert_scst_driver(*driver, devices, draft);
    convert_scst_ports(root, draft);
    return draft.finish(outline, left_out);
}

} // namespace strait
