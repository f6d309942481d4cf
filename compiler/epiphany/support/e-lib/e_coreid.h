/* Core ids and global addresses. The whole chip is one e-lib workgroup. */
#pragma once

#include "e_common.h"
#include "e_types.h"

uint epicl_sdk_core_id(void) __attribute__((native));
uint epicl_sdk_configuration(void) __attribute__((native));

#define E_SELF (~0)
typedef uint e_coreid_t;
typedef enum { E_GROUP_WRAP = 0, E_ROW_WRAP = 1, E_COL_WRAP = 2, E_PREV_CORE = 0, E_NEXT_CORE = 1 } e_coreid_wrap_t;
typedef enum {
    E_NULL, E_EPI_PLATFORM, E_EPI_CHIP, E_EPI_GROUP, E_EPI_CORE, E_EXT_MEM, E_MAPPING, E_SHARED_MEM
} e_objtype_t;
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
    return e_group_config.group_id + ((row & 63) << 6 | (col & 63));
}

static inline e_coreid_t epicl_neighbor(int direction, int wrap)
{
    uint step = direction == E_NEXT_CORE ? 1 : ~0u;
    uint next_col = e_group_config.core_col + (wrap == E_COL_WRAP ? 0 : step);
    bool changes_row = wrap == E_COL_WRAP || (wrap == E_GROUP_WRAP && next_col >= e_group_config.group_cols);
    uint next_row = e_group_config.core_row + (changes_row ? step : 0);
    return e_coreid_from_coords(next_row & (e_group_config.group_rows - 1), next_col & (e_group_config.group_cols - 1));
}

#define e_coords_from_coreid(id, row, col) \
    ({ \
        uint epicl_place = (id) - e_group_config.group_id; \
        *(row) = epicl_place >> 6 & 63; \
        (void)(*(col) = epicl_place & 63); \
    })
#define e_neighbor_id(direction, wrap, row, col) e_coords_from_coreid(epicl_neighbor(direction, wrap), row, col)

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
