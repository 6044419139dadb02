/* SPDX-License-Identifier: GPL-2.0 */
#define WRITE_ONCE(x, value) ((x) = (value))
