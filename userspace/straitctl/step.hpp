// SPDX-License-Identifier: GPL-2.0
// One change to the running target, what harm it does, and the two ways to carry a plan out.
#pragma once

#include "straitctl/objects.hpp"

namespace strait {

struct Harm {
    enum class Kind : std::uint8_t { EndsIo, Identity, LunNumber, Access, Reservations, PathState };

    Kind kind = Kind::EndsIo;
    std::string text;
    std::string disk;     // its name, if the harm is about one
    bool in_use = false;  // a LUN number's: the initiator was logged in when it lost its disk
    bool mistake = false; // the file cannot have meant it, so not even a boot goes ahead
};

const char *name_of(Harm::Kind kind);

struct Step {
    enum class Action : std::uint8_t { Make, Remove, Set };

    Action action = Action::Make;
    std::string key;
    Object object;
    const Spec *spec = nullptr;
    std::string value;
    std::string old_value;
    FileValues inherited; // from the object that this one replaces
    std::vector<Harm> harms;

    [[nodiscard]] std::string describe() const;
    [[nodiscard]] bool sets(std::string_view setting) const;
    void add_harm(Harm::Kind kind, std::string text);
};

struct Progress {
    std::vector<const Step *> done;
    Words notes;
    Words failures;
};

// A failure after which every object and setting is as it was.
class Undone : public Error {
  public:
    using Error::Error;
};

// In both, a setting that the kernel refuses is only noted if it is needed no more than
// `tolerated`.

// If a step fails, all are undone. Unless that fails too, the error is an Undone.
Progress run_all_or_none(const std::vector<Step> &steps, Spec::Need tolerated);
// Removes nothing, and leaves the objects in `held` alone. A step that fails is undone by itself,
// and only what needs its object is left out.
Progress run_additions(const std::vector<Step> &steps, const std::set<std::string> &held,
                       Spec::Need tolerated);
// Those that it would run if none failed.
std::vector<const Step *> possible_additions(const std::vector<Step> &steps,
                                             const std::set<std::string> &held);

} // namespace strait
