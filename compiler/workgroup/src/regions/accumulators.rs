//! Finds the `float4` accumulators of a register tile. Across barriers they are kept whole, as records, so that the
//! vectoriser can give their components the lanes without a transposition.

use epicl_ir::*;

pub const COMPONENTS: usize = 4;

/// The neighbouring variables of a loop that each take one component of a vector that differs along dimension 0.
pub fn find(function: &Function, cfg: &Cfg, pointer_bytes: u32) -> Vec<[Value; COMPONENTS]> {
    let mut has_id = function.values.table(false);
    for Instruction { op, args, results, .. } in cfg.order.iter().flat_map(|&block| function.block_insts(block)) {
        let found = matches!(op, Op::Query(Query::LocalId | Query::GlobalId, 0)) || args.iter().any(|&arg| has_id[arg]);
        results.iter().for_each(|&result| has_id[result] = found);
    }
    // The address and the alignment of what a step adds to its variable.
    let loads = |(&variable, &next): (&Value, &Value)| {
        let step = function.producer(next).filter(|step| step.args.contains(&variable));
        let operands = step.into_iter().flat_map(|step| &step.args).filter_map(|&arg| function.producer(arg));
        let load = |load: &Instruction| match load.op {
            Op::Load(access) if has_id[load.args[0]] && function.ty(variable).bytes(pointer_bytes) == 4 => {
                Some((Linear::of(function, load.args[0], Extensions::Speculate), access.align))
            }
            _ => None,
        };
        operands.filter_map(load).collect::<Vec<_>>()
    };
    let mut found = Vec::new();
    for edge in cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.edges()) {
        let variables = &function.blocks[edge.target].params;
        let loads: Vec<_> = variables.iter().zip(&edge.args).map(loads).collect();
        for (variables, loads) in variables.array_windows().zip(loads.windows(COMPONENTS)) {
            let is_vector = |(first, align): &(Linear, u32)| {
                let is_next = |(own, offset): (&Vec<(Linear, u32)>, i64)| {
                    own.iter()
                        .any(|(own, _)| own.terms == first.terms && own.offset.wrapping_sub(first.offset) == offset)
                };
                *align as usize >= 4 * COMPONENTS && loads.iter().zip((0..).step_by(4)).all(is_next)
            };
            found.extend(loads[0].iter().any(is_vector).then_some(*variables));
        }
    }
    found
}
