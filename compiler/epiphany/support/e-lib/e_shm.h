/* Named regions of DRAM, which e-hal makes on the host. */
#pragma once

#include "e_mem.h"
#include "stddef.h"
#include "stdint.h"

#define MAX_SHM_REGIONS 64
#define e_shm_attach(segment, name) EPICL_ABSENT("e_shm_attach needs e-hal on the host; pass the kernel a buffer instead")
#define e_shm_release(name) EPICL_ABSENT("e_shm_release needs e-hal on the host; pass the kernel a buffer instead")
