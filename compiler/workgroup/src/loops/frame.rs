//! What a function that runs work-items knows of their group.

use crate::plan::Plan;
use epicl_abi::launch::ALIGNMENT;
use epicl_ir::*;

/// What is the same for all the functions around a kernel's regions.
pub struct Outer<'a> {
    pub plan: &'a Plan,
    /// Where in the serial area a thread adds up its atomic additions, if they may wait.
    pub sums: Option<u64>,
    pub is_debugged: bool,
}

/// Values that are computed once, ahead of the work-item loops.
pub struct Frame {
    pub group: [Value; 3],
    /// The global ids of local id 0.
    pub origin: [Value; 3],
    pub size: [Value; 3],
    pub extent: [Value; 3],
    pub local_area: Value,
    pub local_arguments: Value,
    pub item_area: Value,
    pub items: Value,
    pub serial_area: Value,
}

impl Frame {
    /// The types of the caller's local memory, its scratch and the group's ids.
    pub fn given(pointer_bytes: u32) -> [Type; 5] {
        let size = Type::int(pointer_bytes);
        [Type::Ptr, Type::Ptr, size, size, size]
    }

    pub fn new(builder: &mut Builder, plan: &Plan, given: &[Value]) -> Self {
        let (local, scratch, group) = (given[0], given[1], [given[2], given[3], given[4]]);
        // The caller cuts a free kernel's range as it likes, whatever size the kernel believes in.
        let known = plan.group.size.filter(|_| !plan.group.is_free);
        let enqueued = [0, 1, 2].map(|d| match known {
            Some(size) => builder.size(size[d].into()),
            None => builder.query(Query::EnqueuedLocalSize, d as u8),
        });
        let before = [0, 1, 2].map(|d| builder.binary(BinaryOp::Mul, group[d], enqueued[d]));
        let origin = [0, 1, 2].map(|d| {
            let offset = builder.query(Query::GlobalOffset, d as u8);
            builder.binary(BinaryOp::Add, offset, before[d])
        });
        let size = [0, 1, 2].map(|d| match known {
            Some(_) => enqueued[d],
            None => {
                let all = builder.query(Query::GlobalSize, d as u8);
                let left = builder.binary(BinaryOp::Sub, all, before[d]);
                builder.binary(BinaryOp::UMin, left, enqueued[d])
            }
        });
        let extent = match (plan.group.extent(), plan.group.is_linear) {
            (Some(extent), _) => extent.map(|length| builder.size(length.into())),
            (None, true) => [product(builder, size), builder.size(1), builder.size(1)],
            (None, false) => size,
        };
        let items = product(builder, enqueued);
        let items = plan.group.padded(builder, items);
        let start = |builder: &mut Builder, memory, align| {
            if align > ALIGNMENT { aligned(builder, memory, align) } else { memory }
        };
        let item_area = start(builder, scratch, plan.item_area.align);
        let item_bytes = builder.with_constant(BinaryOp::Mul, items, plan.item_area.bytes);
        let item_area_end = builder.ptr_add(item_area, item_bytes);
        Self {
            group,
            origin,
            size,
            extent,
            local_area: start(builder, local, plan.group.local.align),
            local_arguments: builder.offset(local, plan.group.local_bytes.into()),
            item_area,
            items,
            serial_area: aligned(builder, item_area_end, plan.serial_area.align.max(1)),
        }
    }
}

pub fn product(builder: &mut Builder, [x, y, z]: [Value; 3]) -> Value {
    let area = builder.binary(BinaryOp::Mul, x, y);
    builder.binary(BinaryOp::Mul, area, z)
}

fn aligned(builder: &mut Builder, address: Value, align: u32) -> Value {
    let (bits, zero) = (builder.bitcast(address, Type::int(builder.pointer_bytes)), builder.size(0));
    let negated = builder.binary(BinaryOp::Sub, zero, bits);
    let gap = builder.with_constant(BinaryOp::And, negated, u64::from(align) - 1);
    builder.ptr_add(address, gap)
}
