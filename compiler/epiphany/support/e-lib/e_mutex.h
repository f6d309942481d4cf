/* Locks and barriers between cores. */
#pragma once

#include "e_coreid.h"

uint epicl_sdk_test_and_set(uint address, uint owner) __attribute__((native));
void epicl_sdk_release(uint address) __attribute__((native));
void epicl_sdk_barrier(uint columns) __attribute__((native));

typedef char e_barrier_t;
typedef int e_mutex_t;
typedef int e_mutexattr_t;
#define MUTEX_NULL 0
#define MUTEXATTR_NULL 0
#define MUTEXATTR_DEFAULT 0

/* TESTSET works in SRAM alone, so a mutex in DRAM takes a global atomic. */
static inline bool epicl_is_in_sram(uint address)
{
    uint place = (address >> 20) - e_group_config.group_id;
    return place >> 6 < e_group_config.group_rows && (place & 63) < e_group_config.group_cols;
}

static inline uint epicl_try_lock(uint address)
{
    if (epicl_is_in_sram(address))
        return epicl_sdk_test_and_set(address, e_get_coreid());
    return atomic_cmpxchg((volatile global uint *)address, 0, e_get_coreid());
}

static inline void epicl_lock(uint address)
{
    while (epicl_try_lock(address))
        ;
}

static inline void epicl_unlock(uint address)
{
    if (epicl_is_in_sram(address))
        epicl_sdk_release(address);
    else
        atomic_xchg((volatile global uint *)address, 0);
}

#define e_mutex_trylock(row, col, mutex) epicl_try_lock(epicl_global_address(row, col, (size_t)(mutex)))
#define e_mutex_lock(row, col, mutex) epicl_lock(epicl_global_address(row, col, (size_t)(mutex)))
#define e_mutex_unlock(row, col, mutex) epicl_unlock(epicl_global_address(row, col, (size_t)(mutex)))
#define e_mutex_init(row, col, mutex, attributes) e_mutex_unlock(row, col, mutex)

/* Joins all the work-items of the launch. */
static inline void epicl_join_cores(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (!(get_local_id(0) | get_local_id(1) | get_local_id(2)))
        /* After the first round a core has all that was written to it. After the second, the others know that. */
        for (int round = 0; round < 2; round++)
            epicl_sdk_barrier(e_group_config.group_cols);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* e-lib needs arrays that are zero before any core starts, which no variable of a kernel is. The state is epicl's. */
#define e_barrier_init(flags, targets) ((void)0)
#define e_barrier(flags, targets) epicl_join_cores()
