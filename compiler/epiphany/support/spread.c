/* What a work-group needs when it is spread over several cores: see spread.rs. */
EPICL_FUNCTION(unsigned, spread_home, (unsigned core))
{
    return EPICL_WORD(EPICL_HOME) = epicl_support_core(core);
}

/* Writes to one core keep their order, so a new value that reads back proves that those before it have landed. */
EPICL_FUNCTION(void, spread_land, (void))
{
    volatile unsigned char *mine = (volatile unsigned char *)EPICL_WORD(EPICL_HOME) + EPICL_LANDINGS;
    unsigned char fresh;
    if (!EPICL_WORD(EPICL_HOME))
        return;
    mine += EPICL_WORD(EPICL_CORE_INDEX);
    *mine = fresh = *mine + 1;
    while (*mine != fresh)
        ;
}

/* The first of the slice's work-items to leave a barrier waits for the other cores. */
EPICL_FUNCTION(void, spread_meet, (unsigned reached))
{
    if ((int)(reached - EPICL_WORD(EPICL_BARRIERS_PASSED)) > 0) {
        EPICL_WORD(EPICL_BARRIERS_PASSED) = reached;
        epicl_support_meet(0);
    }
}
