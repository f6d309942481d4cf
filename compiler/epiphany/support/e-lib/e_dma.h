/* The core's two DMA channels. */
#pragma once

#include "e_common.h"
#include "e_types.h"

void epicl_sdk_copy(private void *to, private void *from, uint bytes) __attribute__((native));
int epicl_sdk_dma_busy(uint channel) __attribute__((native));
void epicl_sdk_dma_start(private void *descriptor, uint channel) __attribute__((native));
uint epicl_sdk_descriptor_bits(uint descriptor) __attribute__((native));

typedef enum {
    E_DMA_ENABLE = 1,
    E_DMA_MASTER = 2,
    E_DMA_CHAIN = 4,
    E_DMA_STARTUP = 8,
    E_DMA_IRQEN = 0x10,
    E_DMA_BYTE = 0,
    E_DMA_HWORD = 0x20,
    E_DMA_WORD = 0x40,
    E_DMA_DWORD = 0x60,
    E_DMA_MSGMODE = 0x400,
    E_DMA_SHIFT_SRC_IN = 0x1000,
    E_DMA_SHIFT_DST_IN = 0x2000,
    E_DMA_SHIFT_SRC_OUT = 0x4000,
    E_DMA_SHIFT_DST_OUT = 0x8000
} e_dma_config_t;
typedef enum { E_DMA_0, E_DMA_1 } e_dma_id_t;
typedef struct __attribute__((aligned(8))) {
    uint config, inner_stride, count, outer_stride;
    private void *src_addr;
    private void *dst_addr;
} e_dma_desc_t;

static inline int e_dma_busy(uint channel)
{
    return channel > E_DMA_1 ? E_ERR : epicl_sdk_dma_busy(channel);
}

static inline void e_dma_wait(uint channel)
{
    while (epicl_sdk_dma_busy(channel))
        ;
}

static inline int epicl_sdk_checked_start(private void *descriptor, uint channel)
{
    if (channel > E_DMA_1)
        return E_ERR;
    epicl_sdk_dma_start(descriptor, channel);
    return E_OK;
}

static inline int epicl_sdk_checked_copy(private void *to, private void *from, uint bytes)
{
    epicl_sdk_copy(to, from, bytes);
    return E_OK;
}

/* Unlike e-lib's, this keeps a negative step of the source out of the destination's half. */
static inline void epicl_describe_dma(uint channel, uint config, uint next, uint from_step, uint to_step, uint columns,
                                      uint rows, uint from_row_step, uint to_row_step, private void *from,
                                      private void *to, private e_dma_desc_t *descriptor)
{
    e_dma_wait(channel);
    descriptor->config = (config & E_DMA_CHAIN ? epicl_sdk_descriptor_bits(next) : next << 16) | config;
    descriptor->inner_stride = to_step << 16 | (from_step & 0xffff);
    descriptor->count = rows << 16 | columns;
    descriptor->outer_stride = to_row_step << 16 | (from_row_step & 0xffff);
    descriptor->src_addr = from;
    descriptor->dst_addr = to;
}

#define e_dma_copy(to, from, bytes) epicl_sdk_checked_copy(EPICL_ADDRESS(to), EPICL_ADDRESS(from), bytes)
#define e_dma_start(descriptor, channel) epicl_sdk_checked_start(EPICL_ADDRESS(descriptor), channel)
#define e_dma_set_desc(channel, config, next, from_step, to_step, columns, rows, from_row, to_row, from, to, descriptor) \
    epicl_describe_dma(channel, config, (size_t)(next), from_step, to_step, columns, rows, from_row, to_row, \
                       EPICL_ADDRESS(from), EPICL_ADDRESS(to), (private e_dma_desc_t *)EPICL_ADDRESS(descriptor))
