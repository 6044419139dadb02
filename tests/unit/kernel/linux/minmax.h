/* SPDX-License-Identifier: GPL-2.0 */
#include <sys/param.h>

#define min MIN
#define max MAX
#define clamp(value, low, high) min(max(value, low), high)
