// SPDX-License-Identifier: GPL-2.0
// Where the target's code lies, in the lines that bench::Ownership takes.
#pragma once

#include <string>
#include <string_view>

namespace strait::bench {

// From the text of /proc/kallsyms.
std::string kernel_functions(std::string_view kallsyms);
// From the text of /proc/PID/maps.
std::string daemon_files(std::string_view maps);

} // namespace strait::bench
