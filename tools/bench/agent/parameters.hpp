// SPDX-License-Identifier: GPL-2.0
// The module parameters that a case asks for.
#pragma once

#include "bench/agent/undo.hpp"
#include "bench/cases.hpp"

namespace strait::bench {

// Loads a module that is missing, and loads an idle storage driver again for a parameter that can
// only be given then. Throws unless each reads back as it was asked for.
void set_parameters(const Parameters &parameters, Undo &undo);

} // namespace strait::bench
