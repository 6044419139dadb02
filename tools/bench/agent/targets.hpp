// SPDX-License-Identifier: GPL-2.0
// Sets each kind of target up, for the plan's initiators alone.
#pragma once

#include "bench/agent/storage.hpp"

namespace strait::bench {

// With the case's module parameters.
void load_driver(const Setup &setup, Undo &undo);
// Returns SRP's service GUID, or "".
std::string serve(const Export &shared, const Storage &storage, Undo &undo, const Watch &watch);

} // namespace strait::bench
