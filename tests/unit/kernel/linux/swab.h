/* SPDX-License-Identifier: GPL-2.0 */
#include_next <linux/swab.h>

#define swahw32 __swahw32
