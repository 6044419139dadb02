// SPDX-License-Identifier: GPL-2.0
// Whether a boot has run its candidate. A boot loader may ignore what it is told, or fall back.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

// "6.12", "v6.18.5" or "7.3-rc1".
bool names_a_release(const std::string &name);
// Whether some host has that release, or one of its series: "6.12" is "6.12.57+deb13-amd64".
bool runs_series(const Boot &boot, const std::string &name);
bool runs_release(const Boot &boot, const std::string &release);

// By their build IDs, on every host. Boots that have noted none are like no other.
bool same_kernel(const Boot &one, const Boot &other);
// With their command lines, and the modules that both have loaded.
bool same_software(const Boot &one, const Boot &other);

} // namespace strait::bench
