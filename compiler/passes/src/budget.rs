//! How much code the optimiser may make, in instructions. gcc's time grows faster than its input.

pub struct Budget {
    /// Up to this size of the kernel every call is inlined.
    pub inlined: usize,
    /// This and the next three bound one loop after unrolling.
    pub unrolled_small: usize,
    pub unrolled_for_array: usize,
    pub unrolled_on_request: usize,
    pub unrolled_for_array_on_request: usize,
    /// What unrolling may add to one function.
    pub unrolling: usize,
}

impl Budget {
    pub const SMALL_LOOP_TRIPS: usize = 16;
    /// What the copies of one large built-in may add, and then what inlining such calls in loops may add in all.
    pub const REPEATED_BUILTIN: usize = 3000;
    pub const BUILTINS_IN_LOOPS: usize = 6000;
    /// A kernel is refused if the calls that must be inlined make it larger.
    pub const LIMIT: usize = 2_000_000;

    const WORKSTATION: Self = Self {
        inlined: 30_000,
        unrolled_small: 384,
        unrolled_for_array: 8192,
        unrolled_on_request: 1024,
        unrolled_for_array_on_request: 16_384,
        unrolling: 40_000,
    };

    /// The 32-bit targets compile on a slow board, and Epiphany has little room for code.
    const BOARD: Self = Self {
        inlined: 4000,
        unrolled_small: 96,
        unrolled_for_array: 1536,
        unrolled_on_request: 1024,
        unrolled_for_array_on_request: 3072,
        unrolling: 6000,
    };

    pub fn of(pointer_bytes: u32) -> &'static Self {
        if pointer_bytes == 8 { &Self::WORKSTATION } else { &Self::BOARD }
    }
}
