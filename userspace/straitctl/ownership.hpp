// SPDX-License-Identifier: GPL-2.0
// Which objects and settings each configuration file has named since boot. A file removes or resets
// only those, and only once no other file names them.
#pragma once

#include <map>
#include <set>

#include "common/machine.hpp"

namespace strait {

// The keys of objects, and as "key#name" of their settings.
using Managed = std::set<std::string>;
// By file. Version 1 of the note did not say which, and that is "".
using ManagedByFile = std::map<std::string, Managed>;

ManagedByFile parse_managed(std::string_view text, const std::string &name);

class Ownership {
  public:
    // `disks` has the keys of those that run as the file describes them. By these, a file that has
    // been renamed gets back what it had under its old name.
    Ownership(const Machine &machine, const fs::path &file, const std::set<std::string> &disks);

    [[nodiscard]] const Managed &own() const { return own_; }
    // For each key, one of the other files that name it.
    [[nodiscard]] std::map<std::string, std::string> shared() const;
    [[nodiscard]] bool has_other_files() const { return !others_.empty(); }
    void save(const Managed &own) const;

  private:
    fs::path note_;
    std::string file_;
    Managed own_;
    ManagedByFile others_;
};

} // namespace strait
