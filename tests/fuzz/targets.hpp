// SPDX-License-Identifier: GPL-2.0
// What can be fuzzed. A target returns if the input was taken or refused with a reason; a crash,
// a broken promise or any other exception is a finding.
#pragma once

#include <cstdlib>
#include <string_view>

namespace strait::test {

inline void require(bool promise) {
    if (!promise)
        std::abort();
}

void fuzz_srp(std::string_view input);
void fuzz_iser(std::string_view input);
void fuzz_config(std::string_view input);
void fuzz_saveconfig(std::string_view input);
void fuzz_notes(std::string_view input);
void fuzz_plan(std::string_view input);
void fuzz_results(std::string_view input);
void fuzz_link(std::string_view input);

} // namespace strait::test
