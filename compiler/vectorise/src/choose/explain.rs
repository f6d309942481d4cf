//! Tells the user how a region runs, and which lines of the source hold it back.

use crate::candidate::Candidate;
use epicl_ir::*;
use epicl_target::Machine;
use std::fmt::Write;

pub fn region(
    text: &mut String,
    title: &str,
    first: &Candidate,
    scalar: Option<(&str, Location)>,
    module: &Module,
    machine: &Machine,
) {
    let place = |file: u16, line: u32| match module.files.get(usize::from(file)) {
        Some(file) if line > 0 => format!("{file}:{line}: "),
        _ => String::new(),
    };
    let geometry = first.form.geometry;
    let width = geometry.lanes().min(machine.width());
    let _ = write!(text, "{title}: width {width}");
    if geometry.lanes() > 1 {
        let _ = write!(text, ", {} interleaved", geometry.lanes() / width);
    }
    if geometry.rows > 1 {
        let _ = write!(text, " in {} rows", geometry.rows);
    }
    text.push('\n');
    if let Some((why, location)) = scalar {
        let _ = writeln!(text, "  {}stays scalar: {why}", place(location.file, location.line));
    }
    for &(file, line, what) in &first.notes {
        let _ = writeln!(text, "  {}{what}", place(file, line));
    }
}
