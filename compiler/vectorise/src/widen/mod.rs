//! Turns one work-item's code into a chunk's, naively: what varies becomes a vector with a lane for each work-item,
//! every access that is not uniform becomes a gather or a scatter, and branches that part the lanes become masks.
//!
//! The vectors are as long as the chunk, whatever the machine's registers are. A regular value stays a few scalars
//! until something needs its vector. A value that was a vector of components already has them side by side.

mod assume;
mod control;
mod instructions;
mod serial;
mod together;
mod variables;
mod widener;

use crate::context::Context;
use crate::prepare::records::Headroom;
use crate::shape::Shapes;
use epicl_ir::*;
use rustc_hash::FxHashMap;
use widener::Widener;

/// Gives the function that does a call's work for all lanes, if that beats a call for each. It is told which
/// arguments are uniform and whether there is a mask, and takes that last.
pub type Variants<'a> = &'a dyn Fn(FuncId, &[bool], bool) -> Option<FuncId>;

pub struct Source<'a> {
    /// Canonical, with its frequencies. Its last parameter is the lane's number, which the result does not take.
    pub function: &'a Function,
    pub structure: &'a Structure,
    pub shapes: &'a Shapes,
    pub headroom: &'a FxHashMap<Inst, Headroom>,
    pub summaries: &'a Summaries,
    pub lanes: u32,
    /// The result takes a last parameter with the lanes that run, of which there is at least one.
    pub takes_mask: bool,
    /// Code under a branch on ids gets a second copy without masks.
    pub copies_code: bool,
    pub variants: Variants<'a>,
}

/// With assumptions or headroom to test, the result returns whether they held.
pub fn widen(source: &Source, context: &Context) -> Function {
    let Source { function, shapes, lanes, .. } = *source;
    let params = &function.blocks[Function::ENTRY].params;
    let (lane, params) = params.split_last().expect("the lane's number");
    let widened = |&param: &Value| {
        if shapes.of[param].is_uniform() { function.ty(param) } else { function.ty(param).with_lanes(lanes) }
    };
    let types = params.iter().map(widened).chain(source.takes_mask.then(|| Type::Bool.with_lanes(lanes))).collect();
    let may_give_up = !(shapes.assumptions.is_empty() && source.headroom.is_empty());
    let returns =
        if may_give_up { vec![Type::Bool] } else { function.returns.iter().map(|ty| ty.with_lanes(lanes)).collect() };
    let mut wide = Function::define(&function.name, Linkage::Internal, types, returns);
    wide.slots = function.slots.clone();
    wide.blocks[Function::ENTRY].frequency = 1.0;
    let given = wide.blocks[Function::ENTRY].params.clone();

    let mut widener =
        Widener::new(source, context, Builder::new(&mut wide, Function::ENTRY, context.pointer_bytes()), may_give_up);
    params.iter().zip(&given).for_each(|(&param, &given)| widener.define(param, &[given]));
    let zero = widener.builder.constant(Type::I32, 0);
    widener.define(*lane, &[zero]);
    widener.mask = given.last().copied().filter(|_| source.takes_mask);
    widener.hammock(Structure::ROOT);
    let variables = widener.variables;
    variables.finish(&mut wide);
    wide
}
