// SPDX-License-Identifier: GPL-2.0
// Runs a program with its arguments as they are: no shell ever sees them.
#pragma once

#include <chrono>

#include "common/text.hpp"

namespace strait {

struct Outcome {
    int status = 0;     // 128 and more for a signal
    std::string output; // of both streams
};

// One that is still running after `limit` is killed. 0 is no limit.
Outcome run_program(Words command, std::chrono::milliseconds limit = {});

} // namespace strait
