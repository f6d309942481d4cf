/* What the headers in e-lib/ build on. A core reaches its own registers by address only through the mesh, where a read could pass
   a write, so the ones that they use go by MOVFS and MOVTS. */
#define EPICL_NAMED_REGISTERS(each) \
    each(0xf0400, config) each(0xf0404, status) each(0xf0424, imask) each(0xf0428, ilat) \
    each(0xf0438, ctimer0) each(0xf043c, ctimer1) \
    each(0xf0500, dma0config) each(0xf0520, dma1config) each(0xf051c, dma0status) each(0xf053c, dma1status)

static __attribute__((noinline, noreturn)) void epicl_support_refuse(unsigned misuse)
{
    EPICL_WORD(EPICL_WORD(EPICL_REPORT) + EPICL_REPORT_STATUS) = misuse;
    for (;;)
        __asm__ volatile("trap 5");
}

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

/* The DMA engine knows a descriptor by the low half of its address. */
EPICL_FUNCTION(unsigned, sdk_descriptor_bits, (unsigned descriptor))
{
    if (descriptor >> 20 && descriptor >> 20 != epicl_support_sdk_core_id())
        epicl_support_refuse(EPICL_MISUSED_DESCRIPTOR);
    return descriptor << 16;
}

EPICL_FUNCTION(void, sdk_dma_start, (unsigned descriptor, unsigned channel))
{
    while (epicl_support_sdk_dma_busy(channel))
        ;
    epicl_support_fence();
    EPICL_WORD(EPICL_DMA_PENDING) = 3;
    epicl_support_sdk_write_register(channel ? 0xf0520 : 0xf0500, epicl_support_sdk_descriptor_bits(descriptor) | 8);
}

/* `address` is some core's ILATST or ILATCL. */
EPICL_FUNCTION(void, sdk_latch, (unsigned address, unsigned interrupt))
{
    if (interrupt < 3 || interrupt > 7)
        epicl_support_refuse(EPICL_MISUSED_INTERRUPT);
    EPICL_WORD(address) = 1 << interrupt;
}

EPICL_FUNCTION(void, sdk_mask_all, (int masks))
{
    if (masks)
        __asm__ volatile("gid" : : : "memory");
    else
        __asm__ volatile("gie" : : : "memory");
}

/* Gives 0 if it took the lock, else the owner. */
EPICL_FUNCTION(unsigned, sdk_test_and_set, (unsigned address, unsigned owner))
{
    __asm__ volatile("testset %0,[%1,%2]" : "+r"(owner) : "r"(address), "r"(0) : "memory");
    return owner;
}

/* The data that the lock guards may be in DRAM, which is another node. */
EPICL_FUNCTION(void, sdk_release, (unsigned address))
{
    epicl_support_fence();
    EPICL_WORD(address) = 0;
}

/* In a group that is spread, the barriers around this call already join all the cores. */
EPICL_FUNCTION(void, sdk_barrier, (unsigned columns))
{
#ifndef EPICL_IS_SPREAD
    if (EPICL_WORD(EPICL_DESCRIPTOR + EPICL_FLAGS) & EPICL_SHARES_WORK)
        epicl_support_refuse(EPICL_MISUSED_BARRIER);
    epicl_support_fence();
    epicl_support_meet(0);
#endif
}
