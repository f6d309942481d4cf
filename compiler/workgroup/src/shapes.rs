//! How each value differs between the work-items that run together, and so which branches part them.
//!
//! A shape speaks of the active lanes only. The analysis starts from the best case and iterates to a fixed point.

use crate::speculate::{self, Assumption};
use crate::{Geometry, HammockId, Input, Structure};
use epicl_ir::*;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    Uniform,
    /// Lane `n` holds lane 0's value plus `n * stride`, wrapping. `exact` is the source's promise that the lanes do
    /// not wrap as signed numbers, which only an address may rely on.
    Affine {
        stride: i64,
        exact: bool,
    },
    Varying,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub lanes: Lanes,
    /// It differs between the rows of a chunk.
    pub per_row: bool,
    /// It differs because of what work-items found in memory, and not by their ids alone.
    pub from_memory: bool,
}

impl Shape {
    pub const UNIFORM: Self = Self { lanes: Lanes::Uniform, per_row: false, from_memory: false };

    /// The same for the whole chunk.
    pub fn is_shared(self) -> bool {
        self.lanes == Lanes::Uniform && !self.per_row
    }

    pub fn stride(self) -> Option<i64> {
        match self.lanes {
            Lanes::Uniform => Some(0),
            Lanes::Affine { stride, .. } => Some(stride),
            Lanes::Varying => None,
        }
    }

    fn is_exact(self) -> bool {
        !matches!(self.lanes, Lanes::Affine { exact: false, .. })
    }

    fn join(self, other: Self) -> Self {
        let lanes = match self.stride().filter(|&stride| Some(stride) == other.stride()) {
            Some(0) => Lanes::Uniform,
            Some(stride) => Lanes::Affine { stride, exact: self.is_exact() && other.is_exact() },
            None => Lanes::Varying,
        };
        Self { lanes, per_row: self.per_row | other.per_row, from_memory: self.from_memory | other.from_memory }
    }
}

pub struct Shapes {
    pub of: Table<Value, Shape>,
    pub divergent: Table<HammockId, bool>,
    pub assumptions: FxHashMap<Inst, Assumption>,
}

pub struct Question<'a> {
    pub function: &'a Function,
    pub structure: &'a Structure,
    pub inputs: &'a [Input],
    /// `None` asks about the whole work-group.
    pub geometry: Option<Geometry>,
    /// Which instructions may be given an [`Assumption`].
    pub may_assume: &'a dyn Fn(Inst) -> bool,
    pub pure_functions: &'a Table<FuncId, bool>,
    pub pointer_bytes: u32,
}

impl Question<'_> {
    pub fn answer(&self) -> Shapes {
        let Self { function, structure, .. } = *self;
        let mut known: Table<Value, Option<Shape>> = (function.values.values())
            .map(|value| match value.def {
                Def::Const(_) | Def::Global(_) => Some(Shape::UNIFORM),
                Def::Slot(_) => Some(self.anything(false)),
                Def::Inst(_) | Def::Param(_) => None,
            })
            .collect();
        for (&param, input) in function.blocks[Function::ENTRY].params.iter().zip(self.inputs) {
            let is_index = matches!(input, Input::Item | Input::Lane);
            known[param] = Some(if is_index { self.index(true, true) } else { Shape::UNIFORM });
        }
        let only_addresses = crate::access::only_addresses(function, &structure.cfg);
        let mut divergent = structure.hammocks.table(false);
        let mut assumptions = FxHashMap::default();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut raise = |known: &mut Table<Value, Option<Shape>>, value: Value, shape: Shape| {
                let raised = Some(known[value].map_or(shape, |old| old.join(shape)));
                changed |= std::mem::replace(&mut known[value], raised) != raised;
            };
            assumptions.clear();
            let mut parted = Vec::new();
            for &block in &structure.cfg.order {
                for &inst in &function.blocks[block].insts {
                    let instruction = &function.insts[inst];
                    let shape_of = |value: Value| known[value].unwrap_or(Shape::UNIFORM);
                    let shape = match structure.captures.get(&inst) {
                        Some(&left) if structure.parts_lanes(block, left, &divergent) => self.anything(true),
                        Some(_) => shape_of(instruction.args[1]),
                        None if instruction.op == Op::Convert(Conversion::SExt)
                            && only_addresses[instruction.results[0]]
                            && matches!(
                                shape_of(instruction.args[0]).lanes,
                                Lanes::Affine { stride: 1.., exact: true }
                            ) =>
                        {
                            shape_of(instruction.args[0])
                        }
                        None => match self.assumption(inst, &shape_of) {
                            Some((assumption, shape)) => {
                                assumptions.insert(inst, assumption);
                                shape
                            }
                            None => self.transfer(instruction, &shape_of),
                        },
                    };
                    instruction.results.iter().for_each(|&result| raise(&mut known, result, shape));
                }
                let (terminator, owner) = (&function.blocks[block].terminator, structure.owner[block]);
                if !divergent[owner] && terminator.operands().iter().any(|&v| known[v].is_some_and(|s| !s.is_shared()))
                {
                    divergent[owner] = true;
                    parted.push(owner);
                }
                for edge in terminator.edges() {
                    let mixed = divergent[owner] && structure.is_join(edge.target);
                    for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                        let shape = if mixed { self.anything(true) } else { known[arg].unwrap_or(Shape::UNIFORM) };
                        raise(&mut known, param, shape);
                    }
                }
            }
            changed |= !parted.is_empty();
        }
        Shapes { of: known.values().map(|shape| shape.unwrap_or(Shape::UNIFORM)).collect(), divergent, assumptions }
    }

    fn assumption(&self, inst: Inst, shape_of: &dyn Fn(Value) -> Shape) -> Option<(Assumption, Shape)> {
        let geometry = self.geometry.filter(|_| (self.may_assume)(inst))?;
        speculate::assumption(self.function, &self.function.insts[inst], shape_of, geometry.lanes())
    }

    fn anything(&self, from_memory: bool) -> Shape {
        let has_lanes = self.geometry.is_none_or(|geometry| geometry.lanes() > 1);
        let per_row = self.geometry.is_some_and(|geometry| geometry.rows > 1);
        Shape { lanes: if has_lanes { Lanes::Varying } else { Lanes::Uniform }, per_row, from_memory }
    }

    fn index(&self, along_lanes: bool, along_rows: bool) -> Shape {
        let Some(geometry) = self.geometry else { return self.anything(false) };
        let counts = along_lanes && geometry.lanes() > 1;
        let lanes = if counts { Lanes::Affine { stride: 1, exact: true } } else { Lanes::Uniform };
        Shape { lanes, per_row: along_rows && geometry.rows > 1, from_memory: false }
    }

    fn transfer(&self, instruction: &Instruction, shape_of: &dyn Fn(Value) -> Shape) -> Shape {
        let args: smallvec::SmallVec<[Shape; 3]> = instruction.args.iter().map(|&arg| shape_of(arg)).collect();
        let all_uniform = args.iter().all(|arg| arg.lanes == Lanes::Uniform);
        let general = Shape {
            lanes: if all_uniform { Lanes::Uniform } else { Lanes::Varying },
            per_row: args.iter().any(|arg| arg.per_row),
            from_memory: args.iter().any(|arg| arg.from_memory),
        };
        let whole_group = self.geometry.is_none();
        match instruction.op {
            Op::Query(Query::LocalId | Query::GlobalId, d) => match self.geometry {
                Some(geometry) => self.index(d == geometry.dimension, d == geometry.row_dimension),
                None => self.anything(false),
            },
            Op::Load(access) if access.volatile && whole_group => self.anything(true),
            Op::Load(_) => Shape { from_memory: !general.is_shared(), ..general },
            Op::Call(callee) if self.pure_functions[callee] => general,
            Op::Call(_) | Op::Atomic(..) => self.anything(true),
            Op::SubGroupBallot | Op::SubGroupShuffle if whole_group => self.anything(true),
            Op::SubGroupBallot => Shape::UNIFORM,
            Op::SubGroupShuffle if args.iter().any(|arg| arg.lanes == Lanes::Uniform) => Shape::UNIFORM,
            Op::SubGroupShuffle => self.anything(true),
            Op::Select if args[0].lanes == Lanes::Uniform => Shape { lanes: args[1].join(args[2]).lanes, ..general },
            _ if all_uniform => general,
            _ => Shape { lanes: self.affine(instruction, &args).unwrap_or(Lanes::Varying), ..general },
        }
    }

    fn affine(&self, instruction: &Instruction, args: &[Shape]) -> Option<Lanes> {
        let ty = self.function.ty(*instruction.results.first()?);
        if !matches!(ty, Type::I32 | Type::I64 | Type::Ptr) {
            return None;
        }
        let bits = ty.bits(self.pointer_bytes);
        let constant = || self.function.as_signed(instruction.args[1]);
        let (stride, promised) = match instruction.op {
            Op::PtrAdd => (args[0].stride()?.wrapping_add(args[1].stride()?), true),
            Op::Convert(Conversion::Narrow | Conversion::Bitcast) => (args[0].stride()?, true),
            Op::Binary(op, flags) => match op {
                BinaryOp::Add => (args[0].stride()?.wrapping_add(args[1].stride()?), flags.signed),
                BinaryOp::Sub => (args[0].stride()?.wrapping_sub(args[1].stride()?), flags.signed),
                BinaryOp::Mul => (args[0].stride()?.wrapping_mul(constant()?), flags.signed),
                BinaryOp::Shl => (args[0].stride()? << (constant()? as u32 % bits), flags.signed),
                _ => return None,
            },
            _ => return None,
        };
        // Small strides keep the span of a chunk far from overflow.
        let exact = promised && args.iter().all(|arg| arg.is_exact());
        (stride.unsigned_abs() < 1 << 24).then_some(if stride == 0 {
            Lanes::Uniform
        } else {
            Lanes::Affine { stride, exact }
        })
    }
}
