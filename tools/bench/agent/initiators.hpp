// SPDX-License-Identifier: GPL-2.0
// Logs the stock initiators in.
#pragma once

#include "bench/agent/undo.hpp"
#include "bench/export.hpp"

namespace strait::bench {

// Returns a disk for each session, such as "sdb". All have the export's serial number. Of an
// existing target, it only looks for them.
Words attach(const Export &shared, std::size_t initiator, Undo &undo, const Watch &watch);
// Those that have its serial number, whoever has logged in.
Words disks_of(const Export &shared);
// The same, with the paths that NVMe hides behind a disk. Those have the queues.
Words queues_of(const Export &shared);
// Throws if one is mounted, or in another's use.
void check_unused(const Words &disks);

} // namespace strait::bench
