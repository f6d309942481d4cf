//! Variables that are set more than once, turned into block parameters when the function is complete.

use epicl_ir::*;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    /// One class's scalar, or the vector, of a value of the source.
    Value(Value, usize),
    /// The lanes that have reached a block of the source.
    Mask(Block),
}

#[derive(Default)]
pub struct Variables {
    latest: FxHashMap<(Block, Variable), Value>,
    /// The parameters that stand for a variable which a block read before it set it.
    awaited: Vec<(Block, Variable, Type)>,
}

impl Variables {
    pub fn set(&mut self, builder: &Builder, variable: Variable, value: Value) {
        self.latest.insert((builder.block, variable), value);
    }

    pub fn get(&mut self, builder: &mut Builder, variable: Variable, ty: Type) -> Value {
        self.at_end(builder.function, builder.block, variable, ty)
    }

    fn at_end(&mut self, function: &mut Function, block: Block, variable: Variable, ty: Type) -> Value {
        *self.latest.entry((block, variable)).or_insert_with(|| match block {
            Function::ENTRY => function.constant(ty, 0),
            _ => {
                self.awaited.push((block, variable, ty));
                function.add_param(block, ty)
            }
        })
    }

    /// Many of the parameters that this leaves are trivial.
    pub fn finish(mut self, function: &mut Function) {
        let cfg = Cfg::of(function);
        for next in 0.. {
            let Some(&(block, variable, ty)) = self.awaited.get(next) else { break };
            let predecessors = &cfg.predecessors[block];
            for (index, &from) in predecessors.iter().enumerate() {
                if index == 0 || predecessors[index - 1] != from {
                    let value = self.at_end(function, from, variable, ty);
                    let edges = function.blocks[from].terminator.edges_mut().iter_mut();
                    edges.filter(|edge| edge.target == block).for_each(|edge| edge.args.push(value));
                }
            }
        }
    }
}
