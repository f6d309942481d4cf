#define EPICL_DMA_BUSY(channel) \
    ({ unsigned status; __asm__ volatile("movfs %0,dma" #channel "status" : "=r"(status) : : "memory"); status << 28; })

/* Starts `outer` rows of `inner` units of 2^shift bytes on whichever channel is free first. */
static __attribute__((noinline)) void
epicl_support_dma_start(unsigned to, unsigned from, unsigned shift, unsigned inner, unsigned outer, unsigned row_strides)
{
    unsigned channel, start;
    volatile unsigned *descriptor;
    do
        channel = EPICL_DMA_BUSY(0) != 0;
    while (channel && EPICL_DMA_BUSY(1));
    descriptor = (volatile unsigned *)(channel ? EPICL_DMA_DESCRIPTORS + 24 : EPICL_DMA_DESCRIPTORS);
    descriptor[0] = shift << 5 | 3;
    descriptor[1] = 0x10001 << shift;
    descriptor[2] = outer << 16 | inner;
    descriptor[3] = row_strides;
    descriptor[4] = from;
    descriptor[5] = to;
    start = (unsigned)descriptor << 16 | 8;
    if (channel)
        __asm__ volatile("movts dma1config,%0" : : "r"(start) : "memory");
    else
        __asm__ volatile("movts dma0config,%0" : : "r"(start) : "memory");
}

EPICL_FUNCTION(void, dma_copy,
               (unsigned to, unsigned from, unsigned row, unsigned rows, unsigned to_stride, unsigned from_stride))
{
    unsigned bits, shift, unit, most;
    if (!rows)
        return;
    epicl_support_fence();
    EPICL_WORD(EPICL_DMA_PENDING) |= to >> 20 ? 3 : 1;
    to_stride *= row;
    from_stride *= row;
    if (to_stride == row && from_stride == row) {
        row *= rows;
        rows = 1;
    }
    /* A lone doubleword goes as two words: see bursts.rs. */
    bits = to | from | row | (row == 8 && to >> 20 ? 4 : 0);
    shift = bits & 1 ? 0 : bits & 2 ? 1 : bits & 4 ? 2 : 3;
    unit = 1 << shift;
    /* Counts have 16 bits, and so do strides, with a sign. Only a lone row can be that long. */
    for (most = 0x8000 << shift; row > most; row -= most, to += most, from += most)
        epicl_support_dma_start(to, from, shift, 0x8000, 1, 0);
    most = (to_stride | from_stride) < 0x8000 ? 0x8000 : 1;
    while (rows) {
        unsigned now = rows < most ? rows : most;
        /* After a row's last unit, this stride replaces the unit's own. */
        unsigned strides = (to_stride - row + unit) << 16 | ((from_stride - row + unit) & 0xffff);
        epicl_support_dma_start(to, from, shift, row >> shift, now, strides);
        rows -= now;
        to += most == 1 ? to_stride : to_stride << 15;
        from += most == 1 ? from_stride : from_stride << 15;
    }
}

/* An idle channel has only sent its last request or write. One more, behind those, proves that they are done. */
EPICL_FUNCTION(void, dma_wait, (void))
{
    unsigned pending = EPICL_WORD(EPICL_DMA_PENDING);
    if (!pending)
        return;
    while (EPICL_DMA_BUSY(0))
        ;
    while (EPICL_DMA_BUSY(1))
        ;
    if (pending & 2)
        epicl_support_drain();
    else
        (void)EPICL_WORD(EPICL_WORD(EPICL_REPORT) + EPICL_REPORT_FENCE);
    EPICL_WORD(EPICL_DMA_PENDING) = 0;
}
