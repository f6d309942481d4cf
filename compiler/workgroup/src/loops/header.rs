//! Reads the facts about a launch from its header, whose address each function that needs it gets as a last parameter.

use epicl_abi::launch::field;
use epicl_ir::*;

/// `reached` has callees before their callers, and the entry last. The entry's first parameter is the header.
pub fn read_queries(module: &mut Module, reached: &[FuncId]) {
    let mut takes_header = module.functions.table(false);
    for &id in reached {
        let (function, is_entry) = (&mut module.functions[id], Some(&id) == reached.last());
        let needs_header = |instruction: &Instruction| match instruction.op {
            Op::Call(callee) => takes_header[callee],
            op => matches!(op, Op::Query(..)),
        };
        if function.is_declaration() || !edit::instructions(function).any(needs_header) {
            continue;
        }
        let header = if is_entry {
            function.blocks[Function::ENTRY].params[0]
        } else {
            function.params.push(Type::Ptr);
            function.add_param(Function::ENTRY, Type::Ptr)
        };
        for instruction in function.insts.values_mut() {
            if matches!(instruction.op, Op::Call(callee) if takes_header[callee]) {
                instruction.args.push(header);
            }
        }
        edit::rewrite(function, module.pointer_bytes, |builder, instruction| {
            let Op::Query(query, dimension) = instruction.op else { return None };
            let address = builder.offset(header, (offset(query) + 8 * u32::from(dimension)).into());
            let ty = query.result_type(builder.pointer_bytes);
            let access = Access::new(AddressSpace::Constant, 8);
            Some(if query == Query::Arguments { address } else { builder.load(ty, address, access) })
        });
        takes_header[id] = true;
    }
}

fn offset(query: Query) -> u32 {
    match query {
        Query::GlobalSize => field::GLOBAL_SIZE,
        Query::EnqueuedLocalSize => field::LOCAL_SIZE,
        Query::NumGroups => field::GROUPS,
        Query::GlobalOffset => field::GLOBAL_OFFSET,
        Query::WorkDim => field::DIMENSIONS,
        Query::Arguments => field::ARGUMENTS,
        Query::Variables => field::VARIABLES,
        Query::PrintfBuffer => field::PRINTF,
        Query::CheckTable => field::CHECK,
        Query::GlobalId
        | Query::LocalId
        | Query::GroupId
        | Query::LocalSize
        | Query::LocalArguments
        | Query::MaxSubGroupSize => unreachable!("the work-item loops answer `{}`", query.name()),
    }
}
