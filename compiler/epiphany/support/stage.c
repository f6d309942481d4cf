/* Follows the script that the host has written for this core. Each record starts a chain of DMA descriptors, which
   moves data while the kernel computes and ends by fetching the next record. protocol.rs has a record's fields. */
#define EPICL_HALF(address) (*(volatile unsigned short *)(address))
#define EPICL_PARAMETER(index) \
    EPICL_WORD(EPICL_WORD(EPICL_DESCRIPTOR + EPICL_BLOCK_TO) + EPICL_PARAMETERS + 4 * EPICL_##index##_PARAMETER)

static __attribute__((noinline)) void epicl_support_start_chain(unsigned descriptor)
{
    __asm__ volatile("movts dma0config,%0" : : "r"(descriptor << 16 | 8) : "memory");
}

static __attribute__((noinline)) void epicl_support_await_channel(void)
{
    unsigned status;
    do
        __asm__ volatile("movfs %0,dma0status" : "=r"(status) : : "memory");
    while (status << 28);
}

static void epicl_support_start_row(unsigned to, unsigned from, unsigned shift, unsigned count)
{
    volatile unsigned *descriptor = (volatile unsigned *)EPICL_DMA_DESCRIPTORS;
    descriptor[0] = shift << 5 | 3;
    descriptor[1] = descriptor[3] = 0x10001 << shift;
    descriptor[2] = 1 << 16 | count;
    descriptor[4] = from;
    descriptor[5] = to;
    epicl_support_start_chain(EPICL_DMA_DESCRIPTORS);
}

/* Writes a piece of a box to the same place in other cores. Each starts with its neighbour, so that few collide. */
static void epicl_support_push(unsigned push)
{
    unsigned cores = EPICL_WORD(EPICL_DESCRIPTOR + EPICL_GROUPS), core = EPICL_WORD(EPICL_CORE_INDEX), left;
    for (left = cores; --left;) {
        if (++core == cores)
            core = 0;
        if (EPICL_WORD(push + EPICL_PUSH_CORES + core / 32 * 4) >> core % 32 & 1) {
            unsigned address = EPICL_HALF(push + EPICL_PUSH_ADDRESS), to = epicl_support_core(core) + address;
            epicl_support_await_channel();
            epicl_support_start_row(to, address, EPICL_HALF(push + EPICL_PUSH_SHIFT), EPICL_HALF(push + EPICL_PUSH_COUNT));
        }
    }
}

/* Gives the record that it has acted on. */
static __attribute__((noinline)) unsigned epicl_support_step(void)
{
    unsigned record = EPICL_WORD(EPICL_NEXT_RECORD), place = record + EPICL_RECORD_BYTES, left, stamp;
    volatile unsigned *parameter = &EPICL_PARAMETER(STRIP);
    epicl_support_await_channel();
    /* Replies keep their order, and the stamp was asked for last. */
    while (!EPICL_WORD(EPICL_WORD(EPICL_NEXT_STAMP)))
        ;
    for (left = EPICL_HALF(record + EPICL_RECORD_PUSHES); left; left--, place += EPICL_PUSH_BYTES)
        epicl_support_push(place);
    epicl_support_await_channel();
    stamp = EPICL_WORD(EPICL_NEXT_STAMP) = EPICL_HALF(record + EPICL_RECORD_NEXT_STAMP);
    EPICL_WORD(EPICL_NEXT_RECORD) = EPICL_HALF(record + EPICL_RECORD_NEXT);
    if (stamp)
        EPICL_WORD(stamp) = 0;
    if (EPICL_HALF(record + EPICL_RECORD_CHAIN))
        epicl_support_start_chain(EPICL_HALF(record + EPICL_RECORD_CHAIN));
    if (EPICL_HALF(record + EPICL_RECORD_ACTIONS) & EPICL_MEETS)
        epicl_support_meet(0);
    for (left = EPICL_HALF(record + EPICL_RECORD_PARAMETERS); left; left--, place += 4)
        *parameter++ = EPICL_WORD(place);
    return record;
}

EPICL_FUNCTION(void, stage_advance, (unsigned strip))
{
    while (EPICL_PARAMETER(STRIP) != strip)
        epicl_support_step();
}

static void epicl_support_follow_script(unsigned launch, unsigned local, unsigned scratch)
{
    unsigned bytes = EPICL_PARAMETER(FIRST_BYTES), record = EPICL_PARAMETER(RECORDS), actions;
    EPICL_WORD(EPICL_NEXT_RECORD) = record;
    EPICL_WORD(EPICL_WORD(EPICL_NEXT_STAMP) = record + bytes - 8) = 0;
    epicl_support_start_row(record, EPICL_PARAMETER(SCRIPT) + EPICL_WORD(EPICL_CORE_INDEX) * bytes, 3, bytes / 8);
    do {
        record = epicl_support_step();
        actions = EPICL_HALF(record + EPICL_RECORD_ACTIONS);
        if (actions & EPICL_RUNS) {
            /* A later record may take this one's place meanwhile. */
            unsigned first = EPICL_WORD(record + EPICL_RECORD_FIRST_GROUP), count = EPICL_WORD(record + EPICL_RECORD_GROUPS);
            unsigned rows = EPICL_WORD(record + EPICL_RECORD_ROWS);
            for (; rows; rows--, first += EPICL_WORD(launch + EPICL_GROUPS_IN_ROW))
                epicl_support_entry(launch, local, scratch, first, count);
        }
    } while (!(actions & EPICL_ENDS));
}
