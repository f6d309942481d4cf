//! Keeps in memory the part of a gather's offsets that does not change in its loop, as `row * n` in `row * n + j`.
//!
//! A gather by hand then adds the rest to each lane as a scalar. Taking the sums out of their register in every turn
//! would keep its loads waiting.

use crate::lane_loop::Array;
use epicl_ir::*;

/// A block that runs so many times as often as another is taken to lie in a deeper loop.
const TURNS: f32 = 3.0;

pub struct FixedOffsets {
    homes: Table<Value, Option<Block>>,
    arrays: Vec<(Value, Array)>,
}

impl FixedOffsets {
    pub fn new(function: &Function) -> Self {
        Self { homes: edit::homes(function, &Cfg::of(function)), arrays: Vec::new() }
    }

    /// The array that [`Self::store`] will fill with the fixed part, and the scalar that is the rest.
    pub fn split(&mut self, builder: &mut Builder, offsets: Value) -> Option<(Array, Value)> {
        let function = &*builder.function;
        let sum = function.producer(offsets).filter(|sum| matches!(sum.op, Op::Binary(BinaryOp::Add, _)))?;
        let (fixed, moving) = [(0, 1), (1, 0)].into_iter().find_map(|(fixed, moving)| {
            let splat = function.producer(sum.args[moving]).filter(|splat| splat.op == Op::Vector(VectorOp::Splat))?;
            let home = &function.blocks[(*self.homes.get(sum.args[fixed])?)?];
            let is_outside = TURNS * home.frequency < function.blocks[builder.block].frequency;
            // A gather's own result is about to be replaced.
            let stays = function.producer(sum.args[fixed])?.op.is_pure();
            (is_outside && stays && !function.ty(splat.args[0]).is_vector()).then_some((sum.args[fixed], splat.args[0]))
        })?;
        let known = self.arrays.iter().find(|(vector, _)| *vector == fixed).map(|&(_, array)| array);
        let array = known.unwrap_or_else(|| Array::new(builder, builder.function.ty(fixed), 1));
        self.arrays.extend(known.is_none().then_some((fixed, array)));
        Some((array.opaque(builder), moving))
    }

    /// Fills each array at the end of the block that makes its vector.
    pub fn store(self, function: &mut Function, pointer_bytes: u32) {
        if self.arrays.is_empty() {
            return;
        }
        let homes = edit::homes(function, &Cfg::of(function));
        for (vector, array) in self.arrays {
            array.fill(&mut Builder::new(function, homes[vector].expect("a block"), pointer_bytes), vector);
        }
    }
}
