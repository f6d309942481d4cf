//! Tells from where a pointer came which space it leads into.

use crate::address;
use crate::edit::Replacements;
use epicl_ir::*;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Null, or nothing seen so far.
    Any,
    Arguments,
    /// `Generic` is unknown.
    Space(AddressSpace),
}

const UNKNOWN: Origin = Origin::Space(AddressSpace::Generic);

impl Origin {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Any, only) | (only, Self::Any) => only,
            _ if self == other => self,
            _ => UNKNOWN,
        }
    }

    fn space(self) -> AddressSpace {
        match self {
            Self::Any => AddressSpace::Generic,
            Self::Arguments => AddressSpace::Constant,
            Self::Space(space) => space,
        }
    }
}

/// Gives generic accesses their real space and answers `InSpace`. A struct that a kernel takes by value is private to
/// the source but lies in the argument block, so reads of it become `Constant`. Gives whether anything changed.
pub fn refine_spaces(function: &mut Function, globals: &Arena<GlobalId, Global>) -> bool {
    let cfg = Cfg::of(function);
    let origins = origins(function, &cfg, globals);
    let (mut replacements, mut changed) = (Replacements::default(), false);
    for &block in &cfg.order {
        for index in 0..function.blocks[block].insts.len() {
            let Instruction { op, args, results, .. } = &mut function.insts[function.blocks[block].insts[index]];
            let before = *op;
            for (operand, access, writes) in address::accesses(op) {
                let found = origins[args[operand]].space();
                match (access.space, found) {
                    (_, AddressSpace::Constant) if writes => {}
                    (_, AddressSpace::Generic) => {}
                    (AddressSpace::Generic | AddressSpace::Private, _) => access.space = found,
                    _ => {}
                }
            }
            if let Op::Atomic(_, space @ AddressSpace::Generic) = op {
                *space = origins[args[0]].space();
            }
            changed |= *op != before;
            if let Op::InSpace(asked) = *op
                && let found @ (AddressSpace::Private | AddressSpace::Local | AddressSpace::Global) =
                    origins[args[0]].space()
            {
                let result = results[0];
                replacements.insert(result, function.constant(Type::Bool, (asked == found).into()));
                changed = true;
            }
        }
    }
    replacements.apply(function);
    changed
}

fn origins(function: &Function, cfg: &Cfg, globals: &Arena<GlobalId, Global>) -> Table<Value, Origin> {
    let initial = |data: &ValueData| match data.def {
        Def::Slot(_) => Origin::Space(AddressSpace::Private),
        Def::Global(id) => Origin::Space(globals[id].space),
        Def::Param(Function::ENTRY) | Def::Const(1..) => UNKNOWN,
        _ => Origin::Any,
    };
    let mut origins: Table<Value, Origin> = function.values.values().map(initial).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            for inst in function.block_insts(block) {
                for &result in inst.results.iter().filter(|&&result| function.ty(result) == Type::Ptr) {
                    origins[result] = match inst.op {
                        // An offset from null is some integer's address.
                        Op::PtrAdd if function.as_const(inst.args[0]).is_some() => UNKNOWN,
                        Op::PtrAdd => origins[inst.args[0]],
                        Op::Select => origins[inst.args[1]].join(origins[inst.args[2]]),
                        Op::Query(Query::Arguments, _) => Origin::Arguments,
                        Op::Query(Query::LocalArguments, _) => Origin::Space(AddressSpace::Local),
                        Op::Query(..) => Origin::Space(AddressSpace::Global),
                        Op::Load(_) if origins[inst.args[0]] == Origin::Arguments => {
                            Origin::Space(AddressSpace::Global)
                        }
                        _ => UNKNOWN,
                    };
                }
            }
            for edge in function.blocks[block].terminator.edges() {
                let is_backward = cfg.position(edge.target) <= cfg.position(block);
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                    if function.ty(param) == Type::Ptr {
                        let joined = origins[param].join(origins[arg]);
                        changed |= std::mem::replace(&mut origins[param], joined) != joined && is_backward;
                    }
                }
            }
        }
    }
    origins
}
