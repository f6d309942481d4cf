//! The rules of the IR. Every index is in range, every operation has its types, a definition dominates its uses, an
//! edge matches its block's parameters, and a kernel's parameters lie in its argument block.

use crate::*;
use rustc_hash::FxHashSet;

type Checked = Result<(), VerifyError>;

/// Keeps sums of sizes and offsets far from overflow.
const MAX_SIZE: u64 = 1 << 40;
const MAX_ARGUMENT_BYTES: u64 = 1 << 30;

fn require(holds: bool, complaint: &str) -> Checked {
    if holds { Ok(()) } else { Err(VerifyError::new(complaint)) }
}

/// A program as a front end makes it and a binary stores it.
pub fn verify(module: &Module) -> Checked {
    verify_lowered(module)?;
    for function in module.functions.values() {
        let mut types =
            function.values.values().map(|value| &value.ty).chain(&function.params).chain(&function.returns);
        let is_late = |inst: &Instruction| {
            use Op::*;
            matches!(inst.op, Vector(_) | MaskedLoad(_) | MaskedStore(_) | Gather(..) | Scatter(..) | FlushDenormals(_))
        };
        require(!types.any(|ty| ty.is_vector()) && !function.insts.values().any(is_late), "it is vectorised")?;
    }
    module.kernels.iter().try_for_each(|kernel| {
        verify_kernel(module, kernel).map_err(|why| why.within(format_args!("kernel `{}`", kernel.info.name)))
    })
}

/// A module at any stage, whose kernel may have become an entry.
pub fn verify_lowered(module: &Module) -> Checked {
    require(matches!(module.pointer_bytes, 4 | 8), "pointers have neither 4 nor 8 bytes")?;
    for global in module.globals.values() {
        verify_global(module, global).map_err(|why| why.within(format_args!("variable `{}`", global.name)))?;
    }
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// `function` need not be in `module`, which holds what it names.
pub fn verify_function(module: &Module, function: &Function) -> Checked {
    verify_indices(module, function)
        .and_then(|()| if function.is_declaration() { Ok(()) } else { Body::verify(module, function) })
        .map_err(|why| why.within(format_args!("function `{}`", function.name)))
}

fn verify_global(module: &Module, global: &Global) -> Checked {
    use AddressSpace::*;
    require(matches!(global.space, Constant | Global | Local), "its space holds no variables")?;
    require(global.align.is_power_of_two(), "its alignment is not a power of two")?;
    require(global.size <= MAX_SIZE && global.bytes.len() as u64 <= global.size, "its size is wrong")?;
    require(global.space != Local || (global.bytes.is_empty() && global.relocations.is_empty()), "it has a value")?;
    global.relocations.iter().try_for_each(|relocation| {
        let fits = relocation.offset.saturating_add(module.pointer_bytes.into()) <= global.size;
        let target = module.globals.get(relocation.target);
        require(fits && target.is_some_and(|target| target.space != Local), "a relocation is out of range")
    })
}

fn verify_kernel(module: &Module, kernel: &Kernel) -> Checked {
    let function =
        module.functions.get(kernel.function).ok_or_else(|| VerifyError::new("its function does not exist"))?;
    require(function.returns.is_empty() && function.params.len() == kernel.params.len(), "its signature is wrong")?;
    let info = &kernel.info;
    let ends = info.args.iter().map(|arg| u64::from(arg.offset) + u64::from(arg.size));
    let block_bytes = ends.max().unwrap_or(0);
    require(block_bytes <= MAX_ARGUMENT_BYTES, "its arguments are too large")?;
    require(!info.required_local_size.is_some_and(|size| size.contains(&0)), "it requires an empty work-group")?;
    require(info.required_sub_group_size != Some(0), "it requires an empty sub-group")?;
    kernel.params.iter().zip(&function.params).try_for_each(|(&source, &ty)| {
        let (offset, bytes, typed) = match source {
            ParamSource::Load(offset) => (offset, ty.bytes(module.pointer_bytes), ty != Type::Bool),
            ParamSource::Address(offset) => (offset, 0, ty == Type::Ptr),
            ParamSource::Local(offset) => (offset, module.pointer_bytes, ty == Type::Ptr),
        };
        require(typed && u64::from(offset) + u64::from(bytes) <= block_bytes, "a parameter does not match its argument")
    })
}

/// Covers dead entries too, since they are renumbered with the rest.
fn verify_indices(module: &Module, function: &Function) -> Checked {
    if function.linkage == Linkage::Native {
        let name = &function.name;
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        require(is_word && name.starts_with(|c: char| !c.is_ascii_digit()), "its name is not C's")?;
    }
    require(function.slots.values().all(|slot| slot.align.is_power_of_two()), "a slot's alignment is wrong")?;
    for (value, &ValueData { ty, def }) in function.values.iter() {
        let sound = match def {
            Def::Const(bits) => bits.checked_shr(ty.bits(module.pointer_bytes)).unwrap_or(0) == 0,
            Def::Slot(slot) => ty == Type::Ptr && function.slots.get(slot).is_some(),
            Def::Global(global) => ty == Type::Ptr && module.globals.get(global).is_some(),
            Def::Inst(inst) => function.insts.get(inst).is_some(),
            Def::Param(block) => function.blocks.get(block).is_some(),
        };
        if !sound {
            return Err(VerifyError::new(format_args!("{value}, which is {} {def:?}, is out of range", ty.name())));
        }
    }
    let exists = |value: Value| function.values.get(value).is_some();
    for inst in function.insts.values() {
        require(inst.args.iter().chain(&inst.results).copied().all(exists), "an instruction's value does not exist")?;
        require(!matches!(inst.op, Op::Call(f) if module.functions.get(f).is_none()), "a callee does not exist")?;
    }
    function.blocks.values().try_for_each(|block| {
        require(block.params.iter().copied().chain(block.terminator.uses()).all(exists), "a value does not exist")?;
        require(block.insts.iter().all(|&inst| function.insts.get(inst).is_some()), "an instruction does not exist")?;
        let mut edges = block.terminator.edges().iter();
        require(edges.all(|edge| function.blocks.get(edge.target).is_some()), "a block does not exist")
    })
}

struct Body<'a> {
    module: &'a Module,
    function: &'a Function,
    dominators: Dominators,
    /// The block of each value seen so far. Reverse postorder meets a definition before all that it dominates.
    homes: Table<Value, Option<Block>>,
}

impl Body<'_> {
    fn verify(module: &Module, function: &Function) -> Checked {
        let cfg = Cfg::of(function);
        let mut body = Body { module, function, dominators: Dominators::of(&cfg), homes: function.values.table(None) };
        require(cfg.predecessors[Function::ENTRY].is_empty(), "a block jumps to the entry")?;
        require(body.have_types(&function.blocks[Function::ENTRY].params, &function.params), "wrong parameters")?;
        body.verify_location(function.location)?;
        let mut placed = function.insts.table(false);
        for &block in &cfg.order {
            let data = &function.blocks[block];
            body.define(block, &data.params, Def::Param(block)).map_err(|why| why.within(block))?;
            for &id in &data.insts {
                let inst = &function.insts[id];
                require(!std::mem::replace(&mut placed[id], true), "it is placed twice")
                    .and_then(|()| body.verify_uses(block, inst.args.iter().copied()))
                    .and_then(|()| body.define(block, &inst.results, Def::Inst(id)))
                    .and_then(|()| body.verify_location(inst.location))
                    .and_then(|()| body.verify_types(inst))
                    .map_err(|why| {
                        why.within(format_args!("{block}: {:?} = {} {:?}", inst.results, inst.op, inst.args))
                    })?;
            }
            body.verify_terminator(block).map_err(|why| why.within(format_args!("the end of {block}")))?;
        }
        Ok(())
    }

    fn verify_location(&self, location: Location) -> Checked {
        require(usize::from(location.file) < self.module.files.len().max(1), "its file does not exist")
    }

    fn define(&mut self, block: Block, values: &[Value], def: Def) -> Checked {
        match values.iter().find(|&&v| self.function.def(v) != def || self.homes[v].replace(block).is_some()) {
            Some(value) => Err(VerifyError::new(format_args!("{value} is defined elsewhere"))),
            None => Ok(()),
        }
    }

    fn verify_uses(&self, block: Block, mut uses: impl Iterator<Item = Value>) -> Checked {
        let is_available = |value| {
            !matches!(self.function.def(value), Def::Inst(_) | Def::Param(_))
                || self.homes[value].is_some_and(|home| self.dominators.dominates(home, block))
        };
        uses.find(|&value| !is_available(value))
            .map_or(Ok(()), |value| Err(VerifyError::new(format_args!("{value} does not dominate it"))))
    }

    fn have_types(&self, values: &[Value], types: &[Type]) -> bool {
        values.iter().map(|&value| self.function.ty(value)).eq(types.iter().copied())
    }

    fn verify_terminator(&self, block: Block) -> Checked {
        let function = self.function;
        let terminator = &function.blocks[block].terminator;
        self.verify_uses(block, terminator.uses())?;
        self.verify_location(function.blocks[block].location)?;
        let ty = |&value: &Value| function.ty(value);
        for Edge { target, args } in terminator.edges() {
            if !args.iter().map(ty).eq(function.blocks[*target].params.iter().map(ty)) {
                return Err(VerifyError::new(format_args!(
                    "the arguments {args:?} do not match the parameters of {target}"
                )));
            }
        }
        match terminator {
            Terminator::Branch(condition, _) => require(ty(condition) == Type::Bool, "the condition is not a bool"),
            Terminator::Switch { value, cases, edges } => {
                require(ty(value).is_int() && edges.len() == cases.len() + 1, "the switch is malformed")?;
                let (mut seen, largest) = (FxHashSet::default(), u64::MAX >> (64 - ty(value).bits(8)));
                require(
                    cases.iter().all(|&case| case <= largest && seen.insert(case)),
                    "a case is repeated or too wide",
                )
            }
            Terminator::Return(values) => require(self.have_types(values, &function.returns), "wrong result types"),
            Terminator::Jump(_) | Terminator::Unreachable => Ok(()),
        }
    }

    fn verify_types(&self, inst: &Instruction) -> Checked {
        if let Op::Call(callee) = inst.op {
            let callee = &self.module.functions[callee];
            let matches =
                self.have_types(&inst.args, &callee.params) && self.have_types(&inst.results, &callee.returns);
            return if matches {
                Ok(())
            } else {
                Err(VerifyError::new(format_args!("it does not match the signature of `{}`", callee.name)))
            };
        }
        let types = |values: &[Value]| -> smallvec::SmallVec<[Type; 4]> {
            values.iter().map(|&value| self.function.ty(value)).collect()
        };
        let (args, results) = (types(&inst.args), types(&inst.results));
        let has_vectors = args.iter().chain(&results).any(|ty| ty.is_vector());
        let check = if has_vectors { is_well_typed_on_vectors } else { is_well_typed };
        if check(inst.op, &args, &results, self.module.pointer_bytes) {
            return Ok(());
        }
        Err(VerifyError::new(format_args!("it cannot take {args:?} to {results:?}")))
    }
}

fn is_well_typed(op: Op, args: &[Type], results: &[Type], pointer_bytes: u32) -> bool {
    use Type::*;
    let size = Type::int(pointer_bytes);
    let aligned = |access: Access| access.align.is_power_of_two();
    match (op, args, results) {
        (Op::Unary(op), &[a], &[r]) if a == r => match op {
            UnaryOp::Not => a.is_int() || a == Bool,
            UnaryOp::Abs | UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount => a.is_int(),
            UnaryOp::RecipEstimate | UnaryOp::RsqrtEstimate => a == F32,
            _ => a.is_float(),
        },
        (Op::Binary(op, _), &[a, b], &[r]) if a == b && a == r => match op {
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => a.is_int() || a == Bool,
            _ if op >= BinaryOp::FAdd => a.is_float(),
            _ => a.is_int(),
        },
        (Op::Compare(predicate), &[a, b], [Bool]) if a == b => match predicate {
            Predicate::Eq | Predicate::Ne => !a.is_float(),
            _ if predicate >= Predicate::FEq => a.is_float(),
            _ => a.is_int() || a == Ptr,
        },
        (Op::Convert(conversion), &[a], &[r]) => {
            let (from, to) = (a.bits(pointer_bytes), r.bits(pointer_bytes));
            match conversion {
                Conversion::SExt | Conversion::ZExt => (a.is_int() || a == Bool) && r.is_int() && from < to,
                Conversion::Narrow => a.is_int() && r.is_int() && from > to,
                Conversion::SToF | Conversion::UToF => a.is_int() && r.is_float(),
                Conversion::FToS | Conversion::FToU => a.is_float() && r.is_int(),
                Conversion::FToF => a.is_float() && r.is_float() && a != r,
                Conversion::Bitcast => from == to,
                Conversion::HalfToFloat => (a, r) == (I16, F32),
                Conversion::FloatToHalf => (a, r) == (F32, I16),
            }
        }
        (Op::Fma | Op::MulAdd, &[a, b, c], &[r]) => r.is_float() && [a, b, c] == [r; 3],
        (Op::Select, &[Bool, a, b], &[r]) => a == r && b == r,
        (Op::PtrAdd, &[Ptr, offset], [Ptr]) => offset == size,
        (Op::Load(access), [Ptr], &[ty]) | (Op::Store(access), &[Ptr, ty], []) => ty != Bool && aligned(access),
        (Op::Copy { to, from }, &[Ptr, Ptr, count], []) => count == size && aligned(to) && aligned(from),
        (Op::Fill(access), &[Ptr, I8, count], []) => count == size && aligned(access),
        (Op::Atomic(op, _), [Ptr, operands @ ..], _) => {
            let ty = operands.first().or(results.first());
            let shape = match op {
                AtomicOp::Load => (0, 1),
                AtomicOp::Store => (1, 0),
                AtomicOp::CompareExchange => (2, 1),
                _ => (1, 1),
            };
            (if op == AtomicOp::FAdd { matches!(ty, Some(F32 | F64)) } else { matches!(ty, Some(I32 | I64)) })
                && (operands.len(), results.len()) == shape
                && operands.iter().chain(results).all(|other| Some(other) == ty)
        }
        (Op::Fence | Op::Barrier | Op::SubGroupBarrier, [], []) | (Op::SubGroupBallot, [Bool], [I32]) => true,
        (Op::Query(query, dimension), [], &[r]) => {
            r == query.result_type(pointer_bytes) && dimension < if query.has_dimension() { 3 } else { 1 }
        }
        (Op::InSpace(space), [Ptr], [Bool]) => !matches!(space, AddressSpace::Constant | AddressSpace::Generic),
        (Op::Annotate(annotation), _, _) => {
            let (params, has_result) = annotation.signature(pointer_bytes);
            args == params && results == &params[params.len() - usize::from(has_result)..]
        }
        (Op::SubGroupShuffle, &[a, I32], &[r]) => a == r,
        (Op::Pin(_), [I32 | F32 | Ptr], [I32 | F32 | Ptr]) => true,
        (Op::Prefetch, [Ptr], []) | (Op::Opaque, [Ptr], [Ptr]) | (Op::FlushDenormals(_), [], []) => true,
        _ => false,
    }
}

/// Allows the forms that legal code has too.
fn is_well_typed_on_vectors(op: Op, args: &[Type], results: &[Type], pointer_bytes: u32) -> bool {
    use Type::{Bool, Ptr};
    let masks = |mask: Type, ty: Type| {
        mask.lanes() == ty.lanes() && (mask.is_bool() || (mask.is_int() && mask.bits(8) == ty.bits(pointer_bytes)))
    };
    let on_elements = |args: &[Type], result: Type| {
        let elements: Vec<Type> = args.iter().map(|ty| ty.element()).collect();
        is_well_typed(op, &elements, &[result.element()], pointer_bytes)
    };
    let indexes = |offsets: Type, mask: Type, ty: Type| {
        (offsets.is_int() || offsets.element() == Ptr)
            && offsets.lanes() >= mask.lanes()
            && ty.lanes().is_multiple_of(mask.lanes())
    };
    match (op, args, results) {
        (Op::Vector(op), _, &[result]) => op.is_well_typed(args, result),
        (Op::Convert(Conversion::Bitcast), &[a], &[r]) => a.bytes(pointer_bytes) == r.bytes(pointer_bytes),
        (Op::Convert(_), _, &[r]) => on_elements(args, r),
        (Op::Compare(_), &[a, b], &[r]) => a == b && masks(r, a) && on_elements(args, Bool),
        (Op::Select, &[mask, a, b], &[r]) => a == r && b == r && (mask == Bool || masks(mask, r)),
        (Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr | BinaryOp::RotateLeft, _), &[a, count], &[r]) => {
            a == r && r.is_int() && (count == r || count == r.element())
        }
        (_, _, &[r]) if op.is_arithmetic() => args.iter().all(|a| a.lanes() == r.lanes()) && on_elements(args, r),
        (Op::Load(_), [Ptr], &[ty]) | (Op::Store(_), &[Ptr, ty], []) => !ty.is_bool(),
        (Op::MaskedLoad(_), &[Ptr, mask], &[ty]) | (Op::MaskedStore(_), &[Ptr, ty, mask], []) => masks(mask, ty),
        (Op::Gather(..), &[Ptr, offsets, mask], &[ty]) | (Op::Scatter(..), &[Ptr, offsets, ty, mask], []) => {
            indexes(offsets, mask, ty)
        }
        _ => false,
    }
}
