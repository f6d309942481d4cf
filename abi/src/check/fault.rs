//! From a report's numbers to the sentence for the user.

use super::layout::*;
use crate::source::Place;
use crate::{KernelInfo, NdRange};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub kernel: String,
    pub place: Place,
    /// Its global id.
    pub item: [u64; 3],
    pub what: String,
    /// The place that `what` ends by referring to.
    pub other: Option<Place>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: kernel '{}', {}: {}", self.place, self.kernel, work_item(self.item), self.what)?;
        self.other.iter().try_for_each(|other| write!(f, " at {other}"))
    }
}

fn work_item([x, y, z]: [u64; 3]) -> String {
    format!("work-item ({x}, {y}, {z})")
}

fn text(words: &[u64]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Both numbers count with dimension 0 fastest.
fn global_id(range: &NdRange, mut group: u64, mut item: u64) -> [u64; 3] {
    let groups = range.groups();
    [0, 1, 2].map(|d| {
        let first = group % groups[d] * u64::from(range.local_size[d]);
        let size = (range.global_size[d] - first).min(range.local_size[d].into());
        let id = range.offset[d] + first + item % size;
        (group, item) = (group / groups[d], item / size);
        id
    })
}

fn has(how: u64, flag: u32) -> bool {
    how & u64::from(flag) != 0
}

fn is_copy(how: u64) -> bool {
    has(how, GROUP) && !has(how, ATOMIC)
}

fn verb(how: u64) -> &'static str {
    if has(how, WRITE) { "write" } else { "read" }
}

/// As [`verb`], with all that matters to a race.
fn racing(how: u64) -> String {
    match (has(how, ATOMIC), has(how, GROUP)) {
        (false, false) => format!("a {}", verb(how)),
        (false, true) => format!("an asynchronous {}", verb(how)),
        (true, false) => format!("an atomic {}", verb(how)),
        (true, true) => format!("an atomic {} of work-group scope", verb(how)),
    }
}

/// What makes two faults the same: the place, the kind, the kernel, and a race's other place.
pub type Identity = (Place, FaultKind, String, Place);

impl Fault {
    /// Either side of a race may come first.
    pub fn identity(&self) -> Identity {
        let other = self.other.as_ref().filter(|_| self.kind == FaultKind::Race).unwrap_or(&self.place);
        (other.max(&self.place).clone(), self.kind, self.kernel.clone(), other.min(&self.place).clone())
    }

    /// Whether the launch has given what it would have without the checks.
    pub fn leaves_results(&self) -> bool {
        use FaultKind::*;
        !matches!(self.kind, OutOfBounds | Misaligned | ReadOnly | DivergentBarrier | UndefinedAddress)
    }

    pub(super) fn of(report: &Report, kernel: &KernelInfo, range: &NdRange) -> Option<Self> {
        let kind = *FaultKind::ALL.get(report.kind as usize)?;
        let [item, other_item] = [0, 1].map(|side| global_id(range, report.group[side], report.item[side]));
        let has_other = kind == FaultKind::Race || report.line[1] != 0;
        Some(Self {
            kind,
            kernel: kernel.name.clone(),
            place: Place { file: text(&report.file), line: report.line[0], text: None },
            item,
            what: what(kind, report, kernel, other_item),
            other: has_other.then(|| Place { file: text(&report.other_file), line: report.line[1], text: None }),
        })
    }
}

fn what(kind: FaultKind, report: &Report, kernel: &KernelInfo, other_item: [u64; 3]) -> String {
    use FaultKind::*;
    let (&Report { how: [how, other_how], length, .. }, offset, size) = (report, report.offset[0], report.size[0]);
    let object = match report.number as u32 {
        UNKNOWN => None,
        VARIABLE => Some(text(&report.name)),
        index => Some(match kernel.args.get(index as usize).and_then(|arg| arg.source.as_ref()) {
            Some(source) => format!("argument {index} ('{}')", source.name),
            None => format!("argument {index}"),
        }),
    };
    let spot = match &object {
        Some(object) => format!("offset {} of {object}", offset as i64),
        None => format!("address {offset:#x}"),
    };
    let manner = if is_copy(how) { "asynchronous " } else { "" };
    let access = format!("{manner}{} of {length} byte{} at {spot}", verb(how), if length == 1 { "" } else { "s" });
    let origin = match report.line[1] {
        0 => String::new(),
        _ => format!("; the work-item last read uninitialised memory from {spot}"),
    };
    match kind {
        OutOfBounds if object.is_none() => format!("out-of-bounds {access}, which is in none of the kernel's buffers"),
        OutOfBounds => format!("out-of-bounds {access}, which has {size} bytes"),
        Misaligned => {
            format!("misaligned {access}: its type needs a multiple of {}", 1 << (how >> ALIGNMENT_SHIFT & 7))
        }
        ReadOnly => format!("{access}, which is read-only"),
        WriteOnly => format!("{access}, which is write-only"),
        Mapped => format!("{access}, which the host has mapped"),
        Subscript => format!("out-of-bounds index {} into an inner array of {size} elements", offset as i64),
        Pixel => {
            let ([x, y, z], [width, height, depth]) = (report.offset.map(|at| at as i32), report.size);
            format!("the coordinates ({x}, {y}, {z}) are outside an image of {width} x {height} x {depth} pixels")
        }
        DivergentBarrier => "divergent barrier: not all work-items of the group reach it together".into(),
        DivergentCopy => "divergent asynchronous copy: not all work-items of the group ask for the same one".into(),
        DivergentWait => "divergent wait: not all work-items of the group wait for the same events".into(),
        InvalidEvent => "wait for an event that no asynchronous copy has given".into(),
        UnawaitedCopy => "the group ends without waiting for this asynchronous copy".into(),
        Race => {
            let is_same_group = report.group[0] == report.group[1];
            let whose = match (is_copy(other_how), is_same_group) {
                (true, true) => "that has not been awaited".into(),
                (true, false) => "by another group".into(),
                (false, true) => format!("by {}", work_item(other_item)),
                (false, false) => format!("by {} of another group", work_item(other_item)),
            };
            format!("data race: {} at {spot}, and {} {whose}", racing(how), racing(other_how))
        }
        UndefinedBranch => format!("a condition depends on an uninitialised value{origin}"),
        UndefinedAddress => format!("an address depends on an uninitialised value{origin}"),
        UndefinedStore => format!("an uninitialised value is written to global memory{origin}"),
        UndefinedAtomic => format!("an atomic function reads uninitialised memory at {spot}"),
    }
}
