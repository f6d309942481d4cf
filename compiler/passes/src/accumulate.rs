//! Keeps an element that every trip of a loop updates, as in `c[i] += a[k]`, in a value until the loop ends.

use crate::{address, edit, hoist};
use epicl_ir::*;

/// A loop with more accesses is left alone, since each element is compared with all of them.
const MAX_ACCESSES: usize = 256;

/// A bit for each argument whose buffer a pointer may lead into.
pub type Buffers = u64;

struct Element {
    address: Value,
    ty: Type,
    access: Access,
    /// The loads and stores in the loop.
    users: Vec<Inst>,
}

/// `buffers` is given where different buffers do not overlap. The elements become private variables, which the caller
/// promotes. Gives whether there were any.
pub fn hold_in_values(function: &mut Function, buffers: Option<&Table<Value, Buffers>>, pointer_bytes: u32) -> bool {
    let find = |function: &Function| {
        let (cfg, dominators, loops) = edit::analyse(function);
        let homes = epicl_ir::edit::homes(function, &cfg);
        let mut is_innermost = loops.all.table(loops.reducible);
        loops.all.values().filter_map(|data| data.parent).for_each(|parent| is_innermost[parent] = false);
        let search = Search { function, dominators: &dominators, loops: &loops, homes, buffers, pointer_bytes };
        let in_loop = |(id, data): (LoopId, &Loop)| {
            let side = hoist::repeatable_test(function, &loops, id).filter(|_| is_innermost[id])?;
            let elements = search.elements(id).filter(|elements| !elements.is_empty())?;
            Some((dominators.parent(data.header)?, data.header, side, elements))
        };
        loops.all.iter().filter_map(in_loop).collect::<Vec<_>>()
    };
    if find(function).is_empty() {
        return false;
    }
    // The parameters of new preheaders have no entry in `buffers`, so they count as unknown.
    hoist::add_preheaders(function);
    for (preheader, header, side, elements) in find(function) {
        let location = function.blocks[preheader].location;
        hold(&mut Builder { function, block: preheader, location, pointer_bytes }, header, side, &elements);
    }
    true
}

struct Search<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    loops: &'a Loops,
    homes: Table<Value, Option<Block>>,
    buffers: Option<&'a Table<Value, Buffers>>,
    pointer_bytes: u32,
}

impl Search<'_> {
    /// Once the header's test has passed, each is sure to be written: so it can be read, and no other work-item may
    /// touch it.
    fn elements(&self, id: LoopId) -> Option<Vec<Element>> {
        let Self { function, loops, .. } = *self;
        let Loop { header, blocks, latches, .. } = &loops.all[id];
        let stays = |&block: &Block| {
            function.successors(block).next().is_some() && function.successors(block).all(|to| loops.contains(id, to))
        };
        blocks[1..].iter().all(stays).then_some(())?;
        let mut accesses = Vec::new();
        for &block in blocks {
            for &inst in &function.blocks[block].insts {
                let Instruction { op, args, results, .. } = &function.insts[inst];
                match *op {
                    Op::Load(access) | Op::Store(access) if access.volatile => return None,
                    Op::Load(access) => accesses.push((inst, block, access, function.ty(results[0]))),
                    Op::Store(access) => accesses.push((inst, block, access, function.ty(args[1]))),
                    op => op.is_pure().then_some(())?,
                }
            }
        }
        (accesses.len() <= MAX_ACCESSES).then_some(())?;
        let mut elements: Vec<Element> = Vec::new();
        for &(store, block, access, ty) in &accesses {
            let address = function.insts[store].args[0];
            let is_candidate = matches!(function.insts[store].op, Op::Store(_))
                && matches!(access.space, AddressSpace::Global | AddressSpace::Local)
                && latches.iter().all(|&latch| self.dominators.dominates(block, latch))
                && self.homes[address].is_none_or(|home| !loops.contains(id, home))
                && elements.iter().all(|element| element.address != address);
            let mut users = Vec::new();
            let agrees = |&(inst, block, other, other_ty): &(Inst, Block, Access, Type)| {
                let other_address = function.insts[inst].args[0];
                let is_same = (other_address, other_ty) == (address, ty) && block != *header;
                users.extend(is_same.then_some(inst));
                is_same || self.are_apart((address, access, ty), (other_address, other, other_ty))
            };
            if is_candidate && accesses.iter().all(agrees) {
                elements.push(Element { address, ty, access, users });
            }
        }
        Some(elements)
    }

    fn are_apart(
        &self,
        (a, a_access, a_ty): (Value, Access, Type),
        (b, b_access, b_ty): (Value, Access, Type),
    ) -> bool {
        let in_other_buffers = |buffers: &Table<Value, Buffers>| {
            a_access.space == AddressSpace::Global
                && buffers.get(a).zip(buffers.get(b)).is_some_and(|(a, b)| a & b == 0)
        };
        let [a_bytes, b_bytes] = [a_ty, b_ty].map(|ty| ty.bytes(self.pointer_bytes));
        (b_access.space != a_access.space && b_access.space != AddressSpace::Generic)
            || address::are_disjoint(self.function, (a, a_bytes), (b, b_bytes))
            || self.buffers.is_some_and(in_other_buffers)
    }
}

/// The builder is at the preheader, and the header's edge on `side` stays in the loop.
fn hold(builder: &mut Builder, header: Block, side: usize, elements: &[Element]) {
    let Terminator::Jump(entry) = builder.function.blocks[builder.block].terminator.clone() else { return };
    let (enters, _) = hoist::first_test(builder, &entry, side);
    let private = Access::new(AddressSpace::Private, 8);
    let slots: Vec<Value> = elements
        .iter()
        .map(|element| builder.function.add_slot(element.ty.bytes(builder.pointer_bytes), private.align))
        .collect();
    for (element, &slot) in elements.iter().zip(&slots) {
        for &inst in &element.users {
            let Instruction { op, args, .. } = &mut builder.function.insts[inst];
            address::accesses(op).for_each(|(_, access, _)| *access = private);
            args[0] = slot;
        }
    }
    let copy = |builder: &mut Builder, inwards: bool| {
        edit::when(builder, enters, Vec::new(), |builder| {
            for (element, &slot) in elements.iter().zip(&slots) {
                let places = [(element.address, element.access), (slot, private)];
                let (from, to) = (places[usize::from(!inwards)], places[usize::from(inwards)]);
                let value = builder.load(element.ty, from.0, from.1);
                builder.store(to.0, value, to.1);
            }
            Vec::new()
        })
    };
    copy(builder, true);
    builder.terminate(Terminator::Jump(entry));

    builder.block = builder.function.add_block();
    let edges = builder.function.blocks[header].terminator.edges_mut();
    let exit = std::mem::replace(&mut edges[1 - side], builder.block.into());
    copy(builder, false);
    builder.terminate(Terminator::Jump(exit));
}
