// SPDX-License-Identifier: GPL-2.0
// What the files with the rules of harm.hpp share.
#pragma once

#include "straitctl/access.hpp"
#include "straitctl/harm.hpp"

namespace strait {

// The target before and after a plan. Objects go by their keys.
class Outlook {
  public:
    Outlook(const Situation &situation, const Plan &plan);

    [[nodiscard]] bool runs(const std::string &key) const;
    [[nodiscard]] bool stays(const std::string &key) const;
    [[nodiscard]] bool is_made(const std::string &key) const;
    [[nodiscard]] bool changes(const std::string &key, const std::string &setting) const;
    // The settings of an object that runs, and of one that stays or is made.
    [[nodiscard]] Lookup before(const std::string &key) const;
    [[nodiscard]] Lookup after(const std::string &key) const;
    // The initiator of an ACL or a mapping.
    [[nodiscard]] bool is_logged_in(const Object &object) const;

    Situation now;

  private:
    std::set<std::string> made_;
    std::set<std::string> removed_;
    std::map<std::string, std::string> changed_; // by "key#name"
};

void assess_io(const Outlook &outlook, Plan &plan);
void assess_identity(const Outlook &outlook, Plan &plan);
void assess_paths(const Outlook &outlook, Plan &plan);
void assess_access(const Outlook &outlook, Plan &plan);

} // namespace strait
