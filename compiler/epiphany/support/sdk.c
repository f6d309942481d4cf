/* What e_lib.h builds on. A core reaches its own registers by address only through the mesh, where a read could pass
   a write, so the ones that the header uses go by MOVFS and MOVTS. */
#define EPICL_NAMED_REGISTERS(each) \
    each(0xf0400, config) each(0xf0404, status) each(0xf0438, ctimer0) each(0xf043c, ctimer1) \
    each(0xf0500, dma0config) each(0xf0520, dma1config) each(0xf051c, dma0status) each(0xf053c, dma1status)

EPICL_FUNCTION(unsigned, sdk_core_id, (void))
{
    unsigned id;
    __asm__("movfs %0,coreid" : "=r"(id));
    return id;
}

EPICL_FUNCTION(unsigned, sdk_read_register, (unsigned address))
{
    unsigned value;
#define EPICL_READ(place, name) \
    case place: \
        __asm__ volatile("movfs %0," #name : "=r"(value) : : "memory"); \
        return value;
    switch (address) {
        EPICL_NAMED_REGISTERS(EPICL_READ)
    }
    return EPICL_WORD(epicl_support_sdk_core_id() << 20 | address);
}

EPICL_FUNCTION(void, sdk_write_register, (unsigned address, unsigned value))
{
#define EPICL_WRITE(place, name) \
    case place: \
        __asm__ volatile("movts " #name ",%0" : : "r"(value) : "memory"); \
        return;
    switch (address) {
        EPICL_NAMED_REGISTERS(EPICL_WRITE)
    }
    EPICL_WORD(epicl_support_sdk_core_id() << 20 | address) = value;
}

EPICL_FUNCTION(unsigned, sdk_configuration, (void))
{
    return EPICL_GROUP_CONFIG;
}

EPICL_FUNCTION(void, sdk_copy, (unsigned to, unsigned from, unsigned bytes))
{
    epicl_support_dma_copy(to, from, 1, bytes, 1, 1);
    epicl_support_dma_wait();
    /* That wait speaks for DRAM alone, and the source may be another core. */
    if (bytes)
        (void)*(volatile char *)from;
}

EPICL_FUNCTION(int, sdk_dma_busy, (unsigned channel))
{
    unsigned first = EPICL_DMA_BUSY(0), second = EPICL_DMA_BUSY(1);
    if (channel ? second : first)
        return 1;
    if (EPICL_WORD(EPICL_DMA_PENDING))
        epicl_support_drain();
    if (!(first | second))
        EPICL_WORD(EPICL_DMA_PENDING) = 0;
    return 0;
}

EPICL_FUNCTION(void, sdk_dma_start, (unsigned descriptor, unsigned channel))
{
    while (epicl_support_sdk_dma_busy(channel))
        ;
    epicl_support_fence();
    EPICL_WORD(EPICL_DMA_PENDING) = 3;
    epicl_support_sdk_write_register(channel ? 0xf0520 : 0xf0500, descriptor << 16 | 8);
}
