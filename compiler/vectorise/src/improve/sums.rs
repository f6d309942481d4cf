//! Turns `(sum + a) + b` into `sum + (a + b)` where that keeps `a + b` within 16 bits, so that it can be narrowed.

use crate::context::Context;
use epicl_ir::*;
use rustc_hash::FxHashMap;

fn is_short(range: Range) -> bool {
    range.fits(16, true) || range.fits(16, false)
}

pub fn run(function: &mut Function, context: &Context) {
    let order = Cfg::of(function).order;
    let (uses, mut ranges) = (edit::use_counts(function, &order), context.ranges(function));
    let is_long_vector =
        |ty: Type| ty.element() == Type::I32 && ty.lanes() > context.machine.width() && context.machine.width() > 1;
    for block in order {
        let mut insts: Vec<Option<Inst>> = Vec::new();
        let mut places = FxHashMap::default();
        for outer in std::mem::take(&mut function.blocks[block].insts) {
            let short = |value: Value| {
                let is_data = crate::access::spread(function, value).is_none();
                ranges.read(function, value, true).filter(|&range| is_short(range) && is_data)
            };
            // The operand that is not short, and the one that is.
            let split = |inst: Inst| match &function.insts[inst] {
                Instruction { op: Op::Binary(BinaryOp::Add, _), args, .. } if is_long_vector(function.ty(args[0])) => {
                    let orders = [(args[0], args[1]), (args[1], args[0])];
                    orders
                        .into_iter()
                        .find_map(|(long, other)| Some((long, other, short(other).filter(|_| short(long).is_none())?)))
                }
                _ => None,
            };
            let regrouped = split(outer).and_then(|(middle, b, b_range)| {
                let &(inner, place) = places.get(&middle).filter(|_| uses[middle] == 1)?;
                let (sum, a, a_range) = split(inner)?;
                is_short(a_range.plus(b_range)).then_some((inner, place, middle, [sum, a, b]))
            });
            if let Some((inner, place, middle, [sum, a, b])) = regrouped {
                for (inst, args) in [(inner, [a, b]), (outer, [sum, middle])] {
                    function.insts[inst].op = Op::Binary(BinaryOp::Add, NoWrap::NONE);
                    function.insts[inst].args = args[..].into();
                }
                ranges.update(function, &function.insts[inner]);
                insts[place] = None;
                insts.push(Some(inner));
            }
            places.extend(function.insts[outer].results.first().map(|&result| (result, (outer, insts.len()))));
            insts.push(Some(outer));
        }
        function.blocks[block].insts = insts.into_iter().flatten().collect();
    }
}
