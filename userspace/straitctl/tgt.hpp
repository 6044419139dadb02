// SPDX-License-Identifier: GPL-2.0
// The parts of the importer of tgt's targets.conf.
#pragma once

#include "straitctl/import_draft.hpp"
#include "straitctl/importers.hpp"

namespace strait {

// What `params a=1,b=2` sets is in its block under this and "a", and under this and "b".
constexpr const char *kTgtParameter = "params ";

// tgt_syntax.cpp
void read_tgt_syntax(std::string_view text, const std::string &file, const Includes &includes,
                     Outline &outline, ImportDraft &draft);

// tgt_stores.cpp
class TgtStores {
  public:
    explicit TgtStores(ImportDraft &draft) : draft_(&draft) {}

    // Makes disks of a target's stores. Its ID in tgtd is a part of their identifiers.
    LunOffers convert(Stanza &target, std::uint64_t tid);

  private:
    // The disk's name, or "" if it is left out.
    std::string add(const Disk &disk, const OldIdentity &identity, Stanza &store);

    ImportDraft *draft_;
    std::map<std::string, std::string> names_; // of disks, by all that a host sees of them
};

} // namespace strait
