/* SPDX-License-Identifier: GPL-2.0 */
/* Stops the build where C would convert in silence what a kernel has changed. */
#ifndef STRAIT_COMPAT_TYPES_H
#define STRAIT_COMPAT_TYPES_H

#include <linux/build_bug.h>
#include <linux/compiler_types.h>

#define COMPAT_EXPECT(thing, type, name)              \
	static_assert(__same_type(thing, type),       \
		      "Strait cannot work with this " \
		      "kernel: " name " is no longer " #type)

#define COMPAT_EXPECT_MEMBER(owner, member, type) \
	COMPAT_EXPECT(((struct owner *)0)->member, type, #owner "." #member)

#define COMPAT_EXPECT_FUNCTION(function, type) \
	COMPAT_EXPECT(function, type, #function)

#endif /* STRAIT_COMPAT_TYPES_H */
