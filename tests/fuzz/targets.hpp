// SPDX-License-Identifier: GPL-2.0
// What can be fuzzed. A target returns if the input was taken or refused with a reason; a crash,
// a broken promise or any other exception is a finding.
#pragma once

#include <cstdlib>
#include <map>
#include <string_view>

namespace strait::test {

inline void require(bool promise) {
    if (!promise)
        std::abort();
}

using FuzzTarget = void (*)(std::string_view input);

// Each fuzzer has its own.
std::map<std::string_view, FuzzTarget> fuzz_targets();

} // namespace strait::test
