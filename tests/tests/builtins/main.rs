//! The built-in functions other than math, against references computed on the host.

mod atomics;
mod conversions;
mod facts;
mod groups;
mod images;
mod integers;
mod memory;
mod printf;
mod table;
