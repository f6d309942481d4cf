/* The calls of the eSDK's e-lib that make sense in an OpenCL kernel: DMA, core ids, timers and registers.
   A pointer parameter takes any address space, so most calls are macros that pass it on as a plain address. */
#ifndef EPICL_E_LIB_H
#define EPICL_E_LIB_H

uint epicl_sdk_core_id(void) __attribute__((native));
uint epicl_sdk_read_register(uint address) __attribute__((native));
void epicl_sdk_write_register(uint address, uint value) __attribute__((native));
uint epicl_sdk_configuration(void) __attribute__((native));
void epicl_sdk_copy(private void *to, private void *from, uint bytes) __attribute__((native));
int epicl_sdk_dma_busy(uint channel) __attribute__((native));
void epicl_sdk_dma_start(private void *descriptor, uint channel) __attribute__((native));
#define EPICL_ADDRESS(pointer) ((private void *)(size_t)(pointer))

typedef enum { E_FALSE, E_TRUE } e_bool_t;
typedef enum { E_OK = 0, E_ERR = -1, E_WARN = -2 } e_return_stat_t;

/* Registers. */

typedef enum {
    E_REG_CONFIG = 0xf0400,
    E_REG_STATUS = 0xf0404,
    E_REG_CTIMER0 = 0xf0438,
    E_REG_CTIMER1 = 0xf043c,
    E_REG_DMA0CONFIG = 0xf0500,
    E_REG_DMA0STATUS = 0xf051c,
    E_REG_DMA1CONFIG = 0xf0520,
    E_REG_DMA1STATUS = 0xf053c,
    E_REG_COREID = 0xf0704
} e_core_reg_id_t;

#define e_reg_read(id) epicl_sdk_read_register(id)
#define e_reg_write(id, value) epicl_sdk_write_register(id, value)

/* Cores. The whole chip is one e-lib workgroup. */

#define E_SELF (~0)
typedef uint e_coreid_t;
typedef enum { E_GROUP_WRAP = 0, E_ROW_WRAP = 1, E_COL_WRAP = 2, E_PREV_CORE = 0, E_NEXT_CORE = 1 } e_coreid_wrap_t;
typedef enum { E_EPI_GROUP = 3, E_EXT_MEM = 5 } e_objtype_t;
typedef enum { E_E16G301, E_E64G401 } e_chiptype_t;
typedef struct {
    uint objtype, chiptype, group_id, group_row, group_col, group_rows, group_cols, core_row, core_col, alignment_padding;
} e_group_config_t;
typedef struct {
    uint objtype, base;
} e_emem_config_t;

#define e_group_config (*(const private e_group_config_t *)epicl_sdk_configuration())
#define e_emem_config (*(const private e_emem_config_t *)(epicl_sdk_configuration() + sizeof(e_group_config_t)))
#define e_get_coreid() epicl_sdk_core_id()

static inline e_coreid_t e_coreid_from_coords(uint row, uint col)
{
    return e_group_config.group_id + (row << 6) + col;
}

static inline void e_coords_from_coreid(e_coreid_t id, private uint *row, private uint *col)
{
    *row = (id >> 6) - e_group_config.group_row;
    *col = (id & 63) - e_group_config.group_col;
}

static inline void e_neighbor_id(int direction, int wrap, private uint *row, private uint *col)
{
    uint step = direction == E_NEXT_CORE ? 1 : ~0u;
    uint next_col = e_group_config.core_col + (wrap == E_COL_WRAP ? 0 : step);
    bool changes_row = wrap == E_COL_WRAP || (wrap == E_GROUP_WRAP && next_col >= e_group_config.group_cols);
    *row = (e_group_config.core_row + (changes_row ? step : 0)) & (e_group_config.group_rows - 1);
    *col = next_col & (e_group_config.group_cols - 1);
}

static inline uint epicl_global_address(uint row, uint col, uint address)
{
    if (address >> 20)
        return address;
    return (row == ~0u || col == ~0u ? e_get_coreid() : e_coreid_from_coords(row, col)) << 20 | address;
}

static inline e_bool_t epicl_is_on_core(uint address)
{
    return address >> 20 == 0 || address >> 20 == e_get_coreid() ? E_TRUE : E_FALSE;
}

#define e_get_global_address(row, col, pointer) EPICL_ADDRESS(epicl_global_address(row, col, (size_t)(pointer)))
#define e_is_on_core(pointer) epicl_is_on_core((size_t)(pointer))

/* DMA. */

typedef enum {
    E_DMA_ENABLE = 1,
    E_DMA_MASTER = 2,
    E_DMA_CHAIN = 4,
    E_DMA_STARTUP = 8,
    E_DMA_IRQEN = 0x10,
    E_DMA_BYTE = 0,
    E_DMA_HWORD = 0x20,
    E_DMA_WORD = 0x40,
    E_DMA_DWORD = 0x60,
    E_DMA_MSGMODE = 0x400
} e_dma_config_t;
typedef enum { E_DMA_0, E_DMA_1 } e_dma_id_t;
typedef struct __attribute__((aligned(8))) {
    uint config, inner_stride, count, outer_stride;
    private void *src_addr;
    private void *dst_addr;
} e_dma_desc_t;

#define e_dma_busy(channel) epicl_sdk_dma_busy(channel)

static inline void e_dma_wait(uint channel)
{
    while (e_dma_busy(channel))
        ;
}

static inline int epicl_sdk_checked_start(private void *descriptor, uint channel)
{
    if (channel > E_DMA_1)
        return E_ERR;
    epicl_sdk_dma_start(descriptor, channel);
    return E_OK;
}

static inline int epicl_sdk_checked_copy(private void *to, private void *from, uint bytes)
{
    epicl_sdk_copy(to, from, bytes);
    return E_OK;
}

static inline void epicl_describe_dma(uint channel, uint config, uint next, uint from_step, uint to_step, uint columns,
                                      uint rows, uint from_row_step, uint to_row_step, private void *from,
                                      private void *to, private e_dma_desc_t *descriptor)
{
    e_dma_wait(channel);
    descriptor->config = next << 16 | config;
    descriptor->inner_stride = to_step << 16 | (from_step & 0xffff);
    descriptor->count = rows << 16 | columns;
    descriptor->outer_stride = to_row_step << 16 | (from_row_step & 0xffff);
    descriptor->src_addr = from;
    descriptor->dst_addr = to;
}

#define e_dma_copy(to, from, bytes) epicl_sdk_checked_copy(EPICL_ADDRESS(to), EPICL_ADDRESS(from), bytes)
#define e_dma_start(descriptor, channel) epicl_sdk_checked_start(EPICL_ADDRESS(descriptor), channel)
#define e_dma_set_desc(channel, config, next, from_step, to_step, columns, rows, from_row, to_row, from, to, descriptor) \
    epicl_describe_dma(channel, config, (size_t)(next), from_step, to_step, columns, rows, from_row, to_row, \
                       EPICL_ADDRESS(from), EPICL_ADDRESS(to), (private e_dma_desc_t *)EPICL_ADDRESS(descriptor))

/* `remote` is &e_group_config, for a core's memory, or &e_emem_config, for an offset in the shared DRAM. */
static inline private void *epicl_transfer(const private void *remote, uint row, uint col, uint far, private void *near,
                                           uint bytes, bool reads)
{
    bool is_core = *(const private uint *)remote == E_EPI_GROUP;
    private void *address = EPICL_ADDRESS(is_core ? epicl_global_address(row, col, far) : e_emem_config.base + far);
    epicl_sdk_copy(reads ? near : address, reads ? address : near, bytes);
    return address;
}

#define e_read(remote, to, row, col, from, bytes) \
    epicl_transfer(remote, row, col, (size_t)(from), EPICL_ADDRESS(to), bytes, true)
#define e_write(remote, from, row, col, to, bytes) \
    epicl_transfer(remote, row, col, (size_t)(to), EPICL_ADDRESS(from), bytes, false)

/* Timers, which count down. */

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
    return e_ctimer_get(timer);
}

static inline uint e_ctimer_start(uint timer, uint event)
{
    uint shift = timer ? 8 : 4;
    e_reg_write(E_REG_CONFIG, (e_reg_read(E_REG_CONFIG) & ~(15u << shift)) | event << shift);
    return e_ctimer_get(timer);
}

static inline uint e_ctimer_stop(uint timer)
{
    return e_ctimer_start(timer, E_CTIMER_OFF);
}

static inline void e_wait(uint timer, uint cycles)
{
    e_ctimer_set(timer, cycles);
    for (e_ctimer_start(timer, E_CTIMER_CLK); e_ctimer_get(timer);)
        ;
}

#endif
