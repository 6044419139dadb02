/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's basic types and attributes, for code that is tested here. */
#ifndef STRAIT_TEST_TYPES_H
#define STRAIT_TEST_TYPES_H

#include_next <linux/types.h>

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;

#define __force
#define __packed __attribute__((packed))
#define __aligned(n) __attribute__((aligned(n)))
#ifndef __cplusplus
#define noinline __attribute__((noinline))
#endif

#define be16_to_cpu be16toh
#define be32_to_cpu be32toh
#define be64_to_cpu be64toh
#define cpu_to_be16 htobe16
#define cpu_to_be32 htobe32

#endif
