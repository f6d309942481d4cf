//! Gives each lane what is its own: a copy of the private variables, and a test that it has a work-item.

use epicl_ir::*;
use epicl_workgroup::private::Copies;
use epicl_workgroup::{Area, Geometry, Group};

/// Adds a last parameter for the lane's number.
pub fn add_number(function: &mut Function) -> Value {
    function.params.push(Type::I32);
    function.add_param(Function::ENTRY, Type::I32)
}

/// Moves the variables into one that has room for all lanes.
pub fn copy_variables(function: &mut Function, lanes: u32, vector_bytes: u32, pointer_bytes: u32) {
    let is_watched = function.slots.values().any(|slot| slot.variable.is_some());
    if !is_watched && forget_volatile(function, AddressSpace::Private) {
        clean(function, pointer_bytes);
    }
    let lane = function.blocks[Function::ENTRY].params[function.params.len() - 1];
    if function.slots.is_empty() {
        return;
    }
    let (all, mut area) = (Slot::new(function.slots.len()), Area::default());
    let copies = |builder: &mut Builder| Copies {
        base: builder.function.add_slot(0, 1),
        index: builder.resize(lane, false, Type::int(pointer_bytes)),
        count: builder.size(lanes.into()),
    };
    Copies::relocate(function, copies, &|_, _| true, &mut area, pointer_bytes);
    function.slots[all] =
        SlotData { size: area.bytes as u32 * lanes, align: area.align.max(vector_bytes).max(1), variable: None };
    clean(function, pointer_bytes);
}

/// Only this thread sees private and local memory, so a volatile access there need not go lane by lane. Private integers
/// stay volatile, since loops that are meant to take time count with them. Gives whether anything changed.
pub fn forget_volatile(function: &mut Function, space: AddressSpace) -> bool {
    let (Function { insts, values, .. }, mut has_changed) = (function, false);
    for Instruction { op, args, results, .. } in insts.values_mut() {
        if let Op::Load(access) | Op::Store(access) = op
            && access.space == space
            && (space != AddressSpace::Private
                || results.iter().chain(&*args).any(|&value| values[value].ty.is_float()))
        {
            has_changed |= std::mem::take(&mut access.volatile);
        }
    }
    has_changed
}

fn clean(function: &mut Function, pointer_bytes: u32) {
    epicl_passes::clean(function, pointer_bytes);
    epicl_passes::make_reducible(function);
    epicl_passes::compact(function);
}

/// Makes the lanes that lie beyond the group return at once.
pub fn skip_absent(function: &mut Function, geometry: Geometry, group: &Group, pointer_bytes: u32) {
    let is_partial = |&d: &u8| {
        let step = geometry.steps()[usize::from(d)];
        step > 1 && group.extent().is_none_or(|extent| extent[usize::from(d)] % step != 0)
    };
    let partial: Vec<u8> = (0..3).filter(is_partial).collect();
    if partial.is_empty() {
        return;
    }
    edit::return_unless(function, pointer_bytes, |builder| {
        let mut tests = Vec::new();
        for d in partial {
            // No extent reaches 2^31, and a mask from words suits the most uses.
            let sides = [builder.query(Query::LocalId, d), group.extent_in(builder, d)];
            let [id, extent] = sides.map(|side| builder.resize(side, false, Type::I32));
            tests.push(builder.compare(Predicate::SLt, id, extent));
        }
        tests.into_iter().reduce(|a, b| builder.binary(BinaryOp::And, a, b)).expect("a partial dimension")
    });
}
