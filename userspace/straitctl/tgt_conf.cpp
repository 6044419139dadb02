// SPDX-License-Identifier: GPL-2.0
// Converts tgt's targets.conf, of which this file has the targets and who gets in.
#include <algorithm>

#include "straitctl/tgt.hpp"

namespace strait {
namespace {

class TgtConverter {
  public:
    explicit TgtConverter(ImportDraft &draft) : draft_(&draft), stores_(draft) {}

    void convert(Stanza &root) {
        driver_ = root.take_text("default-driver", "iscsi");
        draft_->skip(root, {"ignore-errors", "control-port"}, kOwnTuning);
        convert_isns(root);
        if (has_misplaced_guard(root))
            enabled_ = false;
        draft_->config.iser =
            chap(root, "incomingdiscoveryuser", "outgoingdiscoveryuser", "enforce_discovery_auth");
        // tgt-admin counts them in the order of their names, and on from any controller_tid.
        std::uint64_t tid = 0;
        for (Stanza *block : root.take_all("target")) {
            const Stanza *given = block->take("controller_tid");
            tid = given == nullptr ? tid + 1 : parse_unsigned(given->value).value_or(0);
            if (tid == 0 || tid > INT32_MAX)
                throw Error("{}: a target's ID must be from 1 to {}",
                            (given == nullptr ? block : given)->where, INT32_MAX);
            convert_target(*block, tid);
        }
    }

  private:
    // tgt-admin ignores these, but whoever wrote them meant to keep somebody out.
    bool has_misplaced_guard(Stanza &block) {
        bool found = false;
        for (const char *key : {"initiator-address", "initiator-name", "incominguser"}) {
            for (Stanza *guard : block.take_all(key)) {
                draft_->leave_out(*guard, "which works only directly in a <target>, so the targets "
                                          "it was meant for are disabled");
                found = true;
            }
        }
        return found;
    }

    void convert_isns(Stanza &root) {
        draft_->skip(root, {"iSNSServerIP", "iSNSServerPort"}, kOwnTuning);
        const bool off =
            draft_->expect(root.take("isns"), "off", "since LIO does not register with iSNS");
        Stanza *control = root.take("isnsaccesscontrol");
        enabled_ = off || draft_->expect(control, "off",
                                         "which decided who gets in, so the targets are disabled");
    }

    // tgtd has one secret for a name, which is the first that it is given. A shell gets it there.
    void settle_account(Stanza &source) {
        auto [user, secret] = split_first_word(source.value);
        if (secret.size() > 2 && secret.front() == secret.back() &&
            secret.find_first_of("\"'") == 0)
            secret = secret.substr(1, secret.size() - 2);
        else if (secret.find_first_of("$`\\\"';&|<>()") != std::string::npos)
            draft_->remark(source, "has a secret that a shell may have changed on its way to tgtd; "
                                   "it is taken as it is written");
        if (secret.empty())
            return;
        const std::string &first = secrets_.try_emplace(user, secret).first->second;
        if (first != secret)
            draft_->remark(source,
                           "gets the secret that its name has elsewhere, as it did in tgtd");
        source.value = user + " " + first;
    }

    Settings chap(Stanza &block, const char *incoming, const char *outgoing, const char *demand) {
        for (const char *key : {incoming, outgoing}) {
            std::vector<Stanza *> accounts = block.take_all(key);
            std::ranges::sort(accounts, {}, &Stanza::order);
            for (Stanza *account : accounts)
                settle_account(*account);
        }
        return draft_->chap(block.take_all(incoming), block.take_all(outgoing), demand);
    }

    // Whether tgt let in every address.
    bool convert_addresses(Stanza &block) {
        const std::vector<Stanza *> addresses = block.take_all("initiator-address");
        if (addresses.empty() || std::ranges::any_of(addresses, [](const Stanza *one) {
                return lower(one->value) == "all";
            }))
            return true;
        for (Stanza *address : addresses)
            draft_->leave_out(*address, "since LIO lets initiators in by name and not by address; "
                                        "name them in each LUN's 'allow'");
        return false;
    }

    // For tgtd, either an initiator's address or its name will do.
    void convert_access(Target &target, Stanza &block, LunOffers offers) {
        const bool anywhere = convert_addresses(block);
        const std::vector<Stanza *> names = block.take_all("initiator-name");
        if (anywhere && names.empty()) {
            draft_->drop_read_only_among_writable(offers);
            ImportDraft::open_to_all(target, offers);
        } else if (anywhere) {
            draft_->remark(block, "now lets in only those of initiator-name, while tgt lets in "
                                  "everybody unless initiator-address is set too");
        }
        draft_->add_luns(target, offers);
        for (Stanza *name : names) {
            if (const auto initiator = parse_initiator(Protocol::Iser, name->value))
                draft_->allow(target, *initiator, offers);
            else
                draft_->leave_out(*name, "which is not " + describe_initiators(Protocol::Iser));
        }
    }

    void convert_target(Stanza &block, std::uint64_t tid) {
        const std::string driver = lower(block.take_text("driver", driver_));
        if (driver != "iscsi" && driver != "iser")
            return draft_->leave_out(block, "whose driver is neither iscsi nor iser");
        const Settings accounts = chap(block, "incominguser", "outgoinguser", "authentication");
        Target *target = draft_->add_target(Protocol::Iser, block);
        if (target == nullptr)
            return;
        draft_->remark(
            driver == "iscsi"
                ? "targets of tgt's driver iscsi were TCP only, and now take iSER as well"
                : "targets of tgt's driver iser now take TCP as well");
        const std::string state = lower(block.take_text("state", "ready"));
        if (state != "offline")
            draft_->expect(block.take("state"), "ready", "which is taken as offline");
        target->enabled = enabled_ && state == "ready";
        for (const char *key : {"backing-store", "direct-store"})
            for (Stanza *store : block.take_all(key))
                if (has_misplaced_guard(*store))
                    target->enabled = false;
        draft_->convert_iscsi_keys(*target, block);
        draft_->skip(block, {"nop_interval", "nop_count", "MaxQueueCmd"}, kOwnTuning);
        convert_access(*target, block, stores_.convert(block, tid));
        ImportDraft::set_chap(*target, accounts);
    }

    ImportDraft *draft_;
    TgtStores stores_;
    std::string driver_;
    bool enabled_ = true;
    Settings secrets_; // by name
};

} // namespace

Config parse_targets_conf(std::string_view text, const std::string &file, Words &left_out,
                          const Includes &includes) {
    Outline outline(file);
    ImportDraft draft;
    read_tgt_syntax(text, file, includes, outline, draft);
    TgtConverter(draft).convert(outline.root());
    return draft.finish(outline, left_out);
}

} // namespace strait
