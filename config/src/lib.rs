//! Every setting, declared once.
#![forbid(unsafe_code)]
