/* TESTSET does not work on DRAM, so a lock in SRAM guards each global atomic. */
static __attribute__((noinline, unused)) unsigned epicl_support_lock(unsigned address)
{
    unsigned core = EPICL_WORD(EPICL_FIRST_CORE) + ((address >> 3 & 1) << 20);
    unsigned lock = core + EPICL_ATOMIC_LOCKS + (address >> 4) % EPICL_ATOMIC_LOCKS_PER_CORE * 4;
    unsigned taken;
    epicl_support_fence();
    do {
        taken = 1;
        __asm__ volatile("testset %0,[%1,%2]" : "+r"(taken) : "r"(lock), "r"(0) : "memory");
    } while (taken);
    return lock;
}

/* The lock is on another node than the data, so without the drain its release could land first. */
#define EPICL_ATOMIC(name, type, update) \
    EPICL_FUNCTION(type, name, (volatile type *place, type a, type b)) \
    { \
        unsigned lock = epicl_support_lock((unsigned)place); \
        type old = *place, updated = update; \
        if (updated != old) { \
            *place = updated; \
            epicl_support_drain(); \
            epicl_support_spread_land(); \
        } \
        EPICL_WORD(lock) = 0; \
        return old; \
    }

/* An access of up to 8 bytes is indivisible. */
#define EPICL_ATOMIC_LOAD(name, type) \
    EPICL_FUNCTION(type, name, (volatile type *place, type a, type b)) \
    { \
        epicl_support_fence(); \
        return *place; \
    }
