// SPDX-License-Identifier: GPL-2.0
/* The code of the tracepoints. */
#include "internal.h"

#define CREATE_TRACE_POINTS
#include "trace.h"
