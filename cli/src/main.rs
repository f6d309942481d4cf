//! The `epicl` command.

fn main() {}
