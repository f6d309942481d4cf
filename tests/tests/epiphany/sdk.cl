// Calls of e-lib as programs for COPRTHR make them, with one work-item on each core.
#include "e_lib.h"
#include <string.h>

kernel void copies(global uint *data, global uint *facts)
{
    uint mine[16], transposed[16], row, col, echo;
    global uint *block = data + 16 * get_group_id(0), *out = facts + 6 * get_group_id(0);
    e_dma_copy(mine, block, sizeof mine);
    e_dma_desc_t descriptor;
    e_dma_set_desc(E_DMA_1, E_DMA_ENABLE | E_DMA_MASTER | E_DMA_WORD, 0, 16, 4, 4, 4, -44, 4, mine, transposed, &descriptor);
    e_dma_start(&descriptor, E_DMA_1);
    e_dma_wait(E_DMA_1);
    e_dma_copy(block, transposed, sizeof transposed);

    e_coords_from_coreid(e_get_coreid(), &row, &col);
    out[0] = row * e_group_config.group_cols + col;
    e_read(&e_group_config, &echo, row, col, mine + 1, 4);
    out[1] = echo;
    out[2] = e_is_on_core(e_get_global_address(row, col, mine)) + 2 * e_is_on_core(block);
    e_neighbor_id(E_NEXT_CORE, E_GROUP_WRAP, &row, &col);
    out[3] = row * e_group_config.group_cols + col;
    e_ctimer_set(E_CTIMER_1, E_CTIMER_MAX);
    uint start = e_ctimer_start(E_CTIMER_1, E_CTIMER_CLK);
    e_wait(E_CTIMER_0, 10000);
    out[4] = (start - e_ctimer_stop(E_CTIMER_1)) / 2000;
    out[5] = e_emem_config.base;
}

kernel void places(global uint *out) { out[get_global_id(0)] = e_get_coreid(); }

// Each work-item's number goes five cores on, by plain stores and by e_write in turn.
kernel void ring(global uint32_t *out)
{
    volatile e_barrier_t flags[16];
    e_barrier_t *targets[16];
    uint32_t token[2] SECTION(".data_bank1") ALIGN(8), inbox[2], row, col;
    token[0] = token[1] = get_global_id(0);
    e_barrier_init(flags, targets);
    e_neighbor_id(E_NEXT_CORE, E_GROUP_WRAP, &row, &col);
    for (int round = 0; round < 5; round++) {
        e_barrier(flags, targets);
        if (round % 2)
            e_write(&e_group_config, token, row, col, inbox, sizeof token);
        else
            *(uint2 *)e_get_global_address(row, col, inbox) = (uint2)(token[0], token[1]);
        e_barrier(flags, targets);
        memcpy(token, inbox, sizeof token);
    }
    out[get_global_id(0)] = token[0] + token[1];
}

// Plain increments, under a mutex in a core and under one in DRAM. Every work-item then reads both sums.
kernel void mutexes(global uint *sums, global e_mutex_t *far, global uint *out)
{
    local e_mutex_t near;
    if (get_global_id(0) == 0)
        e_mutex_init(1, 2, &near, MUTEXATTR_NULL);
    e_barrier(0, 0);
    for (int round = 0; round < 3; round++) {
        e_mutex_lock(1, 2, &near);
        sums[0] += 1 + !e_mutex_trylock(1, 2, &near);
        e_mutex_unlock(1, 2, &near);
        e_mutex_lock(0, 0, far);
        sums[1] += 2;
        e_mutex_unlock(0, 0, far);
    }
    e_barrier(0, 0);
    out[get_global_id(0)] = sums[0] + sums[1];
}

// Leaves the interrupts in a state in which the core would not hear of the next launch.
kernel void interrupts(global uint *out)
{
    uint seen = e_reg_read(E_REG_ILAT) & 1 << E_DMA0_INT;
    e_irq_set(E_SELF, E_SELF, E_DMA0_INT);
    e_irq_set(E_SELF, E_SELF, E_MESSAGE_INT);
    e_irq_clear(E_SELF, E_SELF, E_MESSAGE_INT);
    e_irq_mask(E_TIMER0_INT, E_FALSE);
    e_wait(E_CTIMER_0, 1000);
    e_irq_mask(E_USER_INT, E_TRUE);
    e_irq_global_mask(E_TRUE);
    out[get_global_id(0)] = seen + e_reg_read(E_REG_ILAT);
}

kernel void far_descriptor(global e_dma_desc_t *descriptor) { e_dma_start(descriptor, E_DMA_0); }

kernel void false_call(global uint *out) { e_irq_set(0, 1, E_USER_INT); }
