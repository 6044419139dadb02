// SPDX-License-Identifier: GPL-2.0
// A configuration that is being made of SCST's or tgt's, with what has to be said about it. It
// takes only what a file of ours can hold.
#pragma once

#include "straitctl/config.hpp"
#include "straitctl/import_outline.hpp"

namespace strait {

constexpr const char *kOwnTuning = "they tune the other target, or say nothing to a host";
constexpr const char *kFromTheDisk = "the kernel derives them from each disk";

// What hosts know a disk by.
struct OldIdentity {
    std::string designator; // like "naa.6001..." or "eui.3530...", in lower case
    std::string serial;     // "" if it cannot be told
};

struct LunOffer {
    Stanza *source = nullptr;
    std::string disk;
    bool read_only = false;
};
// By the number that an initiator sees.
using LunOffers = std::map<unsigned, LunOffer>;

// Decimal, or hexadecimal after "0x".
std::optional<std::uint64_t> parse_c_number(std::string_view text);

class ImportDraft {
  public:
    Config config;

    // import_draft.cpp. A reason goes on from the statement's label, as in "which is ...".
    void report(const Stanza &source, const std::string &reason);
    // The same, for a statement that goes with all of its block.
    void leave_out(Stanza &source, const std::string &reason);
    void remark(const std::string &text);
    void remark(const Stanza &source, const std::string &text);
    void skip(Stanza &block, const Words &keys, const std::string &reason);
    // A configuration cannot hold this, and need not as long as it has that value.
    bool expect(Stanza *source, const std::string &usual, const std::string &reason);
    // It is `safe` if it cannot be read.
    bool flag(Stanza *source, bool otherwise, bool safe);
    void convert(Settings &settings, const Schema &schema, const std::string &name, Stanza *source);
    Config finish(const Outline &outline, Words &left_out);

    // import_disks.cpp
    void set_inquiry(Disk &disk, const std::string &name, const std::string &text,
                     const Stanza &source);
    bool set_block_size(Disk &disk, Stanza &store, const Stanza *size);
    void set_write_cache(Disk &disk, bool write_back);
    static void set_thin(Disk &disk);
    bool add_disk(const std::string &name, Disk disk, const OldIdentity &old, Stanza &source);

    // import_targets.cpp. Null if it has been left out.
    Target *add_target(Protocol protocol, Stanza &source);
    void convert_iscsi_keys(Target &target, Stanza &block);
    // Whoever had to authenticate still has to, even if no name and secret are left for it.
    Settings chap(std::vector<Stanza *> incoming, std::vector<Stanza *> outgoing,
                  const char *demand);
    void add_luns(Target &target, const LunOffers &offers);
    void allow(Target &target, const std::string &acl, const LunOffers &offers);
    // LIO protects all that everybody gets from writing, or none of it.
    void drop_read_only_among_writable(LunOffers &offers);
    // Gives everybody without an ACL all of the target's LUNs.
    static void open_to_all(Target &target, const LunOffers &offers);
    static void set_chap(Target &target, const Settings &chap);

  private:
    void identify(Disk &disk, const OldIdentity &old, const Stanza &source);
    std::string unused_serial(const std::string &serial);
    unsigned lun_for(Target &target, unsigned wanted, const std::string &disk);
    void remark_on_portals();

    std::set<std::pair<std::size_t, std::string>> left_out_; // in the order of the file
    std::set<std::string> remarked_;
    std::map<std::string, std::set<std::string>> skipped_; // keys, by the reason
    std::set<std::string> paths_;
    std::set<std::string> serials_;
    std::set<std::string> wwns_;
    std::map<std::pair<const Target *, std::string>, unsigned> luns_; // by disk
    std::size_t mappings_ = 0;
};

} // namespace strait
