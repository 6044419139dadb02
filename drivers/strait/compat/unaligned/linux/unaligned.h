/* SPDX-License-Identifier: GPL-2.0 */
/* On the include path only for kernels that keep this header under asm/. */
#include <asm/unaligned.h>
