//! Encodes a core's records. `support/stage.c` reads them, and the protocol has their fields.

use super::transfer::Transfer;
use epicl_lower_epiphany::protocol as p;
use epicl_lower_epiphany::staging::Traffic;

pub const DESCRIPTOR_BYTES: u32 = 24;
const STAMP: [u8; 8] = [1; 8];
/// What does not fit in a record goes into one before it, whose chain is then waited for.
const MOST_DESCRIPTORS: usize = 12;
const MOST_PUSHES: usize = 4;
/// In a descriptor's first word, whose upper half is the next descriptor's address.
const CHAIN: u32 = 1 << 2;

/// Work-groups for the kernel's entry, in rows of the range.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: u32,
    pub count: u32,
    pub rows: u32,
}

/// What a core does at the start of a step, in this order.
#[derive(Clone, Default)]
pub struct Record {
    /// Each piece with a bit for each core that gets it.
    pub pushes: Vec<(Transfer, u64)>,
    /// It starts these and goes on.
    pub descriptors: Vec<[u32; 6]>,
    pub meets: bool,
    /// From the strip's number on.
    pub parameters: Vec<u32>,
    pub run: Option<Run>,
}

fn bytes(pushes: usize, parameters: usize, descriptors: usize) -> u32 {
    let fields = p::RECORD_BYTES + pushes as u32 * p::PUSH_BYTES + (4 * parameters as u32).next_multiple_of(8);
    // One more descriptor fetches the next record.
    fields + (descriptors as u32 + 1) * DESCRIPTOR_BYTES + STAMP.len() as u32
}

pub fn least_bytes(traffic: &Traffic) -> u32 {
    bytes(0, (traffic.parameters - p::STRIP_PARAMETER) as usize, 0)
}

/// A core has two places of this size for its records.
pub fn capacity(traffic: &Traffic) -> u32 {
    bytes(MOST_PUSHES, (traffic.parameters - p::STRIP_PARAMETER) as usize, MOST_DESCRIPTORS)
}

impl Record {
    fn bytes(&self) -> u32 {
        bytes(self.pushes.len(), self.parameters.len(), self.descriptors.len())
    }

    fn split(mut self) -> Vec<Self> {
        let mut records = Vec::new();
        while self.pushes.len() > MOST_PUSHES {
            records.push(Self { pushes: self.pushes.drain(..MOST_PUSHES).collect(), ..Self::default() });
        }
        while self.descriptors.len() > MOST_DESCRIPTORS {
            records.push(Self { descriptors: self.descriptors.drain(..MOST_DESCRIPTORS).collect(), ..Self::default() });
        }
        records.push(self);
        records
    }

    /// It will lie at `address` in SRAM and take `size` bytes. `next` fetches the record after it.
    fn encode(&self, address: u32, size: u32, next: Option<Transfer>) -> Vec<u8> {
        let mut bytes = vec![0; p::RECORD_BYTES as usize];
        let put = |bytes: &mut [u8], offset: u32, field: &[u8]| {
            bytes[offset as usize..][..field.len()].copy_from_slice(field)
        };
        for &(piece, cores) in &self.pushes {
            let (mut push, run) = ([0; p::PUSH_BYTES as usize], piece.run());
            let unit = super::transfer::alignment(run.start | run.end);
            let halves = [
                (p::PUSH_ADDRESS, run.start),
                (p::PUSH_SHIFT, unit.ilog2().into()),
                (p::PUSH_COUNT, (run.end - run.start) / unit),
            ];
            halves.into_iter().for_each(|(offset, half)| put(&mut push, offset, &(half as u16).to_le_bytes()));
            put(&mut push, p::PUSH_CORES, &cores.to_le_bytes());
            bytes.extend(push);
        }
        bytes.extend(self.parameters.iter().flat_map(|word| word.to_le_bytes()));
        bytes.resize(bytes.len().next_multiple_of(8), 0);

        let descriptors =
            [&self.descriptors[..], &next.map(|next| next.descriptors(true)).unwrap_or_default()].concat();
        let chain = if descriptors.is_empty() { 0 } else { address + bytes.len() as u32 };
        for (number, mut words) in (1..).zip(descriptors.iter().copied()) {
            if number < descriptors.len() as u32 {
                words[0] |= (chain + number * DESCRIPTOR_BYTES) << 16 | CHAIN;
            }
            bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
        }
        bytes.resize(size as usize - STAMP.len(), 0);
        bytes.extend(STAMP);

        let actions = [(self.meets, p::MEETS), (self.run.is_some(), p::RUNS), (next.is_none(), p::ENDS)];
        let halves = [
            (p::RECORD_ACTIONS, actions.into_iter().map(|(is_on, bit)| u32::from(is_on) * bit).sum()),
            (p::RECORD_PUSHES, self.pushes.len() as u32),
            (p::RECORD_PARAMETERS, self.parameters.len() as u32),
            (p::RECORD_CHAIN, chain),
            (p::RECORD_NEXT, next.map_or(0, |next| next.sram as u32)),
            (p::RECORD_NEXT_STAMP, next.map_or(0, |next| next.run().end as u32 - STAMP.len() as u32)),
        ];
        halves.into_iter().for_each(|(offset, half)| put(&mut bytes, offset, &(half as u16).to_le_bytes()));
        if let Some(Run { first, count, rows }) = self.run {
            let words = [(p::RECORD_FIRST_GROUP, first), (p::RECORD_GROUPS, count), (p::RECORD_ROWS, rows)];
            words.into_iter().for_each(|(offset, word)| put(&mut bytes, offset, &word.to_le_bytes()));
        }
        bytes
    }
}

/// The bytes of all cores' records, for the address `dram`, and the size of each one's first. `places` are in SRAM.
pub fn encode(cores: Vec<Vec<Record>>, dram: u32, places: [u32; 2]) -> (Vec<u8>, u32) {
    let cores: Vec<Vec<_>> = cores.into_iter().map(|all| all.into_iter().flat_map(Record::split).collect()).collect();
    let first_bytes = cores.iter().map(|records| records[0].bytes()).max().unwrap_or(0);
    let (mut firsts, mut rest) = (Vec::new(), Vec::new());
    let mut next_address = dram + first_bytes * cores.len() as u32;
    for records in &cores {
        for (index, record) in records.iter().enumerate() {
            let next = records.get(index + 1).map(|next| {
                let (dram, sram, bytes) = (next_address.into(), places[(index + 1) % 2].into(), next.bytes());
                next_address += bytes;
                Transfer { dram, sram, bytes: bytes.into(), rows: 1, dram_pitch: 0, sram_pitch: 0 }
            });
            let (part, size) = if index == 0 { (&mut firsts, first_bytes) } else { (&mut rest, record.bytes()) };
            part.extend(record.encode(places[index % 2], size, next));
        }
    }
    ([firsts, rest].concat(), first_bytes)
}
