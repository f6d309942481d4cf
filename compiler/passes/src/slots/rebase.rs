//! Turns pointers that walk through private variables, or choose between them, into offsets from one slot. Such a
//! variable is then merely indexed, and no longer counts as having escaped.

use super::indexed::{rewrite, sum};
use crate::address;
use crate::edit::Replacements;
use epicl_ir::*;

const MAX_JOINED_BYTES: u64 = 1 << 24;
/// Stands for the null pointer, far from every real offset.
const NULL_OFFSET: i64 = -1 << 30;

/// Pointers that are computed from each other or compared, as a union-find structure.
struct Families(Table<Value, Value>);

impl Families {
    fn head(&mut self, mut value: Value) -> Value {
        while self.0[value] != value {
            self.0[value] = self.0[self.0[value]];
            value = self.0[value];
        }
        value
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.head(a), self.head(b));
        self.0[a] = b;
    }
}

#[derive(Clone, Default)]
struct Family {
    /// Each with its offset in the joint slot.
    slots: Vec<(Value, u64)>,
    size: u64,
    align: u32,
    /// A member is a parameter or a select, or is compared.
    needs_offsets: bool,
    /// A member comes from elsewhere or goes elsewhere.
    is_open: bool,
}

/// Gives whether it found any.
pub fn pointers_to_offsets(function: &mut Function, pointer_bytes: u32) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let cfg = Cfg::of(function);
    let (mut heads, families) = families(function, &cfg);
    let (size_type, mut replacements) = (Type::int(pointer_bytes), Replacements::default());
    let (mut bases, mut offsets) = (function.values.table(None), function.values.table(None));
    let mut starts = Vec::new();
    for (head, family) in families {
        let base = function.add_slot(family.size as u32, family.align);
        bases[head] = Some(base);
        for (slot, start) in family.slots {
            offsets[slot] = Some(function.constant(size_type, start));
            starts.push((slot, base, start));
        }
    }
    if starts.is_empty() {
        return false;
    }
    let null = function.constant(size_type, NULL_OFFSET as u64);
    let mut base_of = |value: Value| bases[heads.head(value)];
    let mut changed_params = function.blocks.table(Vec::new());
    for &block in &cfg.order {
        for index in 0..function.blocks[block].params.len() {
            let old = function.blocks[block].params[index];
            if let Some(base) = base_of(old) {
                let new = function.values.push(ValueData { ty: size_type, def: Def::Param(block) });
                (function.blocks[block].params[index], offsets[old]) = (new, Some(new));
                changed_params[block].push((index, old, base, new));
            }
        }
    }
    rewrite(function, &cfg, pointer_bytes, |builder, inst| {
        let Instruction { op, args, results, .. } = builder.function.insts[inst].clone();
        let offset = |index: usize| offsets[args[index]].unwrap_or(null);
        match op {
            Op::PtrAdd if base_of(results[0]).is_some() => offsets[results[0]] = Some(sum(builder, offset(0), args[1])),
            Op::Select if let Some(base) = base_of(results[0]) => {
                let chosen = builder.select(args[0], offset(1), offset(2));
                offsets[results[0]] = Some(chosen);
                replacements.insert(results[0], builder.ptr_add(base, chosen));
                return true;
            }
            Op::Compare(predicate) if args.iter().any(|&arg| base_of(arg).is_some()) => {
                replacements.insert(results[0], builder.compare(with_sign(predicate), offset(0), offset(1)));
                return true;
            }
            _ => {}
        }
        false
    });
    for &block in &cfg.order {
        for edge in function.blocks[block].terminator.edges_mut() {
            for &(index, ..) in &changed_params[edge.target] {
                edge.args[index] = offsets[edge.args[index]].unwrap_or(null);
            }
        }
        let body = std::mem::take(&mut function.blocks[block].insts);
        let mut builder = Builder::new(function, block, pointer_bytes);
        for (slot, base, start) in starts.drain(..) {
            replacements.insert(slot, builder.offset(base, start));
        }
        for &(_, old, base, new) in &changed_params[block] {
            replacements.insert(old, builder.ptr_add(base, new));
        }
        function.blocks[block].insts.extend(body);
    }
    replacements.apply(function);
    true
}

fn with_sign(predicate: Predicate) -> Predicate {
    use Predicate::*;
    [(ULt, SLt), (ULe, SLe), (UGt, SGt), (UGe, SGe)]
        .iter()
        .find(|pair| pair.0 == predicate)
        .map_or(predicate, |pair| pair.1)
}

/// Those to be changed, each with its head. The null pointer belongs to none.
fn families(function: &Function, cfg: &Cfg) -> (Families, Vec<(Value, Family)>) {
    let mut heads = Families(function.values.ids().collect());
    let (mut open, mut needy) = (function.blocks[Function::ENTRY].params.clone(), Vec::new());
    let is_pointer = |value: &Value| function.ty(*value) == Type::Ptr && function.as_const(*value) != Some(0);
    for &block in &cfg.order {
        for Instruction { op, args, results, .. } in function.block_insts(block) {
            let mut pointers = args.iter().chain(results).copied().filter(is_pointer);
            match op {
                Op::PtrAdd if !is_pointer(&args[0]) => open.push(results[0]),
                Op::PtrAdd | Op::Select | Op::Compare(_) => {
                    let Some(first) = pointers.next() else { continue };
                    pointers.for_each(|other| heads.join(first, other));
                    needy.extend((*op != Op::PtrAdd).then_some(first));
                }
                _ => {
                    let addresses =
                        address::accesses(&mut { *op }).take_while(|(_, access, _)| !access.volatile).count();
                    open.extend(args[addresses..].iter().chain(results).copied().filter(is_pointer));
                }
            }
        }
        let terminator = &function.blocks[block].terminator;
        open.extend(terminator.operands());
        for edge in terminator.edges() {
            for (&arg, &param) in
                edge.args.iter().zip(&function.blocks[edge.target].params).filter(|(arg, _)| is_pointer(arg))
            {
                heads.join(arg, param);
                needy.push(param);
            }
        }
    }
    let mut families = std::collections::BTreeMap::<Value, Family>::new();
    for (value, data) in function.values.iter().filter(|(value, _)| is_pointer(value)) {
        match data.def {
            Def::Slot(slot) => {
                let (SlotData { size, align, variable }, family) =
                    (&function.slots[slot], families.entry(heads.head(value)).or_default());
                let start = family.size.next_multiple_of((*align).into());
                family.slots.push((value, start));
                (family.size, family.align) = (start + u64::from(*size), family.align.max(*align));
                family.is_open |= variable.is_some() || family.size > MAX_JOINED_BYTES;
            }
            Def::Const(_) | Def::Global(_) => open.push(value),
            Def::Inst(_) | Def::Param(_) => {}
        }
    }
    for (values, are_open) in [(open, true), (needy, false)] {
        for value in values {
            if let Some(family) = families.get_mut(&heads.head(value)) {
                *if are_open { &mut family.is_open } else { &mut family.needs_offsets } = true;
            }
        }
    }
    (heads, families.into_iter().filter(|(_, family)| family.needs_offsets && !family.is_open).collect())
}
