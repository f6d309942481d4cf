//! The reference: GNU MPFR, whose special cases are those of IEEE 754. gcc depends on it, so it is installed.

use std::ffi::{CString, c_int, c_long, c_void};
use std::mem::transmute_copy;
use std::ptr::null_mut;
use std::sync::LazyLock;

const NEAREST: c_int = 0;

#[repr(C)]
pub struct Real {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_void,
}

/// # Safety
/// `F` must be the pointer type of `mpfr_<name>`.
unsafe fn function<F>(name: &str) -> F {
    // SAFETY: the name ends in NUL.
    static LIBRARY: LazyLock<usize> =
        LazyLock::new(|| unsafe { libc::dlopen(c"libmpfr.so.6".as_ptr(), libc::RTLD_NOW) as usize });
    assert_ne!(*LIBRARY, 0, "libmpfr.so.6 is not installed");
    let symbol = CString::new(format!("mpfr_{name}")).unwrap();
    // SAFETY: the handle is never closed, and the caller vouches for the type.
    unsafe {
        let address = libc::dlsym(*LIBRARY as *mut c_void, symbol.as_ptr());
        assert!(!address.is_null(), "mpfr_{name} is missing: these tests need MPFR 4.2");
        transmute_copy(&address)
    }
}

/// Calls an MPFR function whose name is fixed. Each argument is given with its C type.
macro_rules! call {
    ($name:literal($($argument:expr => $ty:ty),*) -> $result:ty) => {{
        // SAFETY: each use has the types of mpfr.h, where numbers are passed by reference.
        static FUNCTION: LazyLock<extern "C" fn($($ty),*) -> $result> = LazyLock::new(|| unsafe { function($name) });
        FUNCTION($($argument),*)
    }};
}

impl Real {
    fn with_precision(bits: c_long) -> Self {
        let mut real = Self { precision: 0, sign: 0, exponent: 0, limbs: null_mut() };
        call!("init2"(&mut real => &mut Real, bits => c_long) -> ());
        real
    }

    pub fn new(value: f64) -> Self {
        let mut real = Self::with_precision(53);
        call!("set_d"(&mut real => &mut Real, value => f64, NEAREST => c_int) -> c_int);
        real
    }

    /// `mpfr_<name>` of one to three numbers. The name must be that of such a function.
    pub fn of(name: &str, arguments: &[f64], bits: c_long) -> Self {
        type Unary = extern "C" fn(&mut Real, &Real, c_int) -> c_int;
        type Binary = extern "C" fn(&mut Real, &Real, &Real, c_int) -> c_int;
        type Ternary = extern "C" fn(&mut Real, &Real, &Real, &Real, c_int) -> c_int;
        let mut result = Self::with_precision(bits);
        let arguments: Vec<_> = arguments.iter().copied().map(Self::new).collect();
        // SAFETY: MPFR's functions of numbers all have these forms.
        unsafe {
            match &arguments[..] {
                [x] => function::<Unary>(name)(&mut result, x, NEAREST),
                [x, y] => function::<Binary>(name)(&mut result, x, y, NEAREST),
                [x, y, z] => function::<Ternary>(name)(&mut result, x, y, z, NEAREST),
                _ => panic!("{name} has too many arguments"),
            }
        };
        result
    }

    /// `mpfr_<name>_si` of a number and an integer.
    pub fn of_integer(name: &str, x: f64, n: i32, bits: c_long) -> Self {
        type Function = extern "C" fn(&mut Real, &Real, c_long, c_int) -> c_int;
        let mut result = Self::with_precision(bits);
        // SAFETY: MPFR's functions that end in `_si` have this form.
        let function = unsafe { function::<Function>(&format!("{name}_si")) };
        function(&mut result, &Self::new(x), c_long::from(n), NEAREST);
        result
    }

    pub fn lgamma(x: f64, bits: c_long) -> Self {
        let (mut result, x) = (Self::with_precision(bits), Self::new(x));
        call!("lgamma"(&mut result => &mut Real, &mut 0 => &mut c_int, &x => &Real, NEAREST => c_int) -> c_int);
        result
    }

    /// The low bits of the integer nearest to `x / y`, with its sign.
    pub fn quotient(x: f64, y: f64) -> c_long {
        let (mut rest, mut low, x, y) = (Self::with_precision(53), 0, Self::new(x), Self::new(y));
        call!("remquo"(&mut rest => &mut Real, &mut low => &mut c_long, &x => &Real, &y => &Real, NEAREST => c_int)
            -> c_int);
        low
    }

    pub fn to_f64(&self) -> f64 {
        call!("get_d"(self => &Real, NEAREST => c_int) -> f64)
    }

    /// The exponent of the leading bit. Zeros, infinities and NaNs have none.
    pub fn exponent(&self) -> Option<c_long> {
        (call!("regular_p"(self => &Real) -> c_int) != 0).then(|| self.exponent - 1)
    }

    /// Times `2^exponent`.
    pub fn scaled(&self, exponent: c_long) -> Self {
        let mut result = Self::with_precision(self.precision);
        call!("mul_2si"(&mut result => &mut Real, self => &Real, exponent => c_long, NEAREST => c_int) -> c_int);
        result
    }

    pub fn nearest_integer(&self) -> Self {
        let mut result = Self::with_precision(self.precision);
        call!("rint"(&mut result => &mut Real, self => &Real, NEAREST => c_int) -> c_int);
        result
    }

    pub fn minus(&self, other: &Self) -> Self {
        let mut result = Self::with_precision(53);
        call!("sub"(&mut result => &mut Real, self => &Real, other => &Real, NEAREST => c_int) -> c_int);
        result
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        call!("clear"(self => &mut Real) -> ());
    }
}
