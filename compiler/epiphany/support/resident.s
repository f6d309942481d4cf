; What stays on a core between launches: the vectors, the dispatcher and the fence.
; Names in capitals are those of protocol.rs. A displacement counts in units of its access.

.macro get register, address
    ldr \register, [r8, (\address - STATE) / 4]
.endm
.macro put register, address
    str \register, [r8, (\address - STATE) / 4]
.endm
; Compilers disagree on whether a C name starts with an underscore.
.macro function name
    .global \name, _\name
    .balign 4
\name:
_\name:
.endm
.set CLOCK_GATING, 0x400000
.set INTEGER_MODE, 0x80000
.set TIMER1_CLOCK, 0x100
.set TIMER1_INTERRUPT, 0x10
.set DMA_STARTUP, 8
.set DMA_COPY_DOUBLEWORDS, 0x63

    .balign 8
    b .Lstart
    .org 4
    b .Lexception
    .org 8
    b .Lexception
    ; The host's call only ends IDLE, and a kernel that unmasks another interrupt has no handler for it.
    .org 12
    rti
    .org 16
    b .Ltick
    .irp vector, 5, 6, 7, 8, 9
    .org \vector * 4
    rti
    .endr
    .org VERSION_ADDRESS
    .word VERSION

.Lstart:
    mov r8, STATE
    mov r0, %low(.Lreport)
    movts iret, r0
    rti

.Lexception:
    mov r8, STATE
    get r0, REPORT
    movfs r1, iret
    str r1, [r0, REPORT_PC / 4]
    movfs r1, status
    str r1, [r0, REPORT_STATUS / 4]
    trap 5

; The older driver leaves the chip running when a process is killed, so a core stops when the host's heartbeat does.
; No compiler makes hardware loops, which leaves LS free to hold a register.
.Ltick:
    movts ls, r0
    mov r0, TOP
    str r1, [r0, (TICK_SAVED - TOP) / 4]
    str r2, [r0, (TICK_SAVED - TOP) / 4 + 1]
    movfs r1, status
    str r1, [r0, (TICK_SAVED - TOP) / 4 + 2]
    ldr r1, [r0, (DESCRIPTOR + FLAGS - TOP) / 4]
    mov r2, IS_WATCHED
    and r1, r1, r2
    beq 2f
    ldr r1, [r0, (SHARED_DESCRIPTOR - TOP) / 4]
    sub r1, r1, HEARTBEAT_BEFORE_DESCRIPTOR
    ldr r1, [r1]
    ldr r2, [r0, (LAST_HEARTBEAT - TOP) / 4]
    str r1, [r0, (LAST_HEARTBEAT - TOP) / 4]
    sub r1, r1, r2
    bne 1f
    ldr r1, [r0, (REPORT - TOP) / 4]
    mov r2, %low(PARKED)
    movt r2, %high(PARKED)
    str r2, [r1, REPORT_STATUS / 4]
    trap 7
1:  mov r1, 0
    movt r1, %high(WATCH_CYCLES)
    movts ctimer1, r1
2:  ldr r1, [r0, (TICK_SAVED - TOP) / 4 + 2]
    movts status, r1
    ldr r1, [r0, (TICK_SAVED - TOP) / 4]
    ldr r2, [r0, (TICK_SAVED - TOP) / 4 + 1]
    movfs r0, ls
    rti

; Copies r2 bytes, a multiple of 8, from DRAM at r1 to SRAM at r0.
.Lfetch:
    mov r3, DMA_COPY_DOUBLEWORDS
    put r3, DMA_DESCRIPTORS
    mov r3, 8
    movt r3, 8
    put r3, DMA_DESCRIPTORS + 4
    put r3, DMA_DESCRIPTORS + 12
    lsr r2, r2, 3
    movt r2, 1
    put r2, DMA_DESCRIPTORS + 8
    put r1, DMA_DESCRIPTORS + 16
    put r0, DMA_DESCRIPTORS + 20
    mov r3, DMA_STARTUP
    movt r3, DMA_DESCRIPTORS
    movts dma0config, r3
    ; No document says how soon the status shows the start. e-lib has a return and a call in between.
    mov r3, 4
1:  sub r3, r3, 1
    bne 1b
1:  movfs r3, dma0status
    lsl r3, r3, 28
    bne 1b
    ; An idle channel has only sent its requests. The reply to one more comes after all of theirs.
    ldr r3, [r1]
    rts

.Lfinish:
    mov sp, 0
1:  movfs r0, dma0status
    movfs r1, dma1status
    orr r0, r0, r1
    lsl r0, r0, 28
    bne 1b
; The report follows the kernel's stores on their way to DRAM, so the host sees it last.
.Lreport:
    gid
    ; Undoes what the watch, e_ctimer_*, e_irq_* and e_barrier have left.
    mov r0, 0
    movt r0, %high(CLOCK_GATING)
    movts config, r0
    mov r0, MASKED_INTERRUPTS
    movts imask, r0
    movts ilatcl, r0
    mov r0, 0
    mov r1, 0
    mov r2, ARRIVALS
    .irp doubleword, 0, 1, 2, 3, 4, 5, 6, 7
    strd r0, [r2, \doubleword]
    .endr
    get r0, REPORT
    get r1, DESCRIPTOR + SEQUENCE
    str r1, [r0, REPORT_DONE / 4]
    ; Aligned like this, the pair admits no interrupt in between.
    .balignw 8, 0x01a2
    gie
    idle

    mov r0, DESCRIPTOR
    get r1, SHARED_DESCRIPTOR
    mov r2, DESCRIPTOR_BYTES
    bl .Lfetch
    get r0, DESCRIPTOR + BLOCK_TO
    add r1, r1, DESCRIPTOR_BYTES
    get r2, DESCRIPTOR + BLOCK_BYTES
    bl .Lfetch
    get r0, DESCRIPTOR + IMAGE
    get r1, LOADED_IMAGE
    put r0, LOADED_IMAGE
    sub r0, r0, r1
    beq 1f
    get r0, DESCRIPTOR + IMAGE_TO
    get r1, DESCRIPTOR + IMAGE_FROM
    get r2, DESCRIPTOR + IMAGE_BYTES
    bl .Lfetch

    ; r4 = the lot's first group, r5 = scratch, r6 = the lot's size, r7 = all groups, r9 = the stack's top.
1:  mov r0, 0
    movt r0, %high(CLOCK_GATING | INTEGER_MODE)
    movts config, r0
    get r1, CORE_INDEX
    get r6, DESCRIPTOR + CHUNK
    get r7, DESCRIPTOR + GROUPS
    get r5, DESCRIPTOR + SCRATCH
    get r2, DESCRIPTOR + SCRATCH_STRIDE
    get r9, DESCRIPTOR + STACK
    get r3, DESCRIPTOR + STACK_STRIDE
    imul r4, r1, r6
    imadd r5, r1, r2
    imadd r9, r1, r3
    mov sp, r9
    get r1, DESCRIPTOR + FLAGS
    mov r2, IS_WATCHED
    and r1, r1, r2
    beq 1f
    movt r0, %high(WATCH_CYCLES)
    movts ctimer1, r0
    mov r0, MASKED_INTERRUPTS - TIMER1_INTERRUPT
    movts imask, r0
    mov r0, TIMER1_CLOCK
1:  movt r0, %high(CLOCK_GATING)
    movts config, r0

.Lrun:
    sub r0, r7, r4
    sub r1, r0, r6
    movgtu r0, r6
    ; A callee owns the 8 bytes at sp, and finds its fifth argument above them.
    str r0, [sp, 2]
    lsr r0, sp, 20
    beq 1f
    bl epicl_drain
1:  get r0, DESCRIPTOR + BLOCK_TO
    get r1, DESCRIPTOR + LOCAL
    mov r2, r5
    mov r3, r4
    get r12, DESCRIPTOR + ENTRY
    jalr r12
    get r0, DESCRIPTOR + FLAGS
    mov r1, SHARES_WORK
    and r0, r0, r1
    beq .Lfinish

    get r0, FIRST_CORE
    mov r1, NEXT_GROUP
    add r0, r0, r1
    mov r2, NEXT_GROUP_LOCK - NEXT_GROUP
1:  mov r1, 1
    testset r1, [r0, r2]
    sub r1, r1, 0
    bne 1b
    ldr r4, [r0]
    add r3, r4, r6
    sub r12, r4, r7
    ; The last visit leaves the counter alone: a store could land after the host has set it for the next launch.
    bgteu 1f
    str r3, [r0]
1:  str r1, [r0, r2]
    bltu .Lrun
    b .Lfinish

; Sets up a walk over the entries of RECENT_STORES for r1 bytes at r0: r0 = the first word, r1 = how many more,
; r2 = the epoch's low byte, r3 = STATE, r12 = the mask. An address in SRAM ends the function.
.macro recent_stores
    lsr r3, r0, 20
    beq .Lreturn
    add r1, r1, r0
    sub r1, r1, 1
    lsr r0, r0, 2
    lsr r1, r1, 2
    mov r12, RECENT_STORES_BYTES - 1
    sub r1, r1, r0
    sub r2, r1, r12
    movgtu r1, r12
    mov r3, STATE
    ldr r2, [r3, (EPOCH - STATE) / 4]
    and r2, r2, r12
.endm

; (address, bytes): the core has stored there.
function epicl_stored
    recent_stores
    str r3, [r3, (STORES_PENDING - STATE) / 4]
1:  and r0, r0, r12
    strb r2, [r3, r0]
    add r0, r0, 1
    sub r1, r1, 1
    bgte 1b
.Lreturn:
    rts

; (address, bytes): the core is about to load from there, and the load would pass a store of its own.
function epicl_loading
    recent_stores
1:  and r0, r0, r12
    ldrb r16, [r3, r0]
    sub r16, r16, r2
    beq epicl_drain
    add r0, r0, 1
    sub r1, r1, 1
    bgte 1b
    rts

; Waits for the stores that epicl_stored has been told of.
function epicl_fence
    mov r3, STATE
    ldr r0, [r3, (STORES_PENDING - STATE) / 4]
    sub r0, r0, 0
    beq .Lreturn
    b epicl_drain

; Waits until all the core's stores have reached DRAM: they keep their order, so a new value that reads back proves it.
function epicl_drain
    mov r3, STATE
    ldr r0, [r3, (EPOCH - STATE) / 4]
    ldr r1, [r3, (REPORT - STATE) / 4]
    add r0, r0, 1
    str r0, [r3, (EPOCH - STATE) / 4]
    str r0, [r1, REPORT_FENCE / 4]
1:  ldr r2, [r1, REPORT_FENCE / 4]
    sub r2, r2, r0
    bne 1b
    str r2, [r3, (STORES_PENDING - STATE) / 4]
    rts

; Where private memory is in DRAM, the loader puts a call of this after every store: r29 = the store's base, r30 = its
; index if it has one, r31 = the caller's lr. It drains if the store left the core, and changes nothing but r28 to r31.
function epicl_settle
    mov r30, 0
function epicl_settle_sum
    movfs r28, status
    add r29, r29, r30
    lsr r29, r29, 20
    beq 2f
    mov r29, TOP
    str r28, [r29, (SETTLE_SAVED - TOP) / 4]
    ldr r28, [r29, (EPOCH - TOP) / 4]
    add r28, r28, 1
    str r28, [r29, (EPOCH - TOP) / 4]
    ldr r29, [r29, (REPORT - TOP) / 4]
    str r28, [r29, REPORT_FENCE / 4]
1:  ldr r30, [r29, REPORT_FENCE / 4]
    sub r30, r30, r28
    bne 1b
    mov r29, TOP
    ldr r28, [r29, (SETTLE_SAVED - TOP) / 4]
2:  movts status, r28
    mov r28, lr
    mov lr, r31
    jr r28
