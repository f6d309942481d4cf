//! Names a program's kernels and places for profiles and checks.

use crate::Program;
use epicl_abi::source::{Estimate, Place, UNNAMED};

impl Program {
    /// Tells a profile of the code that a kernel has got.
    pub(crate) fn announce(&self, kernel: usize, estimate: &Estimate) {
        if epicl_config::settings().profile {
            let mut estimate = estimate.clone();
            estimate.lines.iter_mut().for_each(|line| self.locate(&mut line.place));
            // The table can do without it.
            let _ = epicl_journal::write(&epicl_journal::Record::Code(self.subject(kernel), estimate));
        }
    }

    /// Gives a place in the unnamed source its file, or failing that its text.
    pub fn locate(&self, place: &mut Place) {
        if place.file != UNNAMED {
            return;
        }
        let find = || self.contents.facts.signature.as_ref()?.find();
        if let Some(path) = self.source_file.get_or_init(find) {
            place.file = path.to_string_lossy().into_owned();
        } else if let Some((source, index)) = self.source.get().zip((place.line as usize).checked_sub(1)) {
            let line = source.split(|&byte| byte == b'\n').nth(index);
            place.text = line.map(|line| String::from_utf8_lossy(line).trim().chars().take(200).collect());
        }
    }

    /// A kernel, as a profile names it.
    pub fn subject(&self, kernel: usize) -> epicl_journal::Subject {
        let (name, program) = (self.kernels()[kernel].name.clone(), self.contents.code.digest()[..8].into());
        epicl_journal::Subject { name, program, target: self.target().name().into() }
    }
}
