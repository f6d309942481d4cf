/* The core's two timers, which count down. */
#pragma once

#include "e_regs.h"

#define E_CTIMER_MAX (~0)
typedef enum { E_CTIMER_0, E_CTIMER_1 } e_ctimer_id_t;
typedef enum {
    E_CTIMER_OFF = 0,
    E_CTIMER_CLK = 1,
    E_CTIMER_IDLE = 2,
    E_CTIMER_IALU_INST = 4,
    E_CTIMER_FPU_INST = 5,
    E_CTIMER_DUAL_INST = 6,
    E_CTIMER_E1_STALLS = 7,
    E_CTIMER_RA_STALLS = 8,
    E_CTIMER_EXT_FETCH_STALLS = 12,
    E_CTIMER_EXT_LOAD_STALLS = 13
} e_ctimer_config_t;

static inline uint e_ctimer_get(uint timer)
{
    return e_reg_read(timer ? E_REG_CTIMER1 : E_REG_CTIMER0);
}

static inline uint e_ctimer_set(uint timer, uint value)
{
    e_reg_write(timer ? E_REG_CTIMER1 : E_REG_CTIMER0, value);
    return value;
}

static inline uint e_ctimer_stop(uint timer)
{
    e_reg_write(E_REG_CONFIG, e_reg_read(E_REG_CONFIG) & (timer ? ~0xf00u : ~0xf0u));
    return e_ctimer_get(timer);
}

/* e-lib turns a timer off before it gives it another event. */
static inline uint e_ctimer_start(uint timer, uint event)
{
    e_ctimer_stop(timer);
    e_reg_write(E_REG_CONFIG, e_reg_read(E_REG_CONFIG) | event << (timer ? 8 : 4));
    return e_ctimer_get(timer);
}

static inline void e_wait(uint timer, uint cycles)
{
    e_ctimer_stop(timer);
    e_ctimer_set(timer, cycles);
    for (e_ctimer_start(timer, E_CTIMER_CLK); e_ctimer_get(timer);)
        ;
}
