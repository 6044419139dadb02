// SPDX-License-Identifier: GPL-2.0
// Runs a program with its arguments as they are: no shell ever sees them.
#pragma once

#include "common/text.hpp"

namespace strait {

struct Outcome {
    int status = 0;     // 128 and more for a signal
    std::string output; // of both streams
};

Outcome run_program(Words command);

} // namespace strait
