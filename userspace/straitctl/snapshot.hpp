// SPDX-License-Identifier: GPL-2.0
// All that can be written in an object's folder, whether a configuration can say it or not.
#pragma once

#include "straitctl/objects.hpp"

namespace strait {

// In an order in which they can be written back, and spelled for that.
FileValues take_snapshot(const Object &object);
// Writes those that differ, and then fails if any still does.
void restore_snapshot(const fs::path &folder, const FileValues &values);

} // namespace strait
