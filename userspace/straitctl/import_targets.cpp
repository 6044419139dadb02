// SPDX-License-Identifier: GPL-2.0
// Makes imported targets, and lets initiators in.
#include <algorithm>

#include "straitctl/import_draft.hpp"

namespace strait {
namespace {

constexpr std::size_t kMostImportedTargets = 1024;
constexpr std::size_t kMostImportedMappings = 100000;

// "name secret". `tgt-admin --dump` writes a placeholder, which everybody knows.
std::optional<Settings> imported_account(const Stanza &source, const std::string &prefix) {
    const auto [user, secret] = split_first_word(source.value);
    const Spec &spec = *find_spec(iser_schema(), "chap_secret");
    if (secret.empty() || secret.find(' ') != std::string::npos || secret == kHidden ||
        secret == "PLEASE_CORRECT_THE_PASSWORD" || !spec.accept(user) || !spec.accept(secret))
        return std::nullopt;
    return Settings{{prefix + "_user", user}, {prefix + "_secret", secret}};
}

bool has_writable_offer(const LunOffers &offers) {
    return std::ranges::any_of(offers, [](const auto &offer) { return !offer.second.read_only; });
}

} // namespace

Target *ImportDraft::add_target(Protocol protocol, Stanza &source) {
    if (config.targets.size() == kMostImportedTargets)
        throw Error("{}: a configuration can have {} targets", source.where, kMostImportedTargets);
    auto target = parse_target(source.value);
    const bool srp = protocol == Protocol::Srp;
    if (!target || target->protocol != protocol || source.value.find(',') != std::string::npos ||
        (srp && parse_wide_id(target->name)->high == 0)) {
        leave_out(source, srp ? "whose name is not the GID of a port; write that in its place"
                              : "whose name is not like iqn.2026-01.org.example:target, with only "
                                "letters, digits, dots, dashes and colons");
        return nullptr;
    }
    target->origin = source.where;
    if (!srp) {
        target->portals[kDefaultPortal] = {};
        // Neither SCST nor tgt tells an initiator of targets that it cannot use.
        target->settings["demo_mode_discovery"] = "0";
    }
    const auto [entry, fresh] = config.targets.emplace(target->key(), *target);
    if (!fresh)
        leave_out(source, "which is there already, at " + entry->second.origin);
    else if (!srp && target->name != source.value)
        remark(source, "is now written in lower case");
    return fresh ? &entry->second : nullptr;
}

void ImportDraft::convert_iscsi_keys(Target &target, Stanza &block) {
    for (const char *name : {"HeaderDigest", "DataDigest"})
        convert(target.settings, target.schema(), name, block.take(lower(name)));
    skip(block,
         {"MaxRecvDataSegmentLength",
          "MaxXmitDataSegmentLength",
          "InitialR2T",
          "MaxOutstandingR2T",
          "ImmediateData",
          "FirstBurstLength",
          "MaxBurstLength",
          "DataPDUInOrder",
          "DataSequenceInOrder",
          "ErrorRecoveryLevel",
          "IFMarker",
          "OFMarker",
          "IFMarkInt",
          "OFMarkInt",
          "DefaultTime2Wait",
          "DefaultTime2Retain",
          "MaxConnections",
          "RDMAExtensions",
          "TargetRecvDataSegmentLength",
          "InitiatorRecvDataSegmentLength",
          "MaxAHSLength",
          "TaggedBufferForSolicitedDataOnly",
          "iSERHelloRequired",
          "MaxOutstandingUnexpectedPDUs"},
         kOwnTuning);
}

Settings ImportDraft::chap(std::vector<Stanza *> incoming, std::vector<Stanza *> outgoing,
                           const char *demand) {
    Settings settings;
    if (!incoming.empty())
        settings[demand] = "1";
    for (const auto &[accounts, prefix] : {std::pair{&incoming, "chap"}, {&outgoing, "mutual"}}) {
        std::ranges::sort(*accounts, {}, &Stanza::order);
        for (Stanza *source : *accounts) {
            auto account = imported_account(*source, prefix);
            if (!account)
                leave_out(*source, "which is not a name and a secret that LIO can use");
            else if (settings.contains(account->begin()->first))
                leave_out(*source, "since LIO has one account for an initiator; the first is kept");
            else if (accounts == &outgoing && !has_chap(settings))
                leave_out(*source, "which is of no use without an incoming account");
            else
                settings.merge(*account);
        }
    }
    return settings;
}

// An initiator with an ACL is asked for that ACL's account, and any other for the target's.
void ImportDraft::set_chap(Target &target, const Settings &chap) {
    for (const auto &[name, value] : chap) {
        if (name == "authentication" || target.acls.empty() ||
            target.settings.contains("generate_node_acls"))
            target.settings[name] = value;
        if (name != "authentication")
            for (auto &[initiator, acl] : target.acls)
                acl.settings[name] = value;
    }
}

void ImportDraft::add_luns(Target &target, const LunOffers &offers) {
    for (const auto &[number, offer] : offers) {
        target.luns[number] = offer.disk;
        luns_.try_emplace({&target, offer.disk}, number);
    }
}

// The target's own number shows to nobody who has an ACL.
unsigned ImportDraft::lun_for(Target &target, unsigned wanted, const std::string &disk) {
    if (const auto same = target.luns.find(wanted);
        same != target.luns.end() && same->second == disk)
        return wanted;
    const auto [known, fresh] = luns_.try_emplace({&target, disk}, wanted);
    if (!fresh)
        return known->second;
    if (target.luns.size() > kHighestLun)
        throw Error("{}: a target can have {} LUNs", target.origin, kHighestLun + 1);
    while (!target.luns.try_emplace(known->second, disk).second)
        known->second = (known->second + 1) % (kHighestLun + 1);
    return known->second;
}

void ImportDraft::allow(Target &target, const std::string &acl, const LunOffers &offers) {
    mappings_ += offers.size();
    if (mappings_ > kMostImportedMappings)
        throw Error("{}: initiators can have {} LUNs between them", target.origin,
                    kMostImportedMappings);
    std::map<unsigned, Mapping> &mappings = target.acls[acl].mappings;
    for (const auto &[number, offer] : offers)
        mappings[number] = {lun_for(target, number, offer.disk), offer.read_only};
}

void ImportDraft::drop_read_only_among_writable(LunOffers &offers) {
    if (!has_writable_offer(offers))
        return;
    for (const auto &[number, offer] : offers)
        if (offer.read_only)
            report(*offer.source, "which is read-only among writable LUNs that are open to all; "
                                  "LIO protects single LUNs only for initiators that are named");
    std::erase_if(offers, [](const auto &offer) { return offer.second.read_only; });
}

void ImportDraft::open_to_all(Target &target, const LunOffers &offers) {
    target.settings.erase("demo_mode_discovery");
    target.settings["generate_node_acls"] = "1";
    target.settings["demo_mode_write_protect"] = has_writable_offer(offers) ? "0" : "1";
}

void ImportDraft::remark_on_portals() {
    std::set<std::string> portals;
    for (const auto &[key, target] : config.targets)
        for (const auto &[address, portal] : target.portals)
            portals.insert(address);
    if (portals.erase(kDefaultPortal) == 0)
        return;
    remark(fmt::format("a target that names no address listens on {}; the file does not tell of "
                       "IPv6, or of what was on the daemon's command line",
                       kDefaultPortal));
    if (std::ranges::any_of(portals, [](const std::string &name) { return name[0] != '['; }))
        remark(fmt::format("LIO cannot listen on {} and on single addresses at once, so give every "
                           "target its portals",
                           kDefaultPortal));
}

} // namespace strait
