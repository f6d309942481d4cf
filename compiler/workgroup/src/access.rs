//! How the addresses of one access lie in memory, across the lanes.

use crate::ranges::{Range, Ranges};
use crate::reroll::Components;
use crate::shapes::{Lanes, Shape};
use epicl_ir::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// One address.
    Uniform,
    /// If the checks hold, each lane follows the last, from the sum of lane 0's terms.
    Contiguous {
        start: Vec<Term>,
        checks: Vec<Check>,
    },
    /// The same, but each lane is `step` elements after the last.
    Spaced {
        start: Vec<Term>,
        checks: Vec<Check>,
        step: i64,
    },
    /// A load of words from a `local` array, by an `index` such as `id ^ gap`. Where a vector's indices lie in one
    /// aligned window, that is one load and a permutation.
    Window {
        array: Vec<Term>,
        index: Value,
    },
    Scattered(Option<Gather>),
}

impl Pattern {
    /// Notes how far a gather's index can reach.
    pub fn with_reach(mut self, function: &Function, ranges: &Ranges, load: &Instruction) -> Self {
        if let Self::Scattered(Some(Gather { index: Some(index), reach, .. })) = &mut self
            && let Op::Load(access) = load.op
            && let bytes @ ..=4 = i64::from(function.ty(load.results[0]).bytes(8))
            && access.space != AddressSpace::Private
            && load.results.len() == 1
            && index.factor > 0
            && (index.factor == bytes || index.factor % 4 == 0)
        {
            let highest = ranges.read(function, index.value, index.signed).and_then(Range::highest_natural);
            *reach = highest.and_then(|highest| u32::try_from(highest.checked_mul(index.factor)? + bytes).ok());
        }
        self
    }
}

/// A load whose addresses are one base and 32-bit offsets: `stride` times the lane's number, or `index`. Bytes and
/// shorts are aligned, and their index counts them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gather {
    pub base: Vec<Term>,
    pub stride: i64,
    pub index: Option<Term>,
    /// Every element lies within so many bytes from the base.
    pub reach: Option<u32>,
}

impl Gather {
    /// The registers of this width that hold all that it can reach, if permuting them beats a gather.
    pub fn table_registers(&self, width: u32) -> Option<u32> {
        const MOST: u32 = 4;
        self.reach.map(|reach| reach.div_ceil(4 * width)).filter(|&registers| width >= 8 && registers <= MOST)
    }
}

/// A part of an address: `value`, extended to the size type, times `factor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub value: Value,
    pub signed: bool,
    pub factor: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// The lanes of this affine `I32` do not wrap.
    NoWrap { value: Value, signed: bool },
    /// The lanes of this integer count up by 1, without changing their top bit.
    Counts(Value),
}

/// How deep an address is taken apart.
pub const ADDRESS_DEPTH: u32 = 10;

struct Sum<'a> {
    function: &'a Function,
    shapes: &'a Table<Value, Shape>,
    pointer_bytes: u32,
    /// Every valid index is far below 2^31, so each may be read as signed and none wraps.
    is_small: bool,
    stride: i64,
    checks: Vec<Check>,
    affine: Vec<Term>,
    irregular: Vec<Term>,
}

/// The distance between the lanes' addresses, unless an index wraps.
pub fn stride(function: &Function, shapes: &Table<Value, Shape>, address: Value, pointer_bytes: u32) -> Option<i64> {
    let sum = Sum::of(function, shapes, address, false, pointer_bytes);
    sum.irregular.is_empty().then_some(sum.stride)
}

pub fn classify(
    function: &Function,
    shapes: &Table<Value, Shape>,
    instruction: &Instruction,
    components: &Components,
    pointer_bytes: u32,
) -> Option<Pattern> {
    let (access, values) = match instruction.op {
        Op::Load(access) => (access, &instruction.results[..]),
        Op::Store(access) => (access, &instruction.args[1..]),
        _ => return None,
    };
    let address = instruction.args[0];
    if shapes[address].lanes == Lanes::Uniform {
        return Some(Pattern::Uniform);
    }
    let bytes = i64::from(function.ty(values[0]).bytes(pointer_bytes))
        * components.get(&values[0]).map_or(values.len() as i64, |&count| count.into());
    let is_small = matches!(access.space, AddressSpace::Local | AddressSpace::Private);
    let Sum { stride, mut checks, affine: mut start, irregular, .. } =
        Sum::of(function, shapes, address, is_small, pointer_bytes);
    let is_single = !access.volatile && bytes == i64::from(function.ty(values[0]).bytes(pointer_bytes));
    let is_plain_load = matches!(instruction.op, Op::Load(_)) && is_single && checks.is_empty();
    let loads_words = is_plain_load && bytes == 4;
    let scattered = |index: Option<Term>| {
        let counts_elements = index.map_or(stride % bytes == 0, |index| index.factor == bytes);
        let suits = bytes >= 4 || (counts_elements && i64::from(access.align) >= bytes);
        Pattern::Scattered((is_plain_load && suits).then(|| Gather { base: start.clone(), stride, index, reach: None }))
    };
    Some(match irregular[..] {
        [] if stride == bytes => Pattern::Contiguous { start, checks },
        [] if is_single
            && function.ty(values[0]) != Type::Ptr
            && stride % bytes == 0
            && matches!(stride / bytes, -1 | 2..=4) =>
        {
            Pattern::Spaced { start, checks, step: stride / bytes }
        }
        [] if stride.unsigned_abs() < 1 << 24 => scattered(None),
        [term @ Term { value: index, factor, .. }] if stride == 0 => {
            let is_word = function.ty(index) == Type::I32;
            let follows_ids = factor == bytes && function.ty(index).is_int() && !shapes[index].from_memory;
            if follows_ids
                && loads_words
                && is_word
                && access.space == AddressSpace::Local
                && may_permute(function, index)
            {
                Pattern::Window { array: start, index }
            } else if follows_ids
                && may_count(function, shapes, index, ADDRESS_DEPTH)
                && !adds_far_stride(function, shapes, index, ADDRESS_DEPTH)
            {
                start.push(term);
                checks.push(Check::Counts(index));
                Pattern::Contiguous { start, checks }
            } else if function.ty(index).bytes(pointer_bytes) <= 4 && (is_small || matches!(factor, 1 | 2 | 4 | 8)) {
                scattered(Some(term))
            } else {
                Pattern::Scattered(None)
            }
        }
        _ => Pattern::Scattered(None),
    })
}

/// The values that go nowhere but into the addresses of accesses.
pub fn only_addresses(function: &Function, cfg: &Cfg) -> Table<Value, bool> {
    let mut sources = function.values.table(Vec::new());
    let mut observed = Vec::new();
    for &block in &cfg.order {
        for Instruction { op, args, results, .. } in function.block_insts(block) {
            use BinaryOp::*;
            match op {
                Op::PtrAdd | Op::Binary(Add | Sub | Mul | Shl, _) => sources[results[0]].extend(args),
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) => observed.extend(&args[1..]),
                _ => observed.extend(args),
            }
        }
        let terminator = &function.blocks[block].terminator;
        observed.extend(terminator.operands());
        for edge in terminator.edges() {
            function.blocks[edge.target]
                .params
                .iter()
                .zip(&edge.args)
                .for_each(|(&param, &arg)| sources[param].push(arg));
        }
    }
    let mut only = function.values.table(true);
    while let Some(value) = observed.pop() {
        only[value] = false;
        observed.append(&mut sources[value]);
    }
    only
}

/// Whether the lanes' index is multiplied by something unknown or large, as a row's number is.
pub fn strides_far(function: &Function, shapes: &Table<Value, Shape>, value: Value, depth: u32) -> bool {
    const FAR: i64 = 64;
    match (shapes[value].stride(), function.producer(value)) {
        (Some(stride), _) => stride.abs() >= FAR,
        (None, Some(Instruction { op: Op::Binary(BinaryOp::Mul, _), args, .. })) => {
            args.iter().all(|&arg| shapes[arg].stride().is_some())
        }
        (None, Some(Instruction { op, args, .. })) if depth > 0 && op.is_pure() => {
            args.iter().any(|&arg| !function.ty(arg).is_float() && strides_far(function, shapes, arg, depth - 1))
        }
        _ => false,
    }
}

/// Whether one of the sum's terms is a row's start, with the lanes as rows.
fn adds_far_stride(function: &Function, shapes: &Table<Value, Shape>, sum: Value, depth: u32) -> bool {
    match function.producer(sum) {
        Some(Instruction { op: Op::Binary(BinaryOp::Add, _), args, .. }) if depth > 0 => {
            args.iter().any(|&arg| adds_far_stride(function, shapes, arg, depth - 1))
        }
        _ => strides_far(function, shapes, sum, 0),
    }
}

fn may_permute(function: &Function, index: Value) -> bool {
    function.producer(index).is_some_and(|producer| matches!(producer.op, Op::Binary(BinaryOp::Xor, _)))
}

/// False where the index plainly has another stride, so that testing it would only cost time.
fn may_count(function: &Function, shapes: &Table<Value, Shape>, index: Value, depth: u32) -> bool {
    match (shapes[index].stride(), function.producer(index)) {
        (Some(stride), _) => stride == 1,
        (None, Some(producer)) if depth > 0 => match producer.op {
            Op::Binary(BinaryOp::Mul | BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, _) => false,
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv, _) | Op::Convert(Conversion::FToS | Conversion::FToU) => false,
            _ => producer.args.iter().any(|&arg| may_count(function, shapes, arg, depth - 1)),
        },
        (None, _) => true,
    }
}

impl<'a> Sum<'a> {
    fn of(
        function: &'a Function,
        shapes: &'a Table<Value, Shape>,
        address: Value,
        is_small: bool,
        pointer_bytes: u32,
    ) -> Self {
        let (checks, affine, irregular) = Default::default();
        let mut sum = Sum { function, shapes, pointer_bytes, is_small, stride: 0, checks, affine, irregular };
        sum.add(Term { value: address, signed: true, factor: 1 }, ADDRESS_DEPTH);
        sum
    }
    fn add(&mut self, term @ Term { value, factor, .. }: Term, depth: u32) {
        let function = self.function;
        if let Some(stride) = self.shapes[value].stride() {
            self.stride = self.stride.wrapping_add(stride.wrapping_mul(factor));
            return self.affine.push(term);
        }
        let is_wide = function.ty(value).bytes(self.pointer_bytes) == self.pointer_bytes;
        let Some(producer) = function.producer(value).filter(|_| is_wide && depth > 0) else {
            return self.irregular.push(term);
        };
        let args = &producer.args;
        let part = |index: usize, factor| Term { value: args[index], signed: true, factor };
        let parts = match (producer.op, args.get(1).and_then(|&arg| function.as_signed(arg))) {
            (Op::PtrAdd | Op::Binary(BinaryOp::Add, _), _) => vec![part(0, factor), part(1, factor)],
            (Op::Binary(BinaryOp::Sub, _), _) => vec![part(0, factor), part(1, factor.wrapping_neg())],
            (Op::Binary(BinaryOp::Mul, _), Some(by)) => vec![part(0, factor.wrapping_mul(by))],
            (Op::Binary(BinaryOp::Shl, _), Some(by @ 0..32)) => vec![part(0, factor << by)],
            (Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)), _) if function.ty(args[0]).is_int() => {
                let signed = kind == Conversion::SExt || (self.is_small && function.ty(args[0]) == Type::I32);
                if let Lanes::Affine { stride, exact } = self.shapes[args[0]].lanes
                    && !(self.is_small || (signed && exact && stride > 0))
                {
                    self.checks.push(Check::NoWrap { value: args[0], signed });
                }
                vec![Term { signed, ..part(0, factor) }]
            }
            _ => return self.irregular.push(term),
        };
        parts.into_iter().for_each(|part| self.add(part, depth - 1));
    }
}
