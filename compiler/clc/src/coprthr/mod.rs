//! What COPRTHR gave every kernel without an `#include`. The dialect's rules stand beside the strict ones, under
//! `Options::coprthr`.

pub const PRELUDE: &str = include_str!("prelude.h");

/// Including one of these does nothing, since the prelude has what a kernel can use of it.
pub fn is_header(name: &str) -> bool {
    let mut headers = "stdcl stdint inttypes stddef stdbool stdlib stdio string math limits float sys/types".split(' ');
    name.strip_suffix(".h").is_some_and(|stem| headers.any(|header| header == stem))
}

/// Whether the prelude, or the eSDK that it includes, seems to be where this name is from.
pub fn declares(name: &str) -> bool {
    let is_fixed_width = name.trim_start_matches('u').starts_with("int") && name.ends_with("_t");
    is_fixed_width || name.starts_with("e_") || name.starts_with("__builtin_vector_")
}
