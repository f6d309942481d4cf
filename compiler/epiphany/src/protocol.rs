//! What the host and the code on the cores agree on. The support code gets these numbers under the same names.

/// Declares constants, and lists them for the assembler and for C.
macro_rules! shared {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*
        pub(crate) const CONSTANTS: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

/// The section of a kernel's object that holds the vectors and the dispatcher. It goes to address 0.
pub const RESIDENT_SECTION: &str = ".epicl.resident";
/// The section that holds a [`crate::Summary`].
pub const SUMMARY_SECTION: &str = ".epicl.summary";
/// Takes the place of the entry, in an object that has it.
pub const MAIN_SYMBOL: &str = "epicl_main";
/// Program binaries hold objects of this version, which has no summary. What it uses of the numbers below must stay.
pub const OLDEST_VERSION: u32 = 1;

shared! {
    /// Changes with any number here that the host uses. Program binaries hold a dispatcher, so the host checks it.
    VERSION = 2;
    /// Where the resident section holds [`VERSION`].
    VERSION_ADDRESS = 0x58;
    /// e-lib's `e_group_config`, then its `e_emem_config`.
    GROUP_CONFIG = 0x28;
    /// IMASK between launches: all but exceptions, memory faults and the host's call.
    MASKED_INTERRUPTS = 0x1F9;

    /// The top of each core's SRAM, from here on, is the support code's.
    TOP = 0x7D80;
    /// Where the timer's handler keeps three words, and the heartbeat that it last saw.
    TICK_SAVED = TOP;
    LAST_HEARTBEAT = TOP + 12;
    /// Where `epicl_settle` keeps STATUS.
    SETTLE_SAVED = TOP + 16;
    /// Where the script's next record and its stamp arrive.
    NEXT_RECORD = TOP + 20;
    NEXT_STAMP = TOP + 24;
    /// The address of the cache's lines, and their number less one.
    CACHE_LINES = TOP + 28;
    CACHE_MASK = TOP + 32;
    /// Of a spread group: the global address of its first core's SRAM, or 0, and this slice's progress.
    HOME = TOP + 36;
    BARRIERS_PASSED = TOP + 40;
    /// A byte for each core, by which it learns that its stores to this one have landed.
    LANDINGS = TOP + 64;
    /// The host fills in the rest after a reset.
    STATE = 0x7E00;
    /// A byte for each word of global memory, modulo its size: the epoch of the last store there.
    RECENT_STORES = STATE;
    RECENT_STORES_BYTES = 256;
    /// A copy of the launch's descriptor.
    DESCRIPTOR = 0x7F00;
    /// A byte for each core: its round of the barrier between cores.
    ARRIVALS = 0x7F40;
    /// One of 24 bytes for each channel.
    DMA_DESCRIPTORS = 0x7F80;
    /// On the first core: the first work-group that no core has taken, and its lock.
    NEXT_GROUP = 0x7FB0;
    NEXT_GROUP_LOCK = 0x7FB4;
    CORE_INDEX = 0x7FB8;
    /// The global address of the first core's SRAM.
    FIRST_CORE = 0x7FBC;
    /// The address of the descriptor in DRAM. The kernel's launch block follows it.
    SHARED_DESCRIPTOR = 0x7FC0;
    /// The address of this core's report in DRAM.
    REPORT = 0x7FC4;
    LOADED_IMAGE = 0x7FC8;
    /// Counts the core's fences.
    EPOCH = 0x7FCC;
    /// Not 0 if a store that matters may still be on its way.
    STORES_PENDING = 0x7FD0;
    /// Bit 0: a DMA was started. Bit 1: one was towards DRAM.
    DMA_PENDING = 0x7FD4;
    /// Those of the first two cores guard the global atomics.
    ATOMIC_LOCKS = 0x7FE0;
    ATOMIC_LOCKS_PER_CORE = 8;

    /// The descriptor's words follow, as byte offsets.
    DESCRIPTOR_BYTES = 64;
    SEQUENCE = 0;
    /// A core copies the image into its SRAM unless it has the one of this number already.
    IMAGE = 4;
    IMAGE_FROM = 8;
    IMAGE_TO = 12;
    IMAGE_BYTES = 16;
    BLOCK_TO = 20;
    BLOCK_BYTES = 24;
    ENTRY = 28;
    LOCAL = 32;
    /// This and the stack's top are the first core's. Each later core adds the stride.
    SCRATCH = 36;
    SCRATCH_STRIDE = 40;
    STACK = 44;
    STACK_STRIDE = 48;
    GROUPS = 52;
    /// How many work-groups a core takes at a time. Its first lot is given by its index.
    CHUNK = 56;
    FLAGS = 60;
    /// There are more lots than cores, so that [`NEXT_GROUP`] is in use.
    SHARES_WORK = 1;
    /// Every [`WATCH_CYCLES`] the core looks at the host's heartbeat, and parks if that has not changed.
    IS_WATCHED = 2;
    WATCH_CYCLES = 1 << 29;
    HEARTBEAT_BEFORE_DESCRIPTOR = 8;

    /// The indices of a staged kernel's first parameters follow. This is the script's address, or 0 if there is none.
    SCRIPT_PARAMETER = 0;
    /// The script starts with a record of this size for each core.
    FIRST_BYTES_PARAMETER = 1;
    /// Where the first record goes.
    RECORDS_PARAMETER = 2;
    CACHE_PARAMETER = 3;
    /// A power of two, or 0 once the cache has been emptied.
    CACHE_LINES_PARAMETER = 4;
    /// How far the strip loop's variable goes in one strip.
    STRIP_SPAN_PARAMETER = 5;
    /// The number of the strip that the boxes hold. Records set the parameters from this one on.
    STRIP_PARAMETER = 6;
    FIRST_FREE_PARAMETER = 7;

    /// A record of a script is these fields, its pushes, its parameters, its DMA descriptors, and a stamp of 8 bytes
    /// that is not 0. The first six fields are halfwords.
    RECORD_BYTES = 24;
    RECORD_ACTIONS = 0;
    RECORD_PUSHES = 2;
    RECORD_PARAMETERS = 4;
    /// These three are addresses in SRAM, or 0.
    RECORD_CHAIN = 6;
    RECORD_NEXT = 8;
    RECORD_NEXT_STAMP = 10;
    RECORD_FIRST_GROUP = 12;
    RECORD_GROUPS = 16;
    RECORD_ROWS = 20;
    /// The actions: wait for all cores, run the work-groups, and end the script.
    MEETS = 1;
    RUNS = 2;
    ENDS = 4;
    /// A push is three halfwords, and a bit for each core that gets the piece.
    PUSH_BYTES = 16;
    PUSH_ADDRESS = 0;
    PUSH_SHIFT = 2;
    PUSH_COUNT = 4;
    PUSH_CORES = 8;

    /// A report's words follow, as byte offsets.
    REPORT_BYTES = 16;
    /// The sequence number of the last launch that the core finished.
    REPORT_DONE = 0;
    /// STATUS after an exception, one of [`MISUSES`], [`PARKED`] or 0.
    REPORT_STATUS = 4;
    REPORT_PC = 8;
    REPORT_FENCE = 12;

    /// The core has halted, and goes on if the host lets it.
    PARKED = 0x8000_0100;
    MISUSED_BARRIER = 0x8000_0000;
    MISUSED_DESCRIPTOR = 0x8000_0001;
    MISUSED_INTERRUPT = 0x8000_0002;
}

/// Calls of e-lib that would hang the chip or go silently wrong.
pub const MISUSES: [(u32, &str); 3] = [
    (MISUSED_BARRIER, "e_barrier needs a core for each work-group. Launch fewer, or use less private memory."),
    (
        MISUSED_DESCRIPTOR,
        "a DMA descriptor is not in the core's SRAM. Declare it `local`, or keep private memory small enough to fit.",
    ),
    (MISUSED_INTERRUPT, "e_irq_set and e_irq_clear take E_TIMER0_INT to E_DMA1_INT. The others are epicl's own."),
];
