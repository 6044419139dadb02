/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRAIT_TEST_STRICT_DMA_H
#define STRAIT_TEST_STRICT_DMA_H

#include <linux/dma-mapping.h>

struct device *strict_dma_start(void);
void strict_dma_stop(struct device *dev);
/* Whether the adapter may now move these bytes in that direction. */
bool strict_dma_allows(dma_addr_t addr, size_t size,
		       enum dma_data_direction dir);
bool strict_dma_is_mapped(dma_addr_t addr);

#endif /* STRAIT_TEST_STRICT_DMA_H */
