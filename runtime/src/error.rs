//! A failure is the specification's code and a sentence that says why.

use opencl_sys::{CL_OUT_OF_RESOURCES, cl_int};

#[derive(Clone, Debug)]
pub struct Error {
    pub code: cl_int,
    pub why: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub fn new(code: cl_int, why: std::fmt::Arguments) -> Self {
        Self { code, why: why.to_string() }
    }

    /// Runs `work`, and turns a panic in it into an error, so that none reaches the application.
    #[inline]
    pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(crate::error!(CL_OUT_OF_RESOURCES, "internal error in epicl: {}", text.unwrap_or("a panic")))
        })
    }
}

#[macro_export]
macro_rules! error {
    ($code:expr, $($why:tt)+) => { $crate::Error::new($code, format_args!($($why)+)) };
}

#[macro_export]
macro_rules! fail {
    ($code:expr, $($why:tt)+) => { return Err($crate::error!($code, $($why)+)) };
}

#[macro_export]
macro_rules! ensure {
    ($holds:expr, $code:expr, $($why:tt)+) => { if !$holds { $crate::fail!($code, $($why)+) } };
}
