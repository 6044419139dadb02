// SPDX-License-Identifier: GPL-2.0
// A change to the configuration file, which is saved only once it has been applied.
#pragma once

#include "straitctl/apply.hpp"
#include "straitctl/commands.hpp"

namespace strait {

struct Edit {
    const Context *context;
    Descriptor lock;
    std::string text; // for the caller to change
    Config before;
    Request request; // for the caller to complete

    Edit(const Context &where, const Guards &guards);
    [[nodiscard]] Config after() const;
    // Whatever else the file is waiting for can go on waiting.
    [[nodiscard]] Applied carry_out() const;
    // Without applying it, and only if it has changed.
    void save() const;
};

// Those of the configuration file, if it can be read.
Hosts known_hosts(const Context &context);

} // namespace strait
