// SPDX-License-Identifier: GPL-2.0
// A change to the configuration file, which is saved only once it has been applied.
#pragma once

#include "straitctl/apply.hpp"
#include "straitctl/commands.hpp"

namespace strait {

struct Edit {
    const Context *context;
    bool dry_run;
    Descriptor lock;
    std::string text; // for the caller to change
    Config before;

    Edit(const Context &where, bool only_plan);
    [[nodiscard]] Config after() const;
    // Whatever else the file is waiting for can go on waiting.
    [[nodiscard]] Applied carry_out() const;
};

bool is_same_storage(const fs::path &a, const fs::path &b);
std::optional<std::string> disk_at(const Config &config, const std::string &path);

} // namespace strait
