/* Copies to and from other cores and the shared DRAM. */
#pragma once

#include "e_coreid.h"
#include "e_dma.h"

typedef enum { E_RD = 1, E_WR, E_RDWR } e_memtype_t;
typedef struct {
    uint objtype, phy_base, ephy_base, size, type;
} e_memseg_t;

/* `remote` is &e_group_config, for a core's memory, or else &e_emem_config or a segment, for an offset in that. */
static inline private void *epicl_transfer(const private void *remote, uint row, uint col, uint far, private void *near,
                                           uint bytes, bool reads)
{
    const private e_memseg_t *segment = remote;
    uint base = segment->objtype == E_SHARED_MEM ? segment->ephy_base : e_emem_config.base;
    bool is_core = segment->objtype == E_EPI_GROUP;
    private void *address = EPICL_ADDRESS(is_core ? epicl_global_address(row, col, far) : base + far);
    epicl_sdk_copy(reads ? near : address, reads ? address : near, bytes);
    return address;
}

#define e_read(remote, to, row, col, from, bytes) \
    epicl_transfer(remote, row, col, (size_t)(from), EPICL_ADDRESS(to), bytes, true)
#define e_write(remote, from, row, col, to, bytes) \
    epicl_transfer(remote, row, col, (size_t)(to), EPICL_ADDRESS(from), bytes, false)
