/* Interrupts. OpenCL C has no pointers to functions, so a kernel has no handlers; it can poll E_REG_ILAT. */
#pragma once

#include "e_coreid.h"
#include "e_regs.h"

void epicl_sdk_latch(uint address, uint interrupt) __attribute__((native));
void epicl_sdk_mask_all(int masks) __attribute__((native));

typedef enum {
    E_SYNC, E_SW_EXCEPTION, E_MEM_FAULT, E_TIMER0_INT, E_TIMER1_INT, E_MESSAGE_INT, E_DMA0_INT, E_DMA1_INT,
    E_USER_INT = 9
} e_irq_type_t;

static inline void e_irq_mask(uint irq, int masks)
{
    e_reg_write(E_REG_IMASK, (e_reg_read(E_REG_IMASK) & ~(1u << irq)) | (uint)(masks != 0) << irq);
}

#define e_irq_global_mask(masks) epicl_sdk_mask_all(masks)
#define e_irq_set(row, col, irq) epicl_sdk_latch(epicl_global_address(row, col, E_REG_ILATST), irq)
#define e_irq_clear(row, col, irq) epicl_sdk_latch(epicl_global_address(row, col, E_REG_ILATCL), irq)
#define e_irq_attach(irq, handler) EPICL_ABSENT("a kernel cannot have interrupt handlers; poll E_REG_ILAT instead")
