//! The host's part in checked launches: what a kernel may touch, and telling the user what it did wrong.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, Once};

use epicl_abi::check::{self, Fault, Range};
use epicl_journal::Record;
use opencl_sys::{CL_MEM_WRITE_ONLY, CL_OUT_OF_RESOURCES};

use crate::kernel::Bound;
use crate::memory::Access;
use crate::process::{self, PerProcess, lock};
use crate::{Memory, Queue, Result, error};

struct Reached {
    index: usize,
    object: Arc<Memory>,
    /// Counted from the object's start.
    mapped: Vec<Range>,
}

/// What a launch may touch, as of its enqueueing.
pub(crate) struct Permissions {
    /// One for each argument, then all the shared memory, since a pointer to that may be stored anywhere.
    ranges: Vec<Range>,
    objects: Vec<Reached>,
}

fn range(bytes: std::ops::Range<usize>, flags: u32) -> Range {
    Range::new(bytes.start as u64, bytes.len() as u64, flags)
}

impl Permissions {
    #[cold]
    pub fn new(queue: &Queue, arguments: &[Bound]) -> Box<Self> {
        let shared = &queue.context.shared;
        let of_argument = |bound: &Bound| match *bound {
            Bound::LocalBytes(bytes) => range(0..bytes, check::LOCAL),
            Bound::Pointer(address @ 1..) => {
                shared.find(address).map_or(Range::EVERYTHING, |found| range(found.bytes, check::VISIBLE))
            }
            _ => Range::default(),
        };
        let mut ranges: Vec<_> = arguments.iter().map(of_argument).collect();
        if queue.device().shares_host_memory() {
            ranges.extend(shared.all().into_iter().map(|bytes| range(bytes, check::VISIBLE)));
        }
        Box::new(Self { ranges, objects: Vec::new() })
    }

    /// Adds an object, which an argument may lead into.
    #[cold]
    pub fn add(&mut self, argument: Option<usize>, object: &Arc<Memory>, access: Access) {
        let limit = match access {
            Access::Read => check::READ_ONLY,
            _ if object.flags.has(CL_MEM_WRITE_ONLY) => check::WRITE_ONLY,
            _ => 0,
        };
        let index = argument.unwrap_or_else(|| {
            self.ranges.push(Range::default());
            self.ranges.len() - 1
        });
        self.ranges[index] = range(object.address()..object.address() + object.size, check::VISIBLE | limit);
        let mapping =
            |(bytes, access)| range(bytes, check::MAPPING | if access == Access::Read { check::READ_ONLY } else { 0 });
        let mapped = object.mapped().into_iter().map(mapping).collect();
        self.objects.push(Reached { index, object: object.clone(), mapped });
    }

    /// For a launch that begins now. `addresses` are the objects' in a separate memory, in the order of their adding.
    #[cold]
    pub fn ranges(&self, addresses: Option<&[u64]>, variables: u64, variable_bytes: usize) -> Vec<Range> {
        static FIRST: Once = Once::new();
        FIRST.call_once(|| journal(&Record::Checked));
        let mut ranges = self.ranges.clone();
        for (number, Reached { index, object, mapped }) in self.objects.iter().enumerate() {
            let range = &mut ranges[*index];
            match addresses {
                None => range.defined = object.defined_bits().map_or(0, |bits| bits as u64),
                Some(addresses) => range.start = addresses[number],
            }
            // Which bytes another device writes is not known.
            if addresses.is_some() && range.flags & check::READ_ONLY == 0 {
                object.define(0..object.size);
            }
            let start = range.start;
            ranges.extend(mapped.iter().map(|&mapping| Range { start: start + mapping.start, ..mapping }));
        }
        ranges.extend((variable_bytes > 0).then(|| Range::new(variables, variable_bytes as u64, check::VISIBLE)));
        ranges
    }
}

fn journal(record: &Record) {
    if let Err(error) = epicl_journal::write(record) {
        process::log(format_args!("cannot report to `epicl run`: {error}"));
    }
}

/// Prints the faults that are new to this process, and gives the launch's error.
#[cold]
pub(crate) fn report(faults: &[Fault]) -> Result<()> {
    static REPORTED: PerProcess<Mutex<BTreeSet<check::Identity>>> = PerProcess::new();
    let fails = |fault: &&Fault| !(epicl_config::settings().check_continue && fault.leaves_results());
    for fault in faults.iter().filter(|fault| lock(REPORTED.get_or_init(Mutex::default)).insert(fault.identity())) {
        process::log(format_args!("{}{fault}", if fails(&fault) { "a command failed: " } else { "" }));
        journal(&Record::Fault(fault.clone()));
    }
    faults.iter().find(fails).map_or(Ok(()), |fault| Err(error!(CL_OUT_OF_RESOURCES, "{fault}")))
}
