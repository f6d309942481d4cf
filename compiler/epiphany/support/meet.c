/* A barrier for all the cores of a launch. Each tells each other one, so its word lands behind all else that it has
   written there. Rounds are even, and a core that has ended says 1. */

/* The global address of a core's SRAM. The chip has 4 or 8 columns. */
static inline unsigned epicl_support_core(unsigned index)
{
    unsigned columns = EPICL_WORD(EPICL_GROUP_CONFIG + 24), row = index >> (columns / 4 + 1);
    return EPICL_WORD(EPICL_FIRST_CORE) + (row << 26) + ((index & (columns - 1)) << 20);
}

static __attribute__((noinline, unused)) void epicl_support_meet(int has_ended)
{
    volatile unsigned char *arrivals = (volatile unsigned char *)EPICL_ARRIVALS;
    unsigned cores = EPICL_WORD(EPICL_DESCRIPTOR + EPICL_GROUPS), self = EPICL_WORD(EPICL_CORE_INDEX);
    unsigned columns = EPICL_WORD(EPICL_GROUP_CONFIG + 24), left = columns, core;
    volatile unsigned char *place = arrivals + EPICL_WORD(EPICL_FIRST_CORE) + self;
    volatile unsigned char *through_mesh = arrivals + epicl_support_core(self);
    unsigned char round = has_ended ? 1 : arrivals[self] + 2, seen;
    for (core = cores; core; core--) {
        *place = round;
        place += 1 << 20;
        if (!--left) {
            left = columns;
            place += (64 - columns) << 20;
        }
    }
    /* Another core may be one round ahead already. Waiting by loads that stall leaves the bank to what comes in. */
    for (core = 0; core < cores; core++)
        for (seen = arrivals[core]; seen != 1 && (has_ended || (unsigned char)(seen - round) > 2);)
            seen = through_mesh[core];
}
