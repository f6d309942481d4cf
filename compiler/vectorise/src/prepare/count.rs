//! Loops that count up by 1 to a limit, so that several turns can be taken at a time.

use epicl_ir::*;

/// The loop runs at least while `predicate` holds between `counter` and `limit`.
#[derive(Clone, Copy)]
pub struct Count {
    pub counter: Value,
    pub limit: Value,
    predicate: Predicate,
    /// The turns that it takes before it tests anything.
    spare: u64,
}

impl Count {
    /// `test` is the one block that leaves the loop, by the counter or by its next value.
    pub fn of(function: &Function, Loop { header, blocks, latches, .. }: &Loop, test: Block) -> Option<Self> {
        use Predicate::*;
        let Terminator::Branch(condition, edges) = &function.blocks[test].terminator else { return None };
        let &Instruction { op: Op::Compare(predicate), ref args, .. } = function.producer(*condition)? else {
            return None;
        };
        let predicate = match (predicate, edges.each_ref().map(|edge| blocks.contains(&edge.target))) {
            (SLt | SLe, [true, false]) => SLt,
            (ULt | ULe | Ne, [true, false]) | (Eq, [false, true]) => ULt,
            _ => return None,
        };
        let [latch] = latches[..] else { return None };
        let back = function.blocks[latch].terminator.edges().iter().find(|edge| edge.target == *header)?;
        function.blocks[*header].params.iter().zip(&back.args).find_map(|(&counter, &next)| {
            let sum = function.producer(next).filter(|sum| matches!(sum.op, Op::Binary(BinaryOp::Add, _)))?;
            let spare = [counter, next].iter().position(|&tested| tested == args[0])? as u64;
            let counts = sum.args[0] == counter && function.as_const(sum.args[1]) == Some(1);
            counts.then_some(Self { counter, limit: args[1], predicate, spare })
        })
    }

    /// Whether the loop would take so many more turns from this value of its counter, and then come to its header.
    pub fn has_turns(&self, builder: &mut Builder, counter: Value, turns: u64) -> Value {
        let has_one = builder.compare(self.predicate, counter, self.limit);
        let left = builder.binary(BinaryOp::Sub, self.limit, counter);
        let has_all = builder.compare_with(Predicate::UGe, left, turns + self.spare);
        builder.binary(BinaryOp::And, has_one, has_all)
    }
}
