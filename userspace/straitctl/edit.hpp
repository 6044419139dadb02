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

    Edit(const Context &where, const ExportOptions &options);
    [[nodiscard]] Config after() const;
    // Whatever else the file is waiting for can go on waiting.
    [[nodiscard]] Applied carry_out() const;
};

} // namespace strait
