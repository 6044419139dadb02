// SPDX-License-Identifier: GPL-2.0
// The disk that a target exports.
#pragma once

#include "bench/agent/undo.hpp"
#include "bench/export.hpp"

namespace strait::bench {

struct Storage {
    std::string path;               // empty if LIO is to make a ramdisk
    std::optional<Descriptor> file; // if it is no block device: it has no name, and ends with this
};

Storage make_storage(const Export &shared, Undo &undo, const Watch &watch);

} // namespace strait::bench
