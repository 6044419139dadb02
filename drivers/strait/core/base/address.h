/* SPDX-License-Identifier: GPL-2.0 */
/* The addresses of initiators. */
#ifndef STRAIT_ADDRESS_H
#define STRAIT_ADDRESS_H

#include <net/ipv6.h>

/* Ports do not count. A GID comes as an IPv6 address. */
static inline bool strait_same_host(const struct sockaddr_storage *a,
				    const struct sockaddr_storage *b)
{
	if (a->ss_family != b->ss_family)
		return false;
	if (a->ss_family == AF_INET)
		return ((const struct sockaddr_in *)a)->sin_addr.s_addr ==
		       ((const struct sockaddr_in *)b)->sin_addr.s_addr;
	return ipv6_addr_equal(&((const struct sockaddr_in6 *)a)->sin6_addr,
			       &((const struct sockaddr_in6 *)b)->sin6_addr);
}

#endif /* STRAIT_ADDRESS_H */
