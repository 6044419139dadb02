// SPDX-License-Identifier: GPL-2.0
// The steps from the running target to the wanted one.
#pragma once

#include "straitctl/objects.hpp"

namespace strait {

// The keys of the objects that a configuration has named since boot, and as "key#name" of their
// settings. Only these are ever removed or reset; all else is somebody else's.
using Managed = std::set<std::string>;

struct Step {
    enum class Action : std::uint8_t { Make, Remove, Set };

    Action action = Action::Make;
    Object object; // one that is removed has all its settings, to be put back with
    const Spec *spec = nullptr;
    std::string value;
    std::string old_value;

    [[nodiscard]] std::string describe() const;
    void run() const;
    void undo() const;
};

struct Plan {
    std::vector<Step> steps;
    Managed managed; // once they have run
    Words notes;
};

struct Sides {
    Objects wanted;
    Objects running;
    Managed managed;
    std::set<std::string> deferred;                   // wanted, but not possible yet
    std::map<std::string, std::string> foreign_users; // of disks, by key
};

// A failure after which all is as it was.
class Undone : public Error {
  public:
    using Error::Error;
};

// Reads the settings that it has to compare, and changes nothing.
Plan make_plan(const Sides &sides);
// If a step fails, all are undone. Unless that fails too, the error is an Undone.
void run_steps(const std::vector<Step> &steps);

} // namespace strait
