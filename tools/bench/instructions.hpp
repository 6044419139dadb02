// SPDX-License-Identifier: GPL-2.0
// The target's instructions for each I/O, as counted by the lab's QEMU plugin,
// tools/lab/counter.cpp. The plugin follows the stack; who owns which function is decided here.
#pragma once

#include "bench/counter_protocol.hpp"
#include "bench/results.hpp"
#include "common/lines.hpp"

namespace strait::bench {

class Ownership {
  public:
    // Lines of "ADDRESS MODULE:NAME", with no module for the kernel's own. A target in user space
    // has "daemon:FILE" where each of its files' code starts, and "unmapped:" where that ends.
    explicit Ownership(const std::string &functions);

    // What the plugin is told, and what becomes of its answer.
    [[nodiscard]] std::string table() const;
    [[nodiscard]] Instructions share_out(const Words &counts, double ios) const;

  private:
    [[nodiscard]] Owner owner_of(const std::string &function) const;
    void add_function(std::istream &fields, double ios, Instructions &cost) const;

    std::map<std::uint64_t, std::string> names_; // by address
    bool has_daemon_ = false;
};

class InstructionCounter {
  public:
    // Holds until a module is loaded or unloaded.
    InstructionCounter(const std::string &socket, const std::string &functions);

    void start();
    Instructions stop(double ios);

  private:
    Words ask(const std::string &request);

    Ownership ownership_;
    Descriptor socket_;
    Lines lines_;
};

} // namespace strait::bench
