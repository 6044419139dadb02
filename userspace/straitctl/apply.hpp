// SPDX-License-Identifier: GPL-2.0
// Makes the running target match a configuration, unless that does harm that nobody has asked for.
#pragma once

#include "straitctl/ownership.hpp"
#include "straitctl/step.hpp"

namespace strait {

struct Request {
    enum class Scope : std::uint8_t {
        Whole,   // a missing disk, port or address is an error
        Present, // it is left for later
        Service, // so is whatever fails or must not run, and the rest goes ahead
    };

    fs::path file;
    Scope scope = Scope::Whole;
    bool dry_run = false;
    bool force = false;

    // For export and unexport. `force` is then not for harm that the file had in store already.
    std::optional<Config> previous; // the file before the change
    std::string disk;               // that the change is about
    bool lun_chosen = false;        // by the user
    Managed claimed;                // objects to treat as this file's
    bool stops = false;             // nothing of `previous` stays, so neither does its harm
};

struct Applied {
    struct Warning {
        Harm harm;
        std::string change;
        bool allowed = false;
    };

    Words changes;
    Words waiting; // why some of it has to
    Words notes;
    Words failures; // that the rest has gone ahead without
    std::vector<Warning> warnings;
    bool refused = false;   // nothing was changed, and `changes` is the plan
    bool held_back = false; // the rest was done
};

// For as long as this is held, no other straitctl changes the target or its file.
Descriptor lock_target(const Machine &machine);
// Refuses secrets that others could read.
Config load_config(const fs::path &file);

// Needs the lock, unless it is a dry run.
Applied apply_config(const Machine &machine, Config config, const Request &request);
// Removes all that the file has brought up or names, even if it can no longer be read.
Applied stop_config(const Machine &machine, Request request);

} // namespace strait
