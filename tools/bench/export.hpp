// SPDX-License-Identifier: GPL-2.0
// One set-up, as the target and the initiators have to agree on it.
#pragma once

#include <algorithm>

#include "bench/plan.hpp"
#include "common/names.hpp"

namespace strait::bench {

// Ports, from the plan's first_port on. fio's are one for each initiator.
enum PortOffset : std::uint8_t { kStoragePort, kSparePort, kLinkPort, kFioPorts };

struct Export {
    Setup setup;
    Backstore backstore;
    // 16 random hex digits. It is the disk's serial number, by which an initiator knows that it
    // has our disk, and it makes every name unique.
    std::string token;
    std::string address; // the target's
    unsigned first_port = 0;
    Words initiator_guids;    // of their ports
    std::string service_guid; // SRP's, once the target is up
    unsigned commands = 0;    // that the deepest load keeps under way on a disk

    [[nodiscard]] std::string serial() const {
        return backstore.serial.empty() ? token : backstore.serial;
    }
    [[nodiscard]] std::string tgt_control() const { return std::to_string(first_port % 32768); }
    // iSER's window of commands. The two drivers have receive buffers for so many, and tgt has
    // its own.
    [[nodiscard]] unsigned window() const {
        return setup.kind().is_daemon()
                   ? 128
                   : std::clamp(commands, 64U, setup.kind().is_strait() ? 512U : 128U);
    }

    [[nodiscard]] Endpoint endpoint() const {
        // tgtd refuses any other, since it looks at an errno that it has not cleared.
        constexpr unsigned kTgtPort = 3260;
        return {address, static_cast<std::uint16_t>(
                             setup.target == "tgt-iser" ? kTgtPort : first_port + kStoragePort)};
    }
    [[nodiscard]] std::string folder_name() const { return "strait-bench-" + token; }
    [[nodiscard]] std::string target_iqn() const {
        return "iqn.2026-01.invalid.strait-bench:" + token;
    }
    [[nodiscard]] std::string initiator_iqn(std::size_t initiator) const {
        return fmt::format("{}.{}", target_iqn(), initiator);
    }
    [[nodiscard]] std::string initiator_ext(std::size_t initiator, unsigned session) const {
        return fmt::format("{}{:02x}{:02x}", token.substr(0, 12), initiator, session);
    }
    // One for each session, or the initiator's multipathing would use only one of them.
    [[nodiscard]] std::string subsystem(std::size_t initiator, unsigned session) const {
        return fmt::format("nqn.2026-01.invalid.strait-bench:{}.{}.{}", token, initiator, session);
    }
    [[nodiscard]] std::string host_id(std::size_t initiator) const {
        return fmt::format("{}-0000-4000-8000-{}{:04x}", token.substr(0, 8), token.substr(8),
                           initiator);
    }
    [[nodiscard]] std::string host_nqn(std::size_t initiator) const {
        return "nqn.2014-08.org.nvmexpress:uuid:" + host_id(initiator);
    }
};

} // namespace strait::bench
