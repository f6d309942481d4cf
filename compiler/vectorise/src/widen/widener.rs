//! The state of widening, and the forms that the source's values have in the result.

use super::Source;
use super::variables::{Variable, Variables};
use crate::context::Context;
use crate::shape::Shape;
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone)]
struct Widened {
    /// One for each class. None where it varies.
    scalars: Values,
    vector: Option<Value>,
    /// Where the scalars are defined.
    home: Block,
}

pub struct Widener<'a> {
    pub source: &'a Source<'a>,
    pub context: &'a Context<'a>,
    pub builder: Builder<'a>,
    pub variables: Variables,
    /// The lanes that run the current block, of which there is at least one. `None` is all.
    pub mask: Option<Value>,
    /// Where a chunk goes when an assumption fails.
    pub give_up: Option<Block>,
    /// The result's block for each of the source's that keeps its jumps, in the current copy.
    pub labels: FxHashMap<Block, Block>,
    /// The source's blocks whose parameters no edge has set since they were cleared.
    pub unset: FxHashSet<Block>,
    /// The share of the source's frequencies that the current copy has.
    pub share: f32,
    pub use_counts: Table<Value, u32>,
    values: Table<Value, Option<Widened>>,
}

impl<'a> Widener<'a> {
    pub fn new(source: &'a Source, context: &'a Context, mut builder: Builder<'a>, may_give_up: bool) -> Self {
        let give_up = may_give_up.then(|| {
            let (block, no) = (builder.new_block(0.0), builder.constant(Type::Bool, 0));
            builder.function.blocks[block].terminator = Terminator::Return(vec![no]);
            block
        });
        let (variables, labels, unset) = Default::default();
        let (use_counts, values) =
            (edit::use_counts(source.function, &source.structure.cfg.order), source.function.values.table(None));
        Self { source, context, builder, variables, mask: None, give_up, labels, unset, share: 1.0, use_counts, values }
    }

    pub fn shape(&self, value: Value) -> &'a Shape {
        &self.source.shapes.of[value]
    }

    pub fn wide_type(&self, value: Value) -> Type {
        let ty = self.source.function.ty(value);
        ty.with_lanes(ty.lanes() * self.source.lanes)
    }

    pub fn current_mask(&mut self) -> Value {
        self.mask.unwrap_or_else(|| self.builder.constant(Type::Bool.with_lanes(self.source.lanes), 1))
    }

    /// With its classes' scalars, or its vector if it varies.
    pub fn define(&mut self, value: Value, pieces: &[Value]) {
        let (scalars, vector) =
            if self.shape(value).is_varying() { (Values::new(), Some(pieces[0])) } else { (pieces.into(), None) };
        self.values[value] = Some(Widened { scalars, vector, home: self.builder.block });
    }

    /// For a regular value whose vector is better computed than put together from its scalars.
    pub fn define_vector(&mut self, value: Value, vector: Value) {
        self.values[value].as_mut().expect("a defined value").vector = Some(vector);
    }

    /// The variables of a parameter or of a loop's result.
    pub fn variables_of(&self, value: Value) -> Vec<(Variable, Type)> {
        match self.shape(value).leaders().len() {
            0 => vec![(Variable::Value(value, 0), self.wide_type(value))],
            classes => {
                (0..classes).map(|class| (Variable::Value(value, class), self.source.function.ty(value))).collect()
            }
        }
    }

    pub fn read_variables(&mut self, value: Value) {
        let variables = self.variables_of(value).into_iter();
        let pieces: Values =
            variables.map(|(variable, ty)| self.variables.get(&mut self.builder, variable, ty)).collect();
        self.define(value, &pieces);
    }

    fn widened(&mut self, value: Value) -> &mut Widened {
        match self.source.function.values[value] {
            ValueData { def: Def::Inst(inst), .. } if self.source.structure.captures.contains_key(&inst) => {
                self.read_variables(value)
            }
            ValueData { ty, def: def @ (Def::Const(_) | Def::Slot(_) | Def::Global(_)) }
                if self.values[value].is_none() =>
            {
                let scalars = [self.builder.function.intern(ty, def)][..].into();
                self.values[value] = Some(Widened { scalars, vector: None, home: Function::ENTRY });
            }
            _ => {}
        }
        self.values[value].as_mut().expect("a definition comes before its uses")
    }

    /// Of a uniform value.
    pub fn scalar(&mut self, value: Value) -> Value {
        self.widened(value).scalars[0]
    }

    /// One lane of a value that does not vary.
    pub fn lane(&mut self, value: Value, lane: u32) -> Value {
        let lane = self.shape(value).lane(lane);
        let leader = self.widened(value).scalars[lane.class];
        self.plus(leader, lane.offset)
    }

    pub fn plus(&mut self, scalar: Value, offset: i64) -> Value {
        match self.builder.function.ty(scalar) {
            _ if offset == 0 => scalar,
            Type::Ptr => self.builder.offset(scalar, offset as u64),
            _ => self.builder.with_constant(BinaryOp::Add, scalar, offset as u64),
        }
    }

    /// It is made beside its scalars, and so outside the loops that only use it.
    pub fn vector(&mut self, value: Value) -> Value {
        let Widened { vector, home, .. } = *self.widened(value);
        vector.unwrap_or_else(|| {
            let scalars = self.values[value].as_ref().map(|widened| widened.scalars.clone()).unwrap_or_default();
            let here = std::mem::replace(&mut self.builder.block, home);
            let vector = self.spread_scalars(value, &scalars);
            self.builder.block = here;
            self.define_vector(value, vector);
            vector
        })
    }

    /// As [`Widener::vector`], in the form that shows an address's pattern to later passes.
    pub fn addresses(&mut self, value: Value) -> Value {
        let scalars = self.widened(value).scalars.clone();
        if scalars.is_empty() { self.vector(value) } else { self.spread_scalars(value, &scalars) }
    }

    fn spread_scalars(&mut self, value: Value, scalars: &[Value]) -> Value {
        let (shape, ty, builder) = (self.shape(value), self.wide_type(value), &mut self.builder);
        let lanes = || (0..self.source.lanes).map(|lane| shape.lane(lane));
        if shape.known_bits() >= ty.bits(8) && !shape.is_uniform() && ty.is_int() {
            return builder.constants(ty.element(), lanes().map(|lane| lane.low as i64));
        }
        let leaders = match scalars {
            &[only] => builder.splat(only, ty.lanes()),
            _ => builder.concat(&lanes().map(|lane| scalars[lane.class]).collect::<Vec<_>>()),
        };
        match ty.element() {
            _ if shape.span() == (0, 0) => leaders,
            Type::Ptr => {
                let offsets = builder.constants(Type::int(builder.pointer_bytes), lanes().map(|lane| lane.offset));
                builder.ptr_add(leaders, offsets)
            }
            element => {
                let offsets = builder.constants(element, lanes().map(|lane| lane.offset));
                builder.binary(BinaryOp::Add, leaders, offsets)
            }
        }
    }

    /// A mask of work-items, with a lane for each of the components of `value`.
    pub fn mask_for(&mut self, mask: Value, value: Value) -> Value {
        self.builder.interleave(&vec![mask; self.source.function.ty(value).lanes() as usize])
    }

    /// Sets variables all at once. With a mask, the other lanes keep what they have.
    pub fn assign(&mut self, pairs: &[(Value, Value)], mask: Option<Value>) {
        let mut settings = Vec::new();
        for &(to, from) in pairs {
            for (class, (variable, ty)) in self.variables_of(to).into_iter().enumerate() {
                let value = match (self.shape(to).leaders().get(class), mask) {
                    (Some(&leader), _) => self.lane(from, leader),
                    (None, None) => self.vector(from),
                    (None, Some(mask)) => {
                        let (mask, new) = (self.mask_for(mask, to), self.vector(from));
                        let old = self.variables.get(&mut self.builder, variable, ty);
                        self.builder.select(mask, new, old)
                    }
                };
                settings.push((variable, value));
            }
        }
        settings.into_iter().for_each(|(variable, value)| self.variables.set(&self.builder, variable, value));
    }

    /// A variable that is blended into must start as something, or it stays alive around the enclosing loops.
    pub fn clear(&mut self, value: Value) {
        for (variable, ty) in self.variables_of(value) {
            let zero = self.builder.constant(ty, 0);
            self.variables.set(&self.builder, variable, zero);
        }
    }
}
