//! Which of a kernel's buffers each pointer may lead into, and so which each instruction may read and write.

use crate::natives;
use crate::protocol::{BLOCK_TO, DESCRIPTOR};
use epicl_abi::{ArgKind, KernelInfo};
use epicl_ir::{
    AddressSpace, AtomicOp, Cfg, Def, FuncId, Function, Instruction, Module, Op, Query, Table, Type, Value,
};
use serde::{Deserialize, Serialize};
use std::ops::BitOr;

/// A set of a kernel's arguments, by index. Those from the 63rd on share a bit with the program's variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arguments(pub u64);

impl Arguments {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub(crate) const OTHERS: usize = 63;

    pub fn only(index: usize) -> Self {
        Self(1 << index.min(Self::OTHERS))
    }

    pub(crate) fn single(self) -> Option<usize> {
        self.0.is_power_of_two().then_some(self.0.trailing_zeros() as usize).filter(|&index| index != Self::OTHERS)
    }

    pub fn contains(self, index: usize) -> bool {
        self.meets(Self::only(index))
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Arguments {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The buffers that something may read and write.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Touched {
    pub read: Arguments,
    pub written: Arguments,
}

impl BitOr for Touched {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self { read: self.read | other.read, written: self.written | other.written }
    }
}

pub fn may_be_buffer(space: AddressSpace) -> bool {
    !matches!(space, AddressSpace::Local | AddressSpace::Private)
}

/// The offset in the argument block that a pointer leads to.
pub fn argument_offset(function: &Function, pointer: Value) -> Option<u32> {
    let (base, offset) = split_constant(function, pointer);
    (function.producer(base)?.op == Op::Query(Query::Arguments, 0)).then_some(u32::try_from(offset).ok()?)
}

/// A pointer as another and a constant.
pub fn split_constant(function: &Function, mut base: Value) -> (Value, i64) {
    let mut total = 0;
    while let Some(Instruction { op: Op::PtrAdd, args, .. }) = function.producer(base)
        && let Some(offset) = function.as_signed(args[1])
    {
        (base, total) = (args[0], total + offset);
    }
    (base, total)
}

/// The parameters that staged code takes its bases from.
pub trait Bases {
    /// The argument whose buffer the parameter at this address leads into.
    fn argument_at(&self, function: &Function, address: Value) -> Option<usize>;
}

/// Of the kernel's own function.
pub struct Origins {
    of_values: Table<Value, Arguments>,
    /// What a call of each function may touch: anything or nothing, in each direction.
    of_calls: Table<FuncId, Touched>,
}

impl Origins {
    /// `staged` is given if the code has been made to take its bases from parameters.
    pub fn of(module: &Module, staged: Option<&dyn Bases>) -> Self {
        let mut origins =
            Self { of_values: of_values(module, staged), of_calls: module.functions.table(Touched::default()) };
        for id in epicl_ir::Reach::of(module, [module.kernels[0].function]).functions {
            let function = &module.functions[id];
            let all = function.insts.values().map(|inst| origins.touched_by(inst, |_| Arguments::ALL));
            origins.of_calls[id] = match function.is_declaration() {
                true if natives::is_neutral(function) || function.name == "epicl_spread_meet" => Touched::default(),
                true => Touched { read: Arguments::ALL, written: Arguments::ALL },
                false => all.fold(Touched::default(), Touched::bitor),
            };
        }
        origins
    }

    pub fn of_pointer(&self, pointer: Value) -> Arguments {
        self.of_values[pointer]
    }

    pub fn of_kernel(&self, module: &Module) -> Touched {
        let function = &module.functions[module.kernels[0].function];
        let instructions = Cfg::of(function).order.into_iter().flat_map(|block| function.block_insts(block));
        instructions.fold(Touched::default(), |all, instruction| all | self.touched(instruction))
    }

    pub fn touched(&self, instruction: &Instruction) -> Touched {
        self.touched_by(instruction, |pointer| self.of_values[pointer])
    }

    fn touched_by(&self, Instruction { op, args, .. }: &Instruction, origin: impl Fn(Value) -> Arguments) -> Touched {
        let at = |index: usize, space| if may_be_buffer(space) { origin(args[index]) } else { Arguments::NONE };
        let (read, written) = match *op {
            Op::Load(from) => (at(0, from.space), Arguments::NONE),
            Op::Atomic(AtomicOp::Load, space) => (at(0, space), Arguments::NONE),
            Op::Store(to) | Op::Fill(to) => (Arguments::NONE, at(0, to.space)),
            Op::Copy { to, from } => (at(1, from.space), at(0, to.space)),
            Op::Atomic(_, space) => (at(0, space), at(0, space)),
            Op::Call(id) => return self.of_calls[id],
            _ => Default::default(),
        };
        Touched { read, written }
    }
}

/// The argument whose buffer's address is at this place of the argument block.
pub fn buffer_at(function: &Function, info: &KernelInfo, address: Value) -> Option<usize> {
    let offset = argument_offset(function, address)?;
    info.args.iter().position(|arg| arg.offset == offset && matches!(arg.kind, ArgKind::Global | ArgKind::Constant))
}

fn of_values(module: &Module, staged: Option<&dyn Bases>) -> Table<Value, Arguments> {
    let (function, info) = (&module.functions[module.kernels[0].function], &module.kernels[0].info);
    let of_parameter = |address| staged?.argument_at(function, address);
    let of_load = |address| buffer_at(function, info, address).or_else(|| of_parameter(address)).map(Arguments::only);
    let initial = |def| {
        if matches!(def, Def::Const(address @ 1..) if address != u64::from(DESCRIPTOR + BLOCK_TO)) {
            Arguments::ALL
        } else {
            Arguments::NONE
        }
    };
    let mut origins: Table<Value, Arguments> = function.values.values().map(|value| initial(value.def)).collect();
    let (order, mut changed) = (Cfg::of(function).order, true);
    while std::mem::take(&mut changed) {
        for &block in &order {
            for Instruction { op, args, results, .. } in function.block_insts(block) {
                for &result in results.iter().filter(|&&result| function.ty(result) == Type::Ptr) {
                    origins[result] = match op {
                        // An offset from null is some integer's address.
                        Op::PtrAdd if function.as_const(args[0]).is_none() => origins[args[0]],
                        Op::Select => origins[args[1]] | origins[args[2]],
                        Op::Load(_) if function.as_const(args[0]) == Some((DESCRIPTOR + BLOCK_TO).into()) => {
                            Arguments::NONE
                        }
                        Op::Load(_) => of_load(args[0]).unwrap_or(Arguments::ALL),
                        Op::Query(Query::Variables, _) => Arguments::only(Arguments::OTHERS),
                        Op::Query(..) => Arguments::NONE,
                        _ => Arguments::ALL,
                    };
                }
            }
            for edge in function.blocks[block].terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                    let joined = origins[param] | origins[arg];
                    changed |= std::mem::replace(&mut origins[param], joined) != joined;
                }
            }
        }
    }
    origins
}
