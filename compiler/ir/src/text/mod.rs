//! The text form, which program binaries store: add to it, and never change what it already means.
//!
//! ```text
//! module 8
//! file "scale.cl"
//! global g0 "table" internal constant 16 4 #0100000002 +8:g1:-4
//! function f0 "scale" export auto (ptr f32) () @3:1
//! slot s0 16 4
//! b0 v0:ptr v1:f32
//!  v2:f32 = load.global.4 v0 @4:9
//!  v3:bool = flt v2 f32:3f800000
//!  branch v3 b1(v2) b1(v1)
//! b1 v4:f32 unroll=1
//!  store.global.4.volatile v0 v4 @5:2:1
//!  return
//! kernel f0 [[{"Load":0},{"Load":8}],{"name":"scale",...}]
//! ```
//!
//! A line holds one item, or is a comment after `//`.
//! Constants are hexadecimal bits, which a vector type such as `i32x16` has in each lane; other numbers are decimal. A global has its size, alignment,
//! first bytes and relocations. A location is `@line:column:file`, and lasts until the next. Strings, a slot's source
//! variable and a kernel's description are JSON. The numbers of values and blocks are only names.

mod parse;
mod print;

use crate::{AddressSpace, Inlining, Linkage};

const SPACES: [(AddressSpace, &str); 5] = [
    (AddressSpace::Private, "private"),
    (AddressSpace::Global, "global"),
    (AddressSpace::Constant, "constant"),
    (AddressSpace::Local, "local"),
    (AddressSpace::Generic, "generic"),
];

const LINKAGES: [(Linkage, &str); 6] = [
    (Linkage::Export, "export"),
    (Linkage::Internal, "internal"),
    (Linkage::Weak, "weak"),
    (Linkage::Import, "import"),
    (Linkage::Builtin, "builtin"),
    (Linkage::Native, "native"),
];

const INLININGS: [(Inlining, &str); 3] =
    [(Inlining::Auto, "auto"), (Inlining::Always, "always"), (Inlining::Never, "never")];

fn name_of<T: PartialEq>(names: &[(T, &'static str)], item: T) -> &'static str {
    names.iter().find(|(known, _)| *known == item).map_or("?", |(_, name)| name)
}

fn named<T: Copy>(names: &[(T, &str)], name: &str) -> Option<T> {
    names.iter().find(|(_, known)| *known == name).map(|&(item, _)| item)
}
