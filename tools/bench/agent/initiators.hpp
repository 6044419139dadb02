// SPDX-License-Identifier: GPL-2.0
// Logs the stock initiators in.
#pragma once

#include "bench/agent/undo.hpp"
#include "bench/export.hpp"

namespace strait::bench {

// Returns a disk for each session, such as "sdb". All have the export's serial number.
Words attach(const Export &shared, std::size_t initiator, Undo &undo, const Watch &watch);
// Those that have its serial number, whoever has logged in.
Words disks_of(const Export &shared);

} // namespace strait::bench
